import { mapOf } from "../../runtime/core/index.js";
import { quoted } from "../1-parse/misread.js";
import type { YamlMap, YamlNode } from "../1-parse/yaml.js";
import { isText, listOf, STRING, type FieldType, type Type } from "../3-ir/types.js";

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

/** For fields that hold a map whose values are all sent as text, such as a URL's query. */
export function withTextMaps(map: YamlMap, names: readonly string[]): YamlMap {
  const typeOf = (node: YamlNode): Type => (node.kind === "list" ? listOf(STRING) : STRING);
  const fields = map.entries.flatMap(({ key, node }): [string, FieldType][] => {
    if (node.kind !== "map" || !names.includes(key.text)) return [];
    const inner = node.entries.map(
      (each) => [each.key.text, { type: typeOf(each.node), isOptional: false }] as const,
    );
    return [[key.text, { type: { kind: "record", fields: new Map(inner) }, isOptional: false }]];
  });
  return withWrittenFields(map, new Map(fields));
}
