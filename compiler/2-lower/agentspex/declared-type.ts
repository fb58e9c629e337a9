import { lookUp, mapOf, type Value } from "../../../runtime/core/index.js";
import { entryOf, itemsOf, type YamlNode } from "../../1-parse/yaml.js";
import type { Declared } from "../../3-ir/step.js";
import { NAMED_TYPES, parseType, type NamedTypes, type OnBadType } from "../../3-ir/type-notation.js";
import { ANY, innerTypes, isCollection, type Type } from "../../3-ir/types.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { nearest } from "../../diagnostics/suggest.js";

/** TypeScript gives up on the schema of a list that is nested much deeper. */
const MAX_DEPTH = 30;

const NOTATION = `The types are ${Object.keys(NAMED_TYPES).join(", ")}, "string[]", low | high and {field: string, "optional?": number}.`;

const OTHER_SPELLINGS = { str: "string", text: "string", int: "integer", float: "number", bool: "boolean" };

/** `names` lists all that the file defines, which is more than `types` while those are being read. */
export function lowerType(
  node: YamlNode,
  types: NamedTypes,
  report: Report,
  names: readonly string[] = [...types.keys()],
): Declared {
  const onBad: OnBadType = (path, message, word = "") => {
    report("type-invalid", path.reduce(childAt, node).span, message, { help: helpFor(word, names) });
  };
  const type = parseType(notationOf(node), onBad, types);
  const isTooDeep = isDeeperThan(MAX_DEPTH, type);
  if (isTooDeep)
    report("limit-exceeded", node.span, `This type is nested more than ${MAX_DEPTH} levels deep.`);
  return { type: isTooDeep ? ANY : type, span: node.span };
}

/** A field's name is its source text, even if that is `on` or `no`. */
function notationOf(node: YamlNode): Value {
  if (node.kind === "list") return node.items.map(notationOf);
  return node.kind === "map"
    ? mapOf(node.entries.map((entry) => [entry.key.text, notationOf(entry.node)]))
    : node.value;
}

function isDeeperThan(levels: number, type: Type): boolean {
  return (
    isCollection(type) && (levels === 0 || innerTypes(type).some((each) => isDeeperThan(levels - 1, each)))
  );
}

function helpFor(word: string, names: readonly string[]): string {
  if (names.includes(word)) return "A type can use only the types that are defined before it.";
  if (word.endsWith("?"))
    return 'The `?` goes after the name of an optional field, as in {"year?": integer}.';
  const meant =
    lookUp(OTHER_SPELLINGS, word.toLowerCase()) ?? nearest(word, [...Object.keys(NAMED_TYPES), ...names]);
  return meant ? `Did you mean \`${meant}\`?` : NOTATION;
}

function childAt(node: YamlNode, step: string | number): YamlNode {
  return (typeof step === "number" ? itemsOf(node)[step] : entryOf(node, step)?.node) ?? node;
}
