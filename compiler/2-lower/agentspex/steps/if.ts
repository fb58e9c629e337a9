import * as z from "zod/mini";
import { optional, required, steps, text } from "../../../1-parse/schema.js";
import { itemsOf } from "../../../1-parse/yaml.js";
import { invalid } from "../../../3-ir/expression.js";
import { lowerCondition } from "../condition.js";
import { lowerBlock } from "./block.js";
import { BLOCK } from "./keys.js";
import { keyed } from "./keyword.js";

const SCHEMA = z.strictObject({
  condition: required(text, "The test."),
  then: required(steps, "What to do if it holds."),
  else: optional(steps, "What to do otherwise."),
  ...BLOCK,
});

export const IF = keyed("Takes one of two branches.", SCHEMA, (context, fields, place) => [
  {
    kind: "if",
    ...place,
    previous: context.previous,
    condition: fields.condition ? lowerCondition(context, fields.condition) : invalid(place.span),
    whenTrue: lowerBlock(context, itemsOf(fields.then), `${place.id}.then.`),
    whenFalse: lowerBlock(context, itemsOf(fields.else), `${place.id}.else.`),
  },
]);
