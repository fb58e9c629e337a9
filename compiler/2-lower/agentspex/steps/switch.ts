import * as z from "zod/mini";
import { reportWrongKind, type Fields } from "../../../1-parse/fields.js";
import { refined } from "../../../1-parse/json-schema.js";
import { map, NESTED_STEP, optional, required, steps, text } from "../../../1-parse/schema.js";
import { entriesIn, itemsOf } from "../../../1-parse/yaml.js";
import { invalid } from "../../../3-ir/expression.js";
import type { Step } from "../../../3-ir/step.js";
import { lowerReference } from "../condition.js";
import type { Context } from "../context.js";
import { lowerBlock } from "./block.js";
import { BLOCK } from "./keys.js";
import { keyed } from "./keyword.js";
import type { Place } from "./shared.js";

const SCHEMA = z.strictObject({
  variable: required(text, "The variable or path to look at."),
  cases: optional(map, "Steps for each value."),
  default: optional(steps, "Steps for any other value."),
  ...BLOCK,
});

export const SWITCH = keyed(
  "Takes the branch that matches a value.",
  SCHEMA,
  lowerSwitch,
  refined(SCHEMA, { cases: z.optional(z.record(z.string(), z.nullable(z.array(NESTED_STEP)))) }),
);

function lowerSwitch(context: Context, fields: Fields<typeof SCHEMA>, place: Place): Step[] {
  const subject = fields.variable ? lowerReference(context, fields.variable) : invalid(place.span);
  const cases = entriesIn(fields.cases).flatMap(({ key, node }, index) => {
    if (node.kind === "list") {
      const body = lowerBlock(context, node.items, `${place.id}.case${index + 1}.`);
      return { name: key.text, span: key.span, body };
    }
    if (node.value !== null) reportWrongKind("A case", "a list of steps", node, context.report);
    else if (fields.default)
      context.report(
        "case-empty",
        key.span,
        `The case \`${key.text}\` has no steps, so the default runs for it.`,
        { help: "Write `[]` to do nothing." },
      );
    return [];
  });
  const otherwise = lowerBlock(context, itemsOf(fields.default), `${place.id}.default.`);
  return [{ kind: "switch", ...place, previous: context.previous, subject, cases, otherwise }];
}
