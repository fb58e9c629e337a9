/** The plan by which a run follows labels. Only a program in which some start leaves a flow unguarded has one. */

import {
  FILES_CELL,
  TOOL_CELL,
  obtain,
  WIDEST_START,
  type BlockPlan,
  type CallPlan,
  type FlowPlan,
  type ModulePlan,
  type PlannedEquation,
  type StepPlan,
  type WorkflowPlan,
} from "../../../runtime/core/index.js";
import { partsOf, type Expression } from "../../3-ir/expression.js";
import type { Block, Step } from "../../3-ir/step.js";
import { labelsIn } from "../../3-ir/trust.js";
import { blocksOf, canSuspend, isConcurrent, isLoop, operandsOf, savedBy, stepsIn } from "../../3-ir/walk.js";
import type { Program, Workflow } from "../../3-ir/workflow.js";
import {
  mayHaveFlows,
  ProgramEquations,
  solve,
  type Equations,
  type ModuleCall,
  type ToolCall,
  type WorkflowEquations,
} from "../../4-analyze/flows/index.js";
import type { Analysis } from "../../4-analyze/index.js";
import { reached } from "../../support/graphs.js";
import { Names, Notation } from "./notation.js";
import { Slice } from "./slice.js";

/** A mail address, a URL, a channel, or a long id or number. */
const MAY_BE_ADDRESS = /\w@\w|:\/\/|#\w|\d{5}|\b(?=[A-Z]*\d)[A-Z\d]{8}/;

export interface Guard {
  readonly plan: FlowPlan;
  /** The steps that the plan has, each with its key and its plan for each way in which its file is called. */
  readonly steps: ReadonlyMap<Step, { readonly key: string; readonly plans: readonly StepPlan[] }>;
  /** Whether an address that stood in an input can spare a question. */
  readonly needsInputs: boolean;
}

export function guardOf(analysis: Analysis, pathOf: (workflow: Workflow) => string): Guard | undefined {
  const equations = new ProgramEquations(analysis, WIDEST_START);
  const flows = mayHaveFlows(equations) ? solve(equations.entry).flows : [];
  if (flows.length === 0) return undefined;
  const { program, liveness } = analysis;
  const needsInputs = flows.some(({ flow }) => flow === "sends");
  const planner = new Planner(analysis, new Slice(equations.entry, flows, liveness), needsInputs);
  const workflows = planner.planAll(pathOf);
  const tools = Object.fromEntries(
    Object.entries(labelsIn(program).declared).flatMap(([name, labels]) =>
      equations.tools.has(name) ? [[name, withoutEmpty(labels)]] : [],
    ),
  );
  const written = needsInputs ? addressesIn(program) : [];
  return { plan: { ...withoutEmpty({ tools, written }), workflows }, steps: planner.steps, needsInputs };
}

class Planner {
  readonly steps = new Map<Step, { key: string; plans: StepPlan[] }>();
  private readonly notations = new Map<Workflow, Notation>();
  private readonly keys = new Map<Workflow, Names<Step>>();
  /** Those that are followed. */
  private readonly files: readonly WorkflowEquations[] = [];

  constructor(
    private readonly analysis: Analysis,
    private readonly slice: Slice,
    private readonly needsAnswers: boolean,
  ) {
    // A module with no equation of its own is still followed if one that it calls is.
    const stepsOf = ({ workflow }: WorkflowEquations): Step[] => slice.stepsIn(workflow.body);
    const callers = new Map<WorkflowEquations, WorkflowEquations[]>();
    for (const file of slice.files)
      for (const call of stepsOf(file).flatMap((step) => file.of(step).calls))
        if (call.kind === "module") obtain(callers, call.module, () => []).push(file);
    const planned = slice.files.filter((file) => stepsOf(file).some((step) => this.planStep(file, step, [])));
    const followed = reached(planned, (file) => callers.get(file) ?? []);
    this.files = slice.files.filter((file) => followed.has(file));
  }

  planAll(pathOf: (workflow: Workflow) => string): WorkflowPlan[] {
    return this.files.map((file) => ({
      file: pathOf(file.workflow),
      ...withoutEmpty({ start: this.changes(file, file.start) }),
      steps: Object.fromEntries(this.planBlock(file, file.workflow.body, "", [])),
    }));
  }

  /** `tests` is what the failure of a `while` around the block may quote, at its next test. */
  private planBlock(
    file: WorkflowEquations,
    block: Block,
    loops: string,
    tests: Equations,
  ): [string, StepPlan][] {
    return this.analysis.liveness.stepsThatMatter(block).flatMap((step) => {
      const plan = this.planStep(file, step, tests);
      const own: [string, StepPlan][] = [];
      if (plan) {
        const wanted = loops + (step.id || (savedBy(step)?.variables[0]?.name ?? step.kind));
        const key = obtain(this.keys, file.workflow, () => new Names()).of(step, wanted);
        obtain(this.steps, step, () => ({ key, plans: [] })).plans.push(plan);
        own.push([key, plan]);
      }
      const inside = isLoop(step) ? `${loops}${step.id}.*.` : loops;
      const innerTests = step.kind === "while" ? [...tests, ...file.of(step).failure] : tests;
      return [...own, ...blocksOf(step).flatMap((inner) => this.planBlock(file, inner, inside, innerTests))];
    });
  }

  private planStep(file: WorkflowEquations, step: Step, tests: Equations): StepPlan | undefined {
    const { failure, before, calls, after } = file.of(step);
    const of = (equations: Equations): PlannedEquation[] => this.changes(file, equations, step);
    const saved = of(after);
    const blocks = blocksOf(step).map((block, index) => this.planEntry(file, step, block, index));
    const plan = withoutEmpty({
      begin: of(canSuspend(step) ? failure : [...failure, ...before]),
      before: of(canSuspend(step) ? before : []),
      calls: grouped(calls.flatMap((call) => (call.kind === "tool" ? this.planCall(file, step, call) : []))),
      modules: calls.flatMap((call) => (call.kind === "module" ? this.planModule(file, step, call) : [])),
      blocks: blocks.some((each) => each.own ?? each.enter) ? blocks : [],
      after: saved.length > 0 ? [...saved, ...of(tests)] : [],
    });
    return Object.keys(plan).length > 0 || (step.kind === "input" && this.needsAnswers) ? plan : undefined;
  }

  private planCall(file: WorkflowEquations, step: Step, call: ToolCall): CallPlan[] {
    const notation = this.notationOf(file);
    const sinks = this.slice.sinksOf(step, call).map(({ flow, choice, data, guards, untested }) => ({
      flow,
      choice: notation.terms(choice),
      ...(data && { data: notation.terms(data) }),
      ...(untested && { untested }),
      ...withoutEmpty({ guards: guards.map((terms) => notation.terms(terms)) }),
    }));
    // A run adds the tool's own label and its files' to the context, so tools that differ only in those share a plan.
    const after = this.changes(file, call.after, step, [TOOL_CELL, FILES_CELL]);
    return sinks.length + after.length > 0
      ? [{ tools: [call.tool.name], ...withoutEmpty({ sinks, after }) }]
      : [];
  }

  private planModule(file: WorkflowEquations, step: Step, call: ModuleCall): ModulePlan[] {
    const workflow = this.files.indexOf(call.module);
    if (workflow < 0) return [];
    const [caller, callee] = [this.notationOf(file), this.notationOf(call.module)];
    const passes = callee.equations(call.passes, step, caller);
    const returns = caller.equations(call.returns, step, callee);
    return [{ workflow, ...withoutEmpty({ passes, returns, after: this.changes(file, call.after, step) }) }];
  }

  /** As with the variables themselves, blocks that run at the same time share only what outlives them. */
  private planEntry(file: WorkflowEquations, step: Step, block: Block, index: number): BlockPlan {
    const { slice, analysis } = this;
    const entering = file.of(step).enter[index] ?? [];
    const inner = isConcurrent(step) ? slice.stepsIn(block).map((each) => file.of(each)) : [];
    const written = inner.flatMap(({ before, enter, after }) => [...before, ...enter.flat(), ...after]);
    const own = [...(isConcurrent(step) ? entering : []), ...written]
      .filter(({ cell, terms }) =>
        cell.variable
          ? isLoop(step) || !analysis.liveness.crosses(block, cell.variable)
          : cell.kind !== "context" && !terms.some((term) => term.kind === "cell" && term.cell === cell),
      )
      .flatMap(({ cell }) => (slice.needs(cell) ? this.notationOf(file).cell(cell) : []));
    return withoutEmpty({ own: [...new Set(own)], enter: this.changes(file, entering, step) });
  }

  /** The equations that are needed, and that can change their cell. */
  private changes(
    file: WorkflowEquations,
    equations: Equations,
    step?: Step,
    implied: readonly string[] = [],
  ): PlannedEquation[] {
    return this.notationOf(file)
      .equations(equations, step)
      .map(([cell, ...terms]): PlannedEquation => [
        cell,
        ...terms.filter((term) => !implied.some((each) => each === term)),
      ])
      .filter(([cell, ...terms]) => terms.length !== 1 || terms[0] !== cell);
  }

  private notationOf({ workflow }: WorkflowEquations): Notation {
    return obtain(this.notations, workflow, () => new Notation(workflow, this.slice));
  }
}

function grouped(calls: readonly CallPlan[]): CallPlan[] {
  const groups = new Map<string, CallPlan & { tools: string[] }>();
  for (const { tools, ...rest } of calls)
    obtain(groups, JSON.stringify(rest), () => ({ tools: [], ...rest })).tools.push(...tools);
  return [...groups.values()];
}

function addressesIn({ workflows }: Program): string[] {
  return addressesAmong(workflows.flatMap(({ body }) => stepsIn(body).flatMap(operandsOf)));
}

export function addressesAmong(expressions: readonly Expression[]): string[] {
  const texts = partsOf(expressions).flatMap((part): readonly unknown[] =>
    part.kind === "text" ? part.parts : part.kind === "literal" ? [part.value] : [],
  );
  const words = texts.flatMap((text) => (typeof text === "string" ? text.split(/\s+/) : []));
  return [...new Set(words.filter((word) => MAY_BE_ADDRESS.test(word)))];
}

/** Without its empty lists and maps. */
export function withoutEmpty<Fields extends object>(fields: Fields): Partial<Fields> {
  const kept: Partial<Fields> = { ...fields };
  for (const key in kept)
    if (typeof kept[key] === "object" && Object.keys(kept[key] ?? {}).length === 0) delete kept[key];
  return kept;
}
