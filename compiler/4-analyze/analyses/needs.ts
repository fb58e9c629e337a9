import { RUN_VARIABLES, type Needs, type ToolSpec } from "../../../runtime/core/index.js";
import type { CustomTools } from "../../3-ir/custom-tools.js";
import { childrenOf, readsIn, type Expression } from "../../3-ir/expression.js";
import type { ConfiguredStep } from "../../3-ir/settings.js";
import type { Step } from "../../3-ir/step.js";
import { describe, type StepWith } from "../../3-ir/steps/index.js";
import { modulesOf, stepsIn } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Analysis } from "../index.js";
import { stepReadingPaths } from "./files.js";
import { credentialsIn, credentialsSentBy } from "./http-credentials.js";
import { originsIn } from "./origins.js";
import { batchedSteps } from "./batched.js";

type EnvNeed = NonNullable<Needs["env"]>[number];

/** The models that a run may ask, apart from those that a variable picks. */
export function modelsNeeded(
  analysis: Analysis,
): { model: Expression; apiBase?: Expression; isBatched: boolean }[] {
  const batched = batchedSteps(analysis);
  return analysis.configuredSteps
    .flatMap(({ step, settings }) =>
      step.kind === "model"
        ? [
            {
              model: settings.modelOf(step),
              apiBase: settings.expression("apiBase"),
              isBatched: batched.has(step),
            },
          ]
        : [],
    )
    .filter(({ model }) => readsIn([model]).length === 0);
}

/** The tools that the program asks for by name. */
export function toolsNamed(analysis: Analysis): string[] {
  const named = analysis.configuredSteps.flatMap((each) => toolsOf(each) ?? []);
  return [...new Set(stepReadingPaths(analysis) ? [...named, "fs_file"] : named)].toSorted();
}

/** Whether some step leaves its tools unrestricted. */
export function mayUseAnyTool({ configuredSteps }: Analysis): boolean {
  return configuredSteps.some((each) => toolsOf(each) === undefined);
}

/** Whether some step may run a tool loop that needs no toolbox: for modules as tools, or for calls in code blocks. */
export function mayLoopWithoutToolbox({ configuredSteps }: Analysis): boolean {
  return configuredSteps.some(
    ({ step, settings }) =>
      step.kind === "model" && (step.submodules.length > 0 || settings.readsInlineCalls),
  );
}

/** The program's own servers and functions that some step can use. */
export function usableTools(analysis: Analysis): CustomTools {
  const named = mayUseAnyTool(analysis) ? undefined : toolsNamed(analysis);
  return onlyUsed(analysis.program.customTools, (name) => named?.includes(name) ?? true);
}

/** A server is kept whole, so that changes to its tools are detected. */
export function onlyUsed(
  { servers, files, ...rest }: CustomTools,
  isUsed: (name: string) => boolean,
): CustomTools {
  const isUsable = ({ spec }: { spec: ToolSpec }): boolean => isUsed(spec.name);
  return {
    ...rest,
    servers: servers.filter(({ server }) => server.tools.some(isUsable)),
    files: files
      .map((file) => ({ ...file, tools: file.tools.filter(isUsable) }))
      .filter(({ tools }) => tools.length > 0),
  };
}

/** `undefined` if the step may call any tool. */
export function toolsOf({ step, settings }: ConfiguredStep): readonly string[] | undefined {
  if (!callsTools(step)) return [];
  if (step.kind === "tool") return [step.tool.name];
  const listed = settings.toolsOf(step);
  return listed && settings.alwaysRunsShellFences ? [...listed, "shell_run"] : listed;
}

function callsTools(step: Step): step is StepWith<{ effect: "tools" }> {
  return describe(step).effect === "tools";
}

/** The environment variables that a run reads. */
export function envNeeded({ program: { entry, workflows }, liveness, configuredSteps }: Analysis): EnvNeed[] {
  const callers = new Map<Workflow, Step[]>(workflows.map((workflow) => [workflow, []]));
  for (const { step } of configuredSteps)
    for (const { module } of modulesOf(step)) callers.get(module)?.push(step);
  const needs = workflows.flatMap((workflow) => {
    const steps = stepsIn(workflow.body).flatMap((step) => liveness.operandsOf(step));
    const calls = callers.get(workflow) ?? [];
    const isAlwaysPassed = (name: string): boolean =>
      calls.every(
        (step) => step.kind !== "call" || step.spread || step.arguments.some((given) => given.name === name),
      );
    const defaults = workflow.parameters.flatMap(({ variable, default: value }) => {
      if (!value || !liveness.isLiveAtStart(workflow.body, variable)) return [];
      if (workflow === entry) return envIn(value).map((need) => ({ ...need, input: variable.name }));
      return isAlwaysPassed(variable.name) ? [] : envIn(value);
    });
    const expressions = [workflow.goal, ...workflow.config.values(), ...steps];
    return [...defaults, ...expressions.flatMap((expression) => envIn(expression))];
  });
  return [...new Map(needs.map((need) => [JSON.stringify(need), need])).values()];
}

/** The environment variables from which `model_kwargs` takes a key, or a header that carries one. */
export function keyVariables({ program, configuredSteps }: Analysis): string[] {
  const steps = configuredSteps.flatMap(({ step }) => (step.kind === "model" ? step : []));
  const holders = [...program.workflows, ...steps];
  const originsOf = originsIn(program);
  const credentials = [
    ...credentialsIn(holders.flatMap(({ config }) => config.get("modelKwargs") ?? [])),
    ...configuredSteps.flatMap(({ step }) =>
      step.kind === "tool" ? credentialsSentBy(step, originsOf) : [],
    ),
  ];
  return [...new Set(credentials.flatMap((value) => envIn(value)).map(({ name }) => name))];
}

function envIn(expression: Expression, unless: readonly string[] = []): EnvNeed[] {
  if (expression.kind !== "env") return childrenOf(expression).flatMap((child) => envIn(child, unless));
  const { name, fallback } = expression;
  if (RUN_VARIABLES.includes(name)) return [];
  if (fallback) return [{ name, optional: true }, ...envIn(fallback, [...unless, name])];
  return [unless.length > 0 ? { name, unless } : { name }];
}
