import { describe } from "../../../../runtime/core/index.js";
import type { Fields } from "../../../1-parse/fields.js";
import { entriesIn, itemsOf } from "../../../1-parse/yaml.js";
import { invalid } from "../../../3-ir/expression.js";
import type { Step } from "../../../3-ir/step.js";
import { lowerCondition, lowerReference } from "../condition.js";
import type { Context } from "../context.js";
import type { STEPS } from "../schema.js";
import { lowerBlock } from "./block.js";
import type { Place } from "./shared.js";

export function lowerIf(context: Context, fields: Fields<typeof STEPS.if>, place: Place): Step[] {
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

export function lowerSwitch(context: Context, fields: Fields<typeof STEPS.switch>, place: Place): Step[] {
  const subject = fields.variable ? lowerReference(context, fields.variable) : invalid(place.span);
  const cases = entriesIn(fields.cases).flatMap(({ key, node }, index) => {
    if (node.kind === "list")
      return [
        {
          name: key.text,
          span: key.span,
          body: lowerBlock(context, node.items, `${place.id}.case${index + 1}.`),
        },
      ];
    if (node.value !== null)
      context.report(
        "value-invalid",
        node.span,
        `A case must be a list of steps, but this is ${describe(node.value)}.`,
      );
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
