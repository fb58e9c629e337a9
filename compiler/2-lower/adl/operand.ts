import { entriesOf, isList, isMap, type Value } from "../../../runtime/core/index.js";
import { reportMisread } from "../../1-parse/misread.js";
import type { Span } from "../../1-parse/source.js";
import type { YamlNode } from "../../1-parse/yaml.js";
import { readOf } from "../../3-ir/chatbot/references.js";
import { literal, type Expression } from "../../3-ir/expression.js";
import type { Scope } from "./scope.js";
import { lowerProse } from "./template.js";

/** The source of a `set` or of an argument. Text that names an arg is a copy of it, and all else is a literal. */
export function lowerSource(scope: Scope, node: YamlNode, target?: string): Expression {
  reportMisread(node, scope.report, target);
  const { span, value } = node;
  if (node.kind !== "scalar" || typeof value !== "string") return lowerData(value, span);
  const found = scope.find(value, span);
  if (found) return readOf(found);

  const [slot, inside = ""] = /\$\{([^{}\n]*)\}/.exec(value) ?? [];
  if (slot !== undefined) {
    scope.report(
      "placeholder-as-text",
      span,
      `\`${slot}\` is not filled in here, so it is kept as written.`,
      {
        help: `To copy an arg, write its name alone: \`${inside.trim()}\`.`,
        replacement: slot === value ? inside.trim() : undefined,
      },
    );
  }
  const text = literal(lowerProse(scope, node), span);
  if (node.style !== "PLAIN") return text;
  if (scope.isMeantAsReference(value)) return readOf(scope.reference(value, span));
  const meant = value === "None" ? "null" : scope.meantBy(value);
  // `state: stated` is not a typo for `state: state`.
  if (meant !== undefined && meant !== target) {
    scope.report("arg-as-text", span, `\`${value}\` names no arg, so it is text.`, {
      help: `Did you mean \`${meant}\`? If it is text, put quotes around it.`,
      replacement: meant,
    });
  }
  return text;
}

function lowerData(value: Value, span: Span): Expression {
  if (isList(value)) return { kind: "list", items: value.map((item) => lowerData(item, span)), span };
  if (!isMap(value)) return literal(value, span);
  const entries = entriesOf(value).map(([key, item]) => ({
    key: literal(String(key), span),
    value: lowerData(item, span),
  }));
  return { kind: "map", entries, span };
}
