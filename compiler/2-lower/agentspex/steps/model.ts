import * as z from "zod/mini";
import { intersection } from "../../../../runtime/core/index.js";
import type { Fields } from "../../../1-parse/fields.js";
import { anything, ignored, names, optional, prompt, required } from "../../../1-parse/schema.js";
import type { Span } from "../../../1-parse/source.js";
import { textsIn } from "../../../1-parse/yaml.js";
import { invalid, read } from "../../../3-ir/expression.js";
import type { Argument, ModuleOffer, Step } from "../../../3-ir/step.js";
import type { Workflow } from "../../../3-ir/workflow.js";
import { lowerAttachments } from "../attach.js";
import { lowerContracts } from "../condition.js";
import { lowerStepConfig } from "../config.js";
import { bindVariable, lookUpName, type Context } from "../context.js";
import { lowerType } from "../declared-type.js";
import { lowerExamples } from "../examples.js";
import { lowerModels, models } from "../models.js";
import { lowerPrompt } from "../prompt.js";
import { lowerRules } from "../rules.js";
import { STEP_SETTINGS } from "../schema.js";
import { checkSubmoduleNames } from "../submodules.js";
import { lowerTarget } from "../target.js";
import { template } from "../text.js";
import { lowerToolNames } from "../tool-names.js";
import { lowerItems } from "./for-each.js";
import { BLOCK, RECOVERY, SAVE } from "./keys.js";
import { keyed } from "./keyword.js";
import { ambientReads, effectFields, type Place } from "./shared.js";

const MODEL_STEP = {
  instruction: required(prompt, "What to ask the model, or `{ file: PATH }`."),
  output: optional(anything, "The reply's type."),
  attach: optional(names, "The files that the model gets: variables, or paths in the workspace."),
  ...BLOCK,
  ...SAVE,
  ...RECOVERY,
  model: optional(models, "The model for this step. In a list, the others are fallbacks."),
  ...STEP_SETTINGS.shape,
  enabled_tools: optional(names, "Narrows the file's tools."),
  enabled_submodules: optional(names, "Narrows the file's submodules."),
  output_file: ignored("Save a file with a `tool` step that calls `fs_write`."),
};

const TASK_SCHEMA = z.strictObject({
  ...MODEL_STEP,
  system_prompt: optional(prompt, "Replaces the system prompt for this task."),
  examples: optional(
    z.union([z.string(), z.array(anything)], { error: "a list of examples, or a .jsonl file of them" }),
    "Rows of inputs and `expected`, or a .jsonl file of them. They are sent as earlier turns.",
  ),
  messages: optional(
    z.union([z.string(), z.array(anything)], { error: "a list of messages, or a variable that holds one" }),
    "A list of `{role, content}`, sent before the instruction.",
  ),
});

const STEP_SCHEMA = z.strictObject({
  ...MODEL_STEP,
  system_prompt: ignored(
    "Steps share one system prompt. Set it at the top of the file, or make this a `task`.",
  ),
});

export const TASK = keyed("Asks the model, in a conversation of its own.", TASK_SCHEMA, lowerModelStep);

export const STEP = keyed(
  "Asks the model, in the conversation that the file's steps share.",
  STEP_SCHEMA,
  (context, fields, place) => lowerModelStep(context, { ...fields, system_prompt: undefined }, place, "step"),
);

/** The variables that the runtime reads at a model step, where a file has them. */
export const AMBIENT = [
  "code_path",
  "conda_env_name",
  "interaction_mode",
  "vision_auto_screenshot",
  "vision_max_history",
];

function lowerModelStep(
  context: Context,
  fields: Fields<typeof TASK_SCHEMA>,
  place: Place,
  keyword: "task" | "step" = "task",
): Step[] {
  const { span } = place;
  const { file, submodules, types, report } = context;
  checkSubmoduleNames(fields.enabled_submodules, submodules, report);
  const enabled = intersection(
    context.enabledSubmodules,
    fields.enabled_submodules && textsIn(fields.enabled_submodules),
  );
  const offered = [...submodules].flatMap(([name, module]) =>
    module && (enabled?.includes(name) ?? true) ? [module] : [],
  );

  const savedName = fields.save_as && !fields.save_as.text.includes("{{") ? fields.save_as.text : undefined;
  const reply = context.names.fresh(savedName ?? "result", "bound");
  const replyNames = [
    "prev_output",
    ...(savedName ? [savedName] : []),
    ...(fields.ensures && !context.names.findRare("result") ? ["result"] : []),
  ];
  const afterReply = replyNames.reduce((inner, name) => bindVariable(inner, name, reply), context);
  const output = fields.output && lowerType(fields.output, types, report);
  const effect = effectFields(context, fields);
  const request = {
    instruction: lowerPrompt(context, fields.instruction) ?? invalid(span),
    attach: lowerAttachments(context, fields.attach),
  };
  return [
    {
      kind: "model",
      ...place,
      ...effect,
      ...request,
      conversation: keyword === "step" ? read(context.conversation, span) : undefined,
      system:
        keyword === "task"
          ? (lowerPrompt(context, fields.system_prompt) ?? file.taskPrompt(context, span))
          : undefined,
      model: lowerModels(fields.model, (name) => template(context, name)),
      config: lowerStepConfig(context, fields),
      tools:
        fields.enabled_tools &&
        lowerToolNames(fields.enabled_tools, [...submodules.keys()], context.modules.tools, report),
      submodules: offered.map((module) => offer(context, module, span)),
      output,
      examples: lowerExamples(context, fields.examples, request, output?.type),
      messages: fields.messages && lowerItems(context, fields.messages),
      ensures: lowerContracts(afterReply, fields.ensures),
      reply,
      ambient: ambientReads(context, AMBIENT, span),
      rules: lowerRules(context),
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
