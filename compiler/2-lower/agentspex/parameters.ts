import { RUN_VARIABLES } from "../../../runtime/core/index.js";
import { reportMisread } from "../../1-parse/misread.js";
import type { Span } from "../../1-parse/source.js";
import { entriesIn, type YamlNode } from "../../1-parse/yaml.js";
import { literal, type Expression } from "../../3-ir/expression.js";
import type { NamedTypes } from "../../3-ir/type-notation.js";
import { ANY, NUMBER, typeOfDefault, withOrigin, type Type } from "../../3-ir/types.js";
import type { Parameter } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { lowerType } from "./declared-type.js";
import type { FunctionParameter } from "./function.js";
import type { Names } from "./names.js";
import { envText, lowerData } from "./text.js";

export interface ParameterSources {
  readonly defaults?: YamlNode;
  readonly types?: YamlNode;
  readonly namedTypes: NamedTypes;
  readonly fromFunction: readonly FunctionParameter[];
  readonly isEntry: boolean;
}

interface Draft {
  span: Span;
  type: Type;
  isWhole?: boolean;
  default?: Expression;
}

/** Merges `parameters`, `function.parameters` and `inputs`. */
export function lowerParameters(
  { defaults, types, namedTypes, fromFunction, isEntry }: ParameterSources,
  names: Names,
  report: Report,
): Parameter[] {
  const drafts = new Map<string, Draft>();
  // Typed inputs come first, in the order in which they were declared.
  for (const { key } of entriesIn(types))
    drafts.set(key.text.replace(/\?$/, ""), { span: key.span, type: ANY });
  for (const { key, node } of entriesIn(defaults)) {
    // A declared type has the last word on its default.
    if (!drafts.has(key.text)) reportMisread(node, report, key.text);
    const value = lowerData(node, envText);
    const type = typeOfDefault(node.value);
    // A caller may pass anything in place of a text default, and an unquoted `${NAME}` may be anything.
    const isOpen = type.kind === "untyped-text" && (!isEntry || value.kind === "apply");
    drafts.set(key.text, {
      span: key.span,
      type: isOpen ? ANY : type,
      isWhole: Number.isInteger(node.value),
      default: !isEntry && marksRequired(key.text, value) ? undefined : value,
    });
  }
  for (const { name, span, isRequired, type, default: node } of fromFunction) {
    const fallback = node
      ? lowerData(node, envText)
      : (drafts.get(name)?.default ?? (isRequired ? undefined : literal(null, span)));
    const isNumber =
      (type === "number" || type === "integer") && (!fallback || typeof node?.value === "number");
    drafts.set(name, {
      span,
      type: isNumber ? NUMBER : withOrigin(ANY, type === "string" ? "declared" : undefined),
      isWhole: isNumber && type === "integer",
      default: fallback,
    });
  }
  for (const { key, node } of entriesIn(types)) {
    const name = key.text.replace(/\?$/, "");
    const { type } = lowerType(node, namedTypes, report);
    const draft: Draft = { span: key.span, type, default: drafts.get(name)?.default };
    // An unquoted `${NAME}` would make `NO` a truth value.
    if (draft.type.kind === "string" && draft.default?.kind === "apply")
      [draft.default] = draft.default.operands;
    drafts.set(name, draft);
    if (name !== key.text && !draft.default) {
      report("type-invalid", key.span, `The optional input \`${name}\` has no default.`, {
        help: "An input is optional when `parameters` gives it a default.",
      });
    }
  }
  return [...drafts].map(([name, draft]) => ({
    ...draft,
    variable: names.declare(name),
    origin: fromFunction.some((each) => each.name === name) ? "function" : "declared",
  }));
}

/** In a module, `x: "${X}"` is how the language says that callers must pass `x`. */
function marksRequired(name: string, value: Expression): boolean {
  const [inner = value] = value.kind === "apply" ? value.operands : [];
  const isOwnName =
    inner.kind === "env" && inner.name.toUpperCase() === name.replaceAll("-", "_").toUpperCase();
  return isOwnName && !inner.fallback && !RUN_VARIABLES.includes(inner.name);
}
