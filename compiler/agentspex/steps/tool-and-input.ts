import { literal } from "../../ir/expression.js";
import { targetOf, type Step } from "../../ir/step.js";
import { assignName, type Context } from "../context.js";
import type { Fields } from "../fields.js";
import type { STEPS } from "../schema.js";
import { lowerTarget, plainTarget } from "../target.js";
import { envText, lowerData, template } from "../text.js";
import { lowerToolName } from "../tool-names.js";
import { effectFields, lowerArguments, type Place } from "./shared.js";

export function lowerTool(context: Context, fields: Fields<typeof STEPS.tool>, place: Place): Step[] {
  return [
    {
      kind: "tool",
      ...place,
      ...effectFields(context, { ...fields, name: undefined }),
      tool: fields.name ? lowerToolName(fields.name, context.report) : { name: "", span: place.span },
      arguments: lowerArguments(context, fields.arguments),
      target: lowerTarget(context, fields.save_as),
    },
  ];
}

export function lowerInput(context: Context, fields: Fields<typeof STEPS.input>, place: Place): Step[] {
  return [
    {
      kind: "input",
      ...place,
      ...effectFields(context, fields),
      prompt: template(context, fields.prompt) ?? literal("", place.span),
      default: fields.default && lowerData(fields.default, envText),
      target: fields.save_as
        ? plainTarget(context, fields.save_as)
        : targetOf(assignName(context, "user_input"), place.span),
    },
  ];
}
