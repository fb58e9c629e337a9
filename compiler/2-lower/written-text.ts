import { mapOf } from "../../runtime/core/index.js";
import { quoted } from "../1-parse/misread.js";
import type { YamlMap, YamlNode } from "../1-parse/yaml.js";
import { isText, type FieldType, type Type } from "../3-ir/types.js";

/** Where the type asks for text, a scalar is what was written: `01234` and `no` need no quotes. */
export function withWrittenText(node: YamlNode, type: Type | undefined): YamlNode {
  if (node.kind === "scalar") return type && isText(type) ? quoted(node) : node;
  if (node.kind === "map") return type?.kind === "record" ? withWrittenFields(node, type.fields) : node;
  if (type?.kind !== "list") return node;
  const items = node.items.map((item) => withWrittenText(item, type.item));
  return { ...node, items, value: items.map(({ value }) => value) };
}

export function withWrittenFields(map: YamlMap, fields: ReadonlyMap<string, FieldType>): YamlMap {
  const entries = map.entries.map(({ key, node }) => {
    const field = fields.get(key.text);
    return field ? { key: quoted(key), node: withWrittenText(node, field.type) } : { key, node };
  });
  return { ...map, entries, value: mapOf(entries.map(({ key, node }) => [key.value, node.value])) };
}
