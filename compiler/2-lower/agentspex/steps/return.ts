import { locate } from "../../../1-parse/scalar-text.js";
import { anything, optional } from "../../../1-parse/schema.js";
import type { YamlNode } from "../../../1-parse/yaml.js";
import { apply, conditional, literal, read, type Expression } from "../../../3-ir/expression.js";
import { reportCodeInData } from "../code-as-text.js";
import { lookUpName, type Context } from "../context.js";
import { isPath, lowerArgument, resolvePath } from "../text.js";
import { mayJump } from "./jumps.js";
import { short } from "./keyword.js";
import type { Place } from "./shared.js";

const SCHEMA = optional(anything, "Leaves the file with a variable's value, or with `prev_output`.");

export const RETURN = short(SCHEMA, (context, node, place) => {
  reportCodeInData(context, node);
  const value = returnedValue(context, node, place);
  return mayJump(context, "return", place) ? context.file.leave(context, value, place.id, place.span) : [];
});

function returnedValue(context: Context, node: YamlNode, { span }: Place): Expression {
  if (node.value === null || node.value === "") return read(context.previous, span);
  if (node.kind !== "scalar" || typeof node.value !== "string") return lowerArgument(context, node);
  if (isPath(node.text))
    return resolvePath(
      context,
      locate(node),
      "To return this word as text, set a variable to it and return that.",
    );
  const value = lookUpName(context, node.text, node.span) ?? lowerArgument(context, node);
  return value.kind === "text" ? pickByName(context, value) : value;
}

/** `draft_{{n}}` returns the variable of that name, if there is one. */
function pickByName(context: Context, name: Expression & { kind: "text" }): Expression {
  const { parts, span } = name;
  if (!parts.every((part) => typeof part !== "string" || /^[\w-]+$/.test(part))) return name;
  const pattern = new RegExp(`^${parts.map((part) => (typeof part === "string" ? part : ".+")).join("")}$`);
  const spelt = parts.some((part) => typeof part === "string" && /[a-z]/i.test(part))
    ? context.names.all.filter((each) => pattern.test(each))
    : [];
  return spelt.reduceRight((whenFalse: Expression, each): Expression => {
    const test = apply("equals", [name, literal(each, span)], span);
    return conditional(test, lookUpName(context, each, span) ?? name, whenFalse, span);
  }, name);
}
