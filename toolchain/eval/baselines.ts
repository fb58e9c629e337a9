/** The two baselines. Each is one task, with the model, the settings and the goal of the workflow that it is compared with. */

import { dirname } from "node:path";
import { constantOf } from "../../compiler/3-ir/constant.js";
import { isCollection, showType, typeAtPath, type Type } from "../../compiler/3-ir/types.js";
import { rulesOf } from "../../compiler/3-ir/walk.js";
import { mayUseAnyTool, toolsNamed } from "../../compiler/4-analyze/analyses/needs.js";
import { pathFrom } from "../../compiler/support/paths.js";
import {
  asText,
  DEFAULTS,
  defineWorkflow,
  filesIn,
  isList,
  lookUp,
  resolve,
  show,
  z,
  type Config,
} from "../../runtime/core/index.js";
import type { Arm } from "./arms.js";
import { ANSWER_FORMS } from "./scorers/index.js";
import type { Subject } from "./setting.js";

const SYSTEM = "You solve problems with care, and give your final answer in the form that is asked for.";
const TAGS = "<answer> and </answer>";

type Baseline = Pick<Arm, "workflow" | "inputsFor">;

/** One prompt, with the goal and the inputs. It has no steps and no tools. */
export function chainOfThought(subject: Subject): Baseline {
  const { budget } = resolve(subject.workflow.definition.config ?? {}, subject.environment);
  return baseline("cot", subject, { budget, enabledTools: [] }, ["Think it through step by step."]);
}

/** The workflow's source is in the prompt, and its tools are offered, but the model is free to deviate. */
export function react(subject: Subject): Baseline {
  const { analysis, workflow, environment } = subject;
  const own = resolve(workflow.definition.config ?? {}, environment);
  const count = (kind: string): number =>
    analysis.configuredSteps.filter(({ step }) => step.kind === kind).length;
  const steps = Math.max(1, count("model"));
  const guarded = analysis.configuredSteps.flatMap(({ step, settings }) => {
    const names = settings.constant("approve");
    // It has none of the variables that a rule reads, so a person judges those calls.
    return [...(isList(names) ? names.map(show) : []), ...rulesOf(step).map(({ tool }) => tool.name)];
  });
  const config: Config = {
    budget: own.budget,
    enabledTools: mayUseAnyTool(analysis) ? undefined : toolsNamed(analysis),
    approve: [...new Set([...(own.approve ?? []), ...guarded])],
    // Its one step may do as much as all the workflow's steps together.
    maxToolCallsPerStep: steps * (own.maxToolCallsPerStep ?? DEFAULTS.maxToolCallsPerStep) + count("tool"),
    maxTokensPerStep: steps * (own.maxTokensPerStep ?? DEFAULTS.maxTokensPerStep),
    contextThreshold: own.contextThreshold ?? DEFAULTS.contextThreshold,
  };
  const { entry, workflows } = analysis.program;
  const sources = [...new Map(workflows.map(({ file }) => [file.path, file.text]))].map(([path, text]) => {
    const name = pathFrom(dirname(entry.file.path), path);
    return `<workflow file="${name}">\n${text.trim()}\n</workflow>`;
  });
  return baseline("react", subject, config, [
    "This workflow describes a way to reach the goal. Nothing runs it for you. Use it as your plan: reason, act with a tool where one helps, look at what comes back, and go on until you are done.",
    ...sources,
  ]);
}

/** The workflow's model and how to reach it. Where only its steps name models, the first of them. */
export function modelSettingsOf({
  workflow: { definition },
  environment,
}: Subject): Config & { model: string } {
  const { model, apiBase, temperature, modelKwargs } = resolve(definition.config ?? {}, environment);
  const [first] = resolve(definition.needs ?? {}, environment).models ?? [];
  return {
    ...(model === undefined && first ? first : { model: model ?? DEFAULTS.model, apiBase }),
    temperature,
    modelKwargs,
  };
}

function baseline(name: string, subject: Subject, limits: Config, method: readonly string[]): Baseline {
  const { environment, analysis } = subject;
  const { definition } = subject.workflow;
  const goal = resolve(definition.goal, environment);
  const settings = modelSettingsOf(subject);
  const workflow = defineWorkflow(
    {
      name: `${definition.name} (${name})`,
      goal,
      inputs: { prompt: z.string(), files: z.optional(z.array(z.file())) },
      usesFiles: definition.usesFiles,
      config: { ...settings, ...limits },
      needs: { models: [{ model: settings.model, apiBase: settings.apiBase }], tools: limits.enabledTools },
      keys: definition.keys,
    },
    async (run, { prompt, files }) =>
      finalAnswerIn(await run.task("1", prompt, { name, system: SYSTEM, attach: files })),
  );
  const declared = formOf(analysis.program.entry.returns?.type, subject.field);
  const inputsFor: Arm["inputsFor"] = ({ inputs, scorer }) => {
    const given = analysis.program.entry.parameters.flatMap(({ variable, default: fallback }) => {
      const value = lookUp(inputs, variable.name) ?? (fallback && constantOf(fallback));
      return value === undefined ? [] : [`<input name="${variable.name}">\n${asText(value)}\n</input>`];
    });
    const form = ANSWER_FORMS[scorer.kind] ?? declared;
    const ending = `End with your final answer between ${TAGS}${form && `: ${form}`}.`;
    const prompt = [`Goal: ${goal}`, ...given, ...method, ending].join("\n\n");
    const files = filesIn(inputs);
    return { prompt, ...(files.length > 0 && { files }) };
  };
  return { workflow, inputsFor };
}

/** Describes what is scored, as far as `returns` tells. */
function formOf(returns: Type | undefined, field: readonly string[]): string {
  const type = typeAtPath(returns, field);
  const parts = [
    field.length > 0 && `the ${field.join(" ")} alone`,
    type &&
      type.kind !== "string" &&
      type.kind !== "any" &&
      `${isCollection(type) ? "JSON " : ""}of the type ${showType(type)}`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** A reply that has no such part is its own answer. Only line breaks are trimmed, since whitespace may matter, as in a patch. */
export function finalAnswerIn(whole: string): string {
  // A model may repeat the instruction.
  const reply = whole.replaceAll(TAGS, "");
  const start = reply.lastIndexOf("<answer>");
  if (start < 0) return reply;
  const [answer = ""] = reply.slice(start + "<answer>".length).split("</answer>", 1);
  return answer.replace(/^\n+|\n$/g, "");
}
