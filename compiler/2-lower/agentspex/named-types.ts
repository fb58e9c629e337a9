import { entriesIn, itemsOf, type YamlNode } from "../../1-parse/yaml.js";
import { parseType, TYPE_NAME } from "../../3-ir/type-notation.js";
import { ANY, innerTypes, type Type } from "../../3-ir/types.js";
import type { TypeFile, Workflow } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { lowerType } from "./declared-type.js";
import type { Modules } from "./modules.js";

/** A few names can stand for a type so large that no phase could walk it. */
const MAX_PARTS = 10_000;

/** Some definitions could not be read, so any name may be one of theirs. */
class IncompleteTypes extends Map<string, Type> {
  override get(name: string): Type | undefined {
    return super.get(name) ?? (isTypeName(name) ? ANY : undefined);
  }
}

/** `types`: maps of definitions, and paths of files that hold such a map. Each may use those before it, so none is recursive. */
export function lowerNamedTypes(
  node: YamlNode | undefined,
  modules: Modules,
  report: Report,
): Pick<Workflow, "types" | "typeFiles"> {
  const found = itemsOf(node).map((item) => mapAt(item, modules, report));
  const maps = found.filter((map) => map?.kind === "map");
  const types = maps.length < found.length ? new IncompleteTypes() : new Map<string, Type>();
  const definitions = maps.flatMap(entriesIn);
  const names = definitions.map(({ key }) => key.text);
  for (const { key, node: notation } of definitions) {
    const { type } = lowerType(notation, types, report, names);
    const first = definitions[names.indexOf(key.text)]?.key ?? key;
    if (!isTypeName(key.text))
      report(
        "type-invalid",
        key.span,
        "A type's name starts with a capital, and holds only letters, digits and `_`.",
      );
    if (types.has(key.text))
      report("type-invalid", key.span, `The type \`${key.text}\` is defined twice.`, {
        related: [{ span: first.span, message: "first defined here" }],
      });
    const isTooLarge = partsIn(type) > MAX_PARTS;
    if (isTooLarge) report("limit-exceeded", key.span, `This type has more than ${MAX_PARTS} parts.`);
    if (!types.has(key.text)) types.set(key.text, isTooLarge ? ANY : type);
  }
  const outside = maps.filter(({ span }) => span.file !== node?.span.file);
  return { types, typeFiles: outside.map(typeFileOf) };
}

function isTypeName(name: string): boolean {
  return TYPE_NAME.exec(name)?.[0] === name;
}

function typeFileOf(map: YamlNode): TypeFile {
  const types = new Map<string, Type>();
  for (const { key, node } of entriesIn(map)) {
    let isSelfContained = true;
    const type = parseType(node.value, () => (isSelfContained = false), types);
    if (isSelfContained) types.set(key.text, type);
  }
  return { file: map.span.file, span: map.span, types };
}

function mapAt(item: YamlNode, modules: Modules, report: Report): YamlNode | undefined {
  const map = item.kind === "scalar" ? modules.data(item, report) : item;
  if (map && map.kind !== "map")
    report("type-invalid", map.span, "Types are defined by a map from names to types.");
  return map;
}

function partsIn(type: Type): number {
  return innerTypes(type).reduce((sum, inner) => sum + partsIn(inner), 1);
}
