import type { Report } from "../diagnostics/diagnostic.js";
import { nearest } from "../diagnostics/suggest.js";
import type { Declared } from "../ir/step.js";
import { NAMED_TYPES, parseType } from "../ir/type-notation.js";
import { entriesIn, itemsOf, type YamlNode } from "../syntax/yaml.js";

const NOTATION =
  'The types are string, number, integer, boolean, any, "string[]", low | high and {field: string, "optional?": number}.';

export function lowerType(node: YamlNode, report: Report): Declared {
  const type = parseType(node.value, (path, message, word = "") => {
    const meant = nearest(word, Object.keys(NAMED_TYPES));
    report("type-invalid", path.reduce(childAt, node).span, message, {
      help: meant ? `Did you mean \`${meant}\`?` : NOTATION,
    });
  });
  return { type, span: node.span };
}

function childAt(node: YamlNode, step: string | number): YamlNode {
  const child =
    typeof step === "number"
      ? itemsOf(node)[step]
      : entriesIn(node).find(({ key }) => String(key.value) === step)?.node;
  return child ?? node;
}
