import * as z from "zod/mini";
import { anyValue, optional, required, text } from "../../../1-parse/schema.js";
import { apply, read } from "../../../3-ir/expression.js";
import { unbracedIn } from "../code-as-text.js";
import { CONTRACTS } from "../schema.js";
import { plainTarget } from "../target.js";
import { lowerValue } from "../value.js";
import { keyed } from "./keyword.js";

const SCHEMA = z.strictObject({
  name: required(text, "The variable to set."),
  value: optional(anyValue, "An expression or a text. `prev_output`, if left out."),
  ...CONTRACTS,
});

export const SET_VARIABLE = keyed("Sets a variable.", SCHEMA, (context, fields, place) => {
  const value = fields.value
    ? lowerValue(context, fields.value, fields.name?.text)
    : apply("literalOrText", [read(context.previous, place.span)], place.span);
  const unbraced = unbracedIn(context, fields.value);
  return fields.name
    ? [{ kind: "assign", ...place, value, unbraced, target: plainTarget(context, fields.name) }]
    : [];
});
