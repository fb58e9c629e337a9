import * as z from "zod/mini";
import type { Fields } from "../../../1-parse/fields.js";
import { optional, required, steps, text } from "../../../1-parse/schema.js";
import { itemsOf } from "../../../1-parse/yaml.js";
import { invalid } from "../../../3-ir/expression.js";
import type { Step } from "../../../3-ir/step.js";
import { lowerCondition } from "../condition.js";
import type { Context } from "../context.js";
import { lowerBlock } from "./block.js";
import { BLOCK } from "./keys.js";
import { keyed } from "./keyword.js";
import type { Place } from "./shared.js";

const SCHEMA = z.strictObject({
  condition: required(text, "The test."),
  then: required(steps, "What to do if it holds."),
  else: optional(steps, "What to do otherwise."),
  ...BLOCK,
});

export const IF = keyed("Takes one of two branches.", SCHEMA, lowerIf);

function lowerIf(context: Context, fields: Fields<typeof SCHEMA>, place: Place): Step[] {
  return [
    {
      kind: "if",
      ...place,
      previous: context.previous,
      condition: fields.condition ? lowerCondition(context, fields.condition) : invalid(place.span),
      whenTrue: lowerBlock(context, itemsOf(fields.then), `${place.id}.then.`),
      whenFalse: lowerBlock(context, itemsOf(fields.else), `${place.id}.else.`),
    },
  ];
}
