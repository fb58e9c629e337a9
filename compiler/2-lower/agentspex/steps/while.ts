import * as z from "zod/mini";
import { optional, required, steps, text } from "../../../1-parse/schema.js";
import { itemsOf } from "../../../1-parse/yaml.js";
import { invalid } from "../../../3-ir/expression.js";
import { lowerCondition } from "../condition.js";
import { count } from "../schema.js";
import { lowerBlock } from "./block.js";
import { insideLoop } from "./jumps.js";
import { BLOCK } from "./keys.js";
import { keyed } from "./keyword.js";
import { lowerCount } from "./shared.js";

const SCHEMA = z.strictObject({
  condition: required(text, "Tested before each iteration."),
  steps: required(steps, "One iteration."),
  max_iterations: optional(count, "The most iterations. If left out, a loop that needs more than 25 fails."),
  ...BLOCK,
});

export const WHILE = keyed("Repeats steps while a condition holds.", SCHEMA, (context, fields, place) => [
  {
    kind: "while",
    ...place,
    previous: context.previous,
    condition: fields.condition ? lowerCondition(context, fields.condition) : invalid(place.span),
    max: lowerCount(context, fields.max_iterations),
    body: lowerBlock(insideLoop(context), itemsOf(fields.steps), ""),
  },
]);
