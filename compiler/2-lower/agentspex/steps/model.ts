import { intersection } from "../../../../runtime/core/index.js";
import type { Fields } from "../../../1-parse/fields.js";
import type { Span } from "../../../1-parse/source.js";
import { namesIn } from "../../../1-parse/yaml.js";
import { invalid, read } from "../../../3-ir/expression.js";
import type { Argument, ModuleOffer, Step } from "../../../3-ir/step.js";
import type { Workflow } from "../../../3-ir/workflow.js";
import { lowerContracts } from "../condition.js";
import { bind, lookUpName, type Context } from "../context.js";
import { lowerType } from "../declared-type.js";
import type { STEPS } from "../schema.js";
import { checkSubmoduleNames } from "../submodules.js";
import { lowerTarget } from "../target.js";
import { template } from "../text.js";
import { lowerToolNames } from "../tool-names.js";
import { ambientReads, effectFields, type Place } from "./shared.js";

/** The variables that the runtime reads at a model step, where a file has them. */
export const AMBIENT = [
  "code_path",
  "conda_env_name",
  "interaction_mode",
  "vision_auto_screenshot",
  "vision_max_history",
];

export function lowerModelStep(
  context: Context,
  fields: Fields<typeof STEPS.task>,
  place: Place,
  keyword: "task" | "step",
): Step[] {
  const { span } = place;
  const { file, report } = context;
  checkSubmoduleNames(fields.enabled_submodules, file.submodules, report);
  const enabled = intersection(
    file.enabledSubmodules,
    fields.enabled_submodules && namesIn(fields.enabled_submodules).map(({ name }) => name),
  );
  const offered = [...file.submodules].flatMap(([name, module]) =>
    module && (enabled?.includes(name) ?? true) ? [module] : [],
  );

  const savedName = fields.save_as && !fields.save_as.text.includes("{{") ? fields.save_as.text : undefined;
  const reply = context.names.fresh(savedName ?? "result", "bound");
  const replyNames = [
    "prev_output",
    ...(savedName ? [savedName] : []),
    ...(fields.ensures && !context.names.findRare("result") ? ["result"] : []),
  ];
  const afterReply = replyNames.reduce((inner, name) => bind(inner, name, (at) => read(reply, at)), context);
  return [
    {
      kind: "model",
      ...place,
      ...effectFields(context, fields),
      instruction: template(context, fields.instruction) ?? invalid(span),
      conversation: keyword === "step" ? read(context.conversation, span) : undefined,
      system:
        keyword === "task"
          ? (template(context, fields.system_prompt) ?? file.taskPrompt(context, span))
          : undefined,
      model: template(context, fields.model),
      tools:
        fields.enabled_tools &&
        lowerToolNames(fields.enabled_tools, file.submodules.keys(), context.modules.tools, report),
      submodules: offered.map((module) => offer(context, module, span)),
      output: fields.output && lowerType(fields.output, file.types, report),
      ensures: lowerContracts(afterReply, fields.ensures),
      reply,
      ambient: ambientReads(context, AMBIENT, span),
      target: lowerTarget(context, fields.save_as),
    },
  ];
}

function offer(context: Context, module: Workflow, span: Span): ModuleOffer {
  const copied = (module.tool?.context ?? []).flatMap(({ name, span: declared, isRequired }): Argument[] => {
    const value = lookUpName(context, name, span);
    if (value)
      return [{ name, span, value: value.kind === "read" ? { ...value, isOptional: !isRequired } : value }];
    if (isRequired) {
      context.report(
        "argument-missing",
        span,
        `The submodule \`${module.tool?.spec.name}\` needs the variable \`${name}\` from this file.`,
        {
          help: "Declare it under `parameters`, or set it before this step.",
          related: [{ span: declared, message: "required here" }],
        },
      );
    }
    return [];
  });
  return { module, context: copied, previousOutput: read(context.previous, span) };
}
