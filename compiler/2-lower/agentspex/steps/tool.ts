import * as z from "zod/mini";
import { map, optional, required, text } from "../../../1-parse/schema.js";
import { typeOfTool } from "../../../3-ir/schema-type.js";
import { toolType } from "../../../3-ir/tools.js";
import { withTextMaps, withWrittenFields } from "../../written-text.js";
import { reportCodeInData } from "../code-as-text.js";
import { lowerRules } from "../rules.js";
import { CONTRACTS } from "../schema.js";
import { lowerTarget } from "../target.js";
import { lowerToolName } from "../tool-names.js";
import { RECOVERY, SAVE } from "./keys.js";
import { keyed } from "./keyword.js";
import { effectFields, lowerArguments } from "./shared.js";

const SCHEMA = z.strictObject({
  name: required(text, "The tool to call."),
  arguments: optional(map, "Its arguments."),
  ...SAVE,
  ...RECOVERY,
  ...CONTRACTS,
});

export const TOOL = keyed("Calls a tool, with no model call.", SCHEMA, (context, fields, place) => {
  const { tools } = context.modules;
  const tool = fields.name
    ? lowerToolName(fields.name, tools, context.report)
    : { name: "", span: place.span };
  const custom = tools.find(tool.name);
  // An ambiguous name is an error already, and may not have meant the built-in tool.
  const isKnown = tools.serverAliasOf(fields.name?.text ?? "") === undefined;
  const type = custom ? typeOfTool(custom) : isKnown ? toolType(tool.name) : undefined;
  const written = fields.arguments;
  const isHttp = !custom && tool.name === "http_request";
  const given =
    isHttp && written?.kind === "map" ? withTextMaps(written, ["query", "headers", "form"]) : written;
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
      rules: lowerRules(context),
      target: lowerTarget(context, fields.save_as),
    },
  ];
});
