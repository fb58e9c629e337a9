/** The statements by which a program with an unguarded flow tells its labels where control is. */

import type { StepPlan } from "../../../runtime/core/index.js";
import type { Variable } from "../../3-ir/expression.js";
import type { Block, Step } from "../../3-ir/step.js";
import { alwaysLeaves, blocksOf, canSuspend, stepsIn } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Guard } from "../../5-optimize/guard/plan.js";
import {
  atom,
  braces,
  call,
  closure,
  method,
  options,
  print,
  returning,
  statement,
  type Code,
  type Statement,
} from "./code.js";
import { emitData } from "./expressions.js";
import type { ModuleFile } from "./file.js";
import type { Scope } from "./scope.js";

export function isFollowed(guard: Guard | undefined, { body }: Workflow): boolean {
  return guard !== undefined && stepsIn(body).some((step) => guard.steps.has(step));
}

export function startLabels(
  file: ModuleFile,
  inputs: readonly Variable[],
): { labels?: Code; statements: Statement[] } {
  const { guard, workflow, run, layout } = file;
  if (!guard || !isFollowed(guard, workflow)) return { statements: [] };
  const labels = atom(file.identifiers.fresh("labels"));
  const given = guard.needsInputs
    ? options(inputs.map((each) => [each.name, atom(file.identifiers.of(each))]))
    : undefined;
  const made = workflow.isEntry
    ? method(file.runtime("Labels"), "ofEntry", call(atom(planName(file))), given)
    : method(file.runtime("Labels"), "ofModule", run, layout.sourceOf(workflow));
  return { labels, statements: [statement("const ", labels.doc, " = ", made.doc)] };
}

export function beginStep(scope: Scope, step: Step): Statement[] {
  return asStatements(labelCall(scope, step, "begin", ({ begin }) => begin));
}

export function endStep(scope: Scope, step: Step): Statement[] {
  if (canSuspend(step) || alwaysLeaves(step)) return [];
  return asStatements(labelCall(scope, step, "end", ({ after }) => after));
}

/** The option of a step that makes calls. */
export function followStep(scope: Scope, step: Step): Code | undefined {
  return labelCall(scope, step, "follow", ({ begin, ...rest }) => !begin || Object.keys(rest).length > 0);
}

/** Around the call that runs these steps side by side, where their results are saved afterwards. */
export function savingTogether({ file, labels }: Scope, steps: readonly Step[], results: Code): Code {
  const saves = (step: Step): unknown => file.guard?.steps.get(step)?.plans.some(({ after }) => after);
  if (!labels || !steps.some(saves)) return results;
  return method(labels, "together", closure([print(labels.doc)], [returning(results)]));
}

/** A block that runs beside others gets labels of its own. */
export function enterBlock(scope: Scope, block: Block): { scope: Scope; statements: Statement[] } {
  const { file, owner } = scope;
  const index = owner ? blocksOf(owner).indexOf(block) : -1;
  const entered =
    owner && labelCall(scope, owner, "enter", ({ blocks }) => blocks?.[index]?.enter, index || undefined);
  const copied =
    owner && labelCall(scope, owner, "enter", ({ blocks }) => blocks?.[index]?.own, index || undefined);
  if (!copied) return { scope, statements: asStatements(entered) };
  const labels = atom(file.identifiers.fresh("ownLabels"));
  return { scope: { ...scope, labels }, statements: [statement("const ", labels.doc, " = ", copied.doc)] };
}

/** The function that returns the plan. It goes last in the entry file. */
export function emitFlowPlan(file: ModuleFile): string | undefined {
  const { guard, workflow } = file;
  if (!guard || !workflow.isEntry) return undefined;
  const signature = `function ${planName(file)}(): ${file.runtimeType("FlowPlan")} `;
  const summary =
    "How untrusted text can reach a call with no guard. In `[a, b, c]`, `a` gets the labels of `b` and `c`.";
  return `/** ${summary} */\n${print([signature, braces([returning(emitData(guard.plan))])])}`;
}

function planName({ identifiers }: ModuleFile): string {
  return identifiers.claim("flowPlan", "flow plan");
}

function labelCall(
  { file, labels }: Scope,
  step: Step,
  name: "begin" | "enter" | "end" | "follow",
  isNeeded: (plan: StepPlan) => unknown,
  block?: number,
): Code | undefined {
  const planned = file.guard?.steps.get(step);
  return labels && planned?.plans.some(isNeeded) ? method(labels, name, planned.key, block) : undefined;
}

function asStatements(code: Code | undefined): Statement[] {
  return code ? [statement(code.doc)] : [];
}
