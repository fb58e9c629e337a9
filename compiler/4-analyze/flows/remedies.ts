/** What the author can do about a flow. */

import { lineOf } from "../../1-parse/source.js";
import { customNamesIn } from "../../3-ir/custom-tools.js";
import type { Step } from "../../3-ir/step.js";
import { itemType, isText } from "../../3-ir/types.js";
import { savedBy } from "../../3-ir/walk.js";
import type { Rewrite } from "../../diagnostics/diagnostic.js";
import type { ProgramEquations } from "./equations.js";
import type { UnguardedFlow } from "./solve.js";

/** A tool `isUnasked` if the model has it only because the step lists no tools. */
export function remediesFor({ flow, step, call }: UnguardedFlow, isUnasked: boolean): string[] {
  if (isUnasked) return ["list the tools that this step needs under `enabled_tools`"];
  const name = `\`${call.tool.name}\``;
  const verdict = "hand on only a verdict (an `output` of enums, truth values and numbers)";
  const bind = flow === "acts" ? `\`bind\` all arguments of ${name}` : `\`bind\` the address`;
  const guards = ["say which calls to `allow`", `list ${name} under \`approve\``];
  return step.kind === "model"
    ? [`read the text in a step without ${name}, and ${verdict}`, bind, ...guards]
    : [verdict, ...(flow === "sends" ? ["check the address in a `requires`"] : []), ...guards];
}

/** Edits that may end the flow. */
export function rewritesFor(
  equations: ProgramEquations,
  found: UnguardedFlow,
  isUnasked: boolean,
): Rewrite[] {
  return [
    ...separating(equations, found),
    ...(isUnasked ? [] : [...verdicts(found), ...guarding(equations, found)]),
  ];
}

function separating(equations: ProgramEquations, { step, call: { tool } }: UnguardedFlow): Rewrite[] {
  if (step.kind !== "model") return [];
  const { program, configuredSteps } = equations.analysis;
  const listed = configuredSteps.find((each) => each.step === step)?.settings.toolsOf(step);
  const value = (listed ?? customNamesIn(program)).filter((name) => name !== tool.name);
  const title = `Do not offer \`${tool.name}\`${listed ? "" : " or any built-in tool"} in this step`;
  return [{ title, file: step.span.file, step: step.span, path: ["enabled_tools"], value }];
}

/** For the last reply on the path that has no type yet. */
function verdicts({ step: sink, path }: UnguardedFlow): Rewrite[] {
  const isReply = (step?: Step): step is Step => step?.kind === "model" && step !== sink && !step.output;
  const span = path.flatMap(({ step }) => (isReply(step) ? step.span : [])).at(-1);
  if (!span) return [];
  const title = `Have the step on line ${lineOf(span)} answer only true or false`;
  return [{ title, file: span.file, step: span, path: ["output"], value: "boolean" }];
}

function guarding(equations: ProgramEquations, { workflow, step, call }: UnguardedFlow): Rewrite[] {
  const { file, parameters, body } = workflow;
  const tool = call.tool.name;
  const variables = new Set(
    [
      ...parameters.map(({ variable }) => variable),
      ...body.flatMap((each) => savedBy(each)?.variables ?? []),
    ].map(({ name }) => name),
  );
  const bound =
    step.kind === "model"
      ? [...(equations.typeOf(tool)?.parameters.keys() ?? [])].filter((name) => variables.has(name))
      : [];
  const binding: Rewrite = {
    title: `Bind ${bound.map((name) => `\`${name}\``).join(", ")} of \`${tool}\``,
    file,
    path: ["config", "bind", tool],
    value: Object.fromEntries(bound.map((name) => [name, `{{${name}}}`])),
  };
  const addresses = equations.tools.get(tool)?.addresses ?? [];
  const lists = parameters.filter(({ type }) => type.kind === "list" && isText(itemType(type)));
  const conditions = lists.map(({ variable }) =>
    addresses.map((name) => `${name} in ${variable.name}`).join(" and "),
  );
  const item = { file, isItem: true };
  return [
    ...(bound.length > 0 ? [binding] : []),
    ...conditions.filter(Boolean).map((when) => ({
      title: `Allow \`${tool}\` only when \`${when}\``,
      ...item,
      path: ["config", "allow"],
      value: { tool, when },
    })),
    {
      title: `Ask a person before each call of \`${tool}\``,
      ...item,
      path: ["config", "approve"],
      value: tool,
    },
  ];
}
