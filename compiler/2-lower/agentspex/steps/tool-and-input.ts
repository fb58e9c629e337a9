import type { Fields } from "../../../1-parse/fields.js";
import { literal } from "../../../3-ir/expression.js";
import { targetOf, type Step } from "../../../3-ir/step.js";
import { toolType } from "../../../3-ir/tools.js";
import { STRING } from "../../../3-ir/types.js";
import { withWrittenFields, withWrittenText } from "../../../3-ir/written-text.js";
import { typeOfTool } from "../../custom-tools/schema-type.js";
import { reportCodeInData } from "../code-as-text.js";
import { assignName, type Context } from "../context.js";
import type { STEPS } from "../schema.js";
import { lowerTarget, plainTarget } from "../target.js";
import { envText, lowerData, template } from "../text.js";
import { lowerToolName } from "../tool-names.js";
import { effectFields, lowerArguments, type Place } from "./shared.js";

export function lowerTool(context: Context, fields: Fields<typeof STEPS.tool>, place: Place): Step[] {
  const { tools } = context.modules;
  const tool = fields.name
    ? lowerToolName(fields.name, tools, context.report)
    : { name: "", span: place.span };
  const custom = tools.find(tool.name);
  // A contested name is an error already, and may not have meant the built-in tool.
  const isKnown = tools.rivalOf(fields.name?.text ?? "") === undefined;
  const type = custom ? typeOfTool(custom) : isKnown ? toolType(tool.name) : undefined;
  const given = fields.arguments;
  // Other tools may take code, a query or a formula.
  if (tool.name === "fs_write") reportCodeInData(context, given);
  return [
    {
      kind: "tool",
      ...place,
      ...effectFields(context, { ...fields, name: undefined }),
      tool,
      type,
      arguments: lowerArguments(
        context,
        given?.kind === "map" && type ? withWrittenFields(given, type.parameters) : given,
      ),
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
      default: fields.default && lowerData(withWrittenText(fields.default, STRING), envText),
      target: fields.save_as
        ? plainTarget(context, fields.save_as)
        : targetOf(assignName(context, "user_input"), place.span),
    },
  ];
}
