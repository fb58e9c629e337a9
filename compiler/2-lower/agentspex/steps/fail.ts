import { optional, text } from "../../../1-parse/schema.js";
import { literal } from "../../../3-ir/expression.js";
import { template } from "../text.js";
import { short } from "./keyword.js";

const SCHEMA = optional(text, "Fails the run with a message.");

export const FAIL = short(SCHEMA, (context, node, place) => {
  const message =
    node.kind === "scalar" && node.value !== null
      ? template(context, node)
      : literal("the workflow reached a `fail` step", place.span);
  return [{ kind: "fail", ...place, message }];
});
