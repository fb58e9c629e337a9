/** Solves the flow equations, and keeps one path to each label. */

import { obtain } from "../../../runtime/core/index.js";
import type { Expression } from "../../3-ir/expression.js";
import type { Block, Step } from "../../3-ir/step.js";
import { blocksOf, hasControl, isConcurrent, stepsIn } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import { solveForward, type Transfer } from "../dataflow/forward.js";
import { termOf } from "./cells.js";
import type {
  Call,
  Cell,
  Equations,
  ModuleCall,
  Sink,
  StepEquations,
  Term,
  ToolCall,
  WorkflowEquations,
} from "./cells.js";
import {
  atEntry,
  joinLabels,
  joinInto,
  labelOf,
  pathTo,
  returned,
  sizeOf,
  type Label,
  type Labels,
  type Link,
} from "./labels.js";

/** An unguarded flow into one tool at one step. */
export interface UnguardedFlow {
  readonly flow: Sink["flow"];
  readonly untested?: Sink["untested"];
  readonly workflow: Workflow;
  readonly step: Step;
  readonly call: ToolCall;
  /** From the source of the untrusted text, which is its first term, to the call. */
  readonly path: readonly Link[];
  /** The same for the private data that is sent. */
  readonly dataPath?: readonly Link[];
  /** The same for each written guard, since all of them rest on untrusted text. */
  readonly guardPaths: readonly (readonly Link[])[];
}

export interface Solution {
  /** At most one for each step, tool and kind of flow. */
  readonly flows: readonly UnguardedFlow[];
  /** The reads of variables that may give untrusted text. */
  readonly untrustedReads: ReadonlySet<Expression>;
  /** The names of the tools and modules that may answer a step with untrusted text. */
  readonly untrustedResults: ReadonlyMap<Step, ReadonlySet<string>>;
}

/** Past this many ways to call one workflow, further ones are joined. */
const MAX_SUMMARIES = 32;

/** What one workflow does, when it starts with certain labels. */
interface Summary {
  readonly entry: Labels;
  /** All that each step itself has written to any cell. */
  readonly written: Map<Step, Labels>;
  /** Its result, its error and the files, however it ends. */
  readonly exit: Labels;
  /** The last pass that has solved it. */
  pass: number;
  isOpen: boolean;
}

export function solve(entry: WorkflowEquations): Solution {
  return new Solver().solve(entry);
}

class Solver {
  private readonly summaries = new Map<WorkflowEquations, Map<string, Summary>>();
  private readonly widened = new Map<WorkflowEquations, Labels>();
  private readonly numbers = new Map<Cell, number>();
  private readonly flows = new Map<Step, Map<string, UnguardedFlow>>();
  private readonly untrustedReads = new Set<Expression>();
  private readonly untrustedResults = new Map<Step, Set<string>>();
  private pass = 0;
  /** How often a label has grown that a call can read. */
  private gains = 0;
  /** Recursion and concurrency use what is found later. Each says whether that has grown since. */
  private outdated: (() => boolean)[] = [];

  solve(entry: WorkflowEquations): Solution {
    do {
      this.pass += 1;
      this.outdated = [];
      this.summaryOf(entry, new Map());
    } while (this.outdated.some((isOutdated) => isOutdated()));
    const flows = [...this.flows.values()].flatMap((byTool) => [...byTool.values()]);
    return { flows, untrustedReads: this.untrustedReads, untrustedResults: this.untrustedResults };
  }

  private summaryOf(file: WorkflowEquations, given: Labels): Summary {
    const known = obtain(this.summaries, file, () => new Map<string, Summary>());
    let entry = given;
    if (known.size >= MAX_SUMMARIES && !known.has(this.keyOf(given))) {
      const widened = obtain(this.widened, file, (): Labels => new Map());
      entry = new Map(joinInto(widened, given));
    }
    const summary = obtain(known, this.keyOf(entry), () => ({
      entry: atEntry(entry),
      written: new Map(),
      exit: new Map(),
      pass: 0,
      isOpen: false,
    }));
    const size = sizeOf(summary.exit);
    if (summary.isOpen) this.outdated.push(() => sizeOf(summary.exit) > size);
    if (summary.pass === this.pass) return summary;
    Object.assign(summary, { pass: this.pass, isOpen: true });
    const labels = new Map(summary.entry);
    this.apply(file.start, labels, summary);
    solveForward(file.workflow.body, labels, {
      join: ([first, ...others]) => others.reduce(joinInto, new Map(first)),
      equals: (a, b) => sizeOf(a) === sizeOf(b),
      transfer: (step, before) => this.transfer(file, summary, step, before),
    });
    summary.isOpen = false;
    return summary;
  }

  private transfer(file: WorkflowEquations, summary: Summary, step: Step, labels: Labels): Transfer<Labels> {
    const { liveness } = file;
    if (liveness.isDead(step)) return {};
    const own = file.of(step);
    const apply = (equations: Equations, to: Labels): Labels => this.apply(equations, to, summary, step);
    apply(own.failure, labels);
    apply(own.before, labels);
    this.makeCalls(file, summary, step, own, labels);
    const exit = (end: Labels): Labels => apply(own.after, end);
    const blocks = blocksOf(step);
    if (blocks.length === 0) return { exit };

    // Each block copies the labels, so they hold only what may still be read.
    for (const cell of labels.keys())
      if (cell.variable && !liveness.isLiveBefore(step, cell.variable)) labels.delete(cell);
    if (isConcurrent(step)) this.shareWrites(file, summary, blocks.flat(), labels);
    return {
      enter: (state, index) => apply(own.enter[index] ?? [], new Map(state)),
      finish: (state) => apply(step.kind === "while" ? own.failure : [], state),
      recover() {
        // A step that fails saves nothing.
        const body = blocks[0] ?? [];
        return joinInto(apply(own.enter[0] ?? [], new Map(labels)), writtenIn(summary, body, body.at(-1)));
      },
      ...(hasControl(step, "fork") && {
        combine(ends) {
          const set: Labels = new Map();
          for (const [index, end] of ends.entries())
            for (const cell of writtenIn(summary, blocks[index] ?? []).keys())
              set.set(cell, joinLabels(set.get(cell), end.get(cell)));
          return new Map([...labels, ...set]);
        },
      }),
      exit,
    };
  }

  /** Blocks that run at the same time see each other's files, and the variables that may be read while they are set. */
  private shareWrites({ liveness }: WorkflowEquations, summary: Summary, steps: Block, labels: Labels): void {
    const optional = liveness
      .readsOf(stepsIn(steps))
      .flatMap((read) => (read.isOptional ? read.variable : []));
    const isShared = ([{ kind, variable }]: [Cell, Label]): boolean =>
      variable ? optional.includes(variable) : kind === "file";
    const shared = (): [Cell, Label][] => [...writtenIn(summary, steps)].filter(isShared);
    const assumed = new Map([...joinInto(labels, shared())].filter(isShared));
    const size = sizeOf(assumed);
    this.outdated.push(() => sizeOf(joinInto(assumed, shared())) > size);
  }

  private makeCalls(
    file: WorkflowEquations,
    summary: Summary,
    step: Step,
    own: StepEquations,
    labels: Labels,
  ): void {
    if (own.calls.length === 0) return;
    // A computed path chooses one of several modules, so none of them follows another.
    const start = step.kind === "call" && own.calls.length > 1 ? new Map(labels) : undefined;
    let gains: number;
    do {
      ({ gains } = this);
      for (const call of own.calls) {
        const state = start ? new Map(own.repeats ? labels : start) : labels;
        if (call.kind === "module") this.callModule(call, state, summary, step);
        else for (const sink of call.sinks) this.test(sink, state, { workflow: file.workflow, step, call });
        this.noteAnswer(call, state, step);
        this.apply(call.after, state, summary, step);
        if (state !== labels) joinInto(labels, state);
      }
    } while (own.repeats && gains < this.gains);
  }

  private noteAnswer(call: Call, labels: Labels, step: Step): void {
    const [name, answer] =
      call.kind === "tool"
        ? [call.tool.name, call.answer]
        : [call.module.workflow.tool?.spec.name, call.returns.slice(0, 1).map(({ cell }) => termOf(cell))];
    if (name !== undefined && labelOf(answer, labels, { step }).untrusted)
      obtain(this.untrustedResults, step, () => new Set()).add(name);
  }

  private callModule(
    { module, passes, returns }: ModuleCall,
    labels: Labels,
    caller: Summary,
    step: Step,
  ): void {
    const given: Labels = new Map();
    for (const [cell, label] of labels) if (cell.kind === "file") given.set(cell, label);
    for (const { cell, terms } of passes)
      given.set(cell, this.labelOf(terms, labels, { cell, step, isPassed: true }));
    const end = returned(this.summaryOf(module, given).exit, given);
    for (const [cell, label] of end)
      if (cell.kind === "file") this.write(cell, joinLabels(labels.get(cell), label), labels, caller, step);
    for (const { cell, terms } of returns)
      this.write(cell, this.labelOf(terms, end, { cell, step }), labels, caller, step);
  }

  private test(
    { flow, choice, data, guards, untested }: Sink,
    labels: Labels,
    at: Pick<UnguardedFlow, "workflow" | "step" | "call">,
  ): void {
    const of = (terms: readonly Term[]): Label => labelOf(terms, labels, { step: at.step });
    const sent = data && of(data).private;
    const chosen = (!data || sent) && of(choice).untrusted;
    if (!chosen) return;
    const undone = guards.flatMap((guard) => of(guard).untrusted ?? []);
    if (undone.length < guards.length) return;
    obtain(
      obtain(this.flows, at.step, () => new Map<string, UnguardedFlow>()),
      `${flow} ${at.call.tool.name}`,
      () => ({
        flow,
        untested,
        ...at,
        path: pathTo(chosen),
        dataPath: sent && pathTo(sent),
        guardPaths: undone.map(pathTo),
      }),
    );
  }

  private apply(equations: Equations, labels: Labels, summary: Summary, step?: Step): Labels {
    for (const { cell, terms } of equations)
      this.write(cell, this.labelOf(terms, labels, { cell, step }), labels, summary, step);
    return labels;
  }

  private labelOf(terms: readonly Term[], labels: Labels, to: Omit<Link, "term">): Label {
    for (const term of terms)
      if (term.kind === "cell" && term.read && !term.isVerdict && labels.get(term.cell)?.untrusted)
        this.untrustedReads.add(term.read);
    return labelOf(terms, labels, to);
  }

  private write(cell: Cell, label: Label, labels: Labels, { written, exit }: Summary, step?: Step): void {
    const old = labels.get(cell);
    if (old?.untrusted === label.untrusted && old?.private === label.private) return;
    if (label.untrusted || label.private) labels.set(cell, label);
    else labels.delete(cell);
    if (!step) return;
    const own = obtain(written, step, (): Labels => new Map());
    const all = joinLabels(own.get(cell), label);
    own.set(cell, all);
    if (cell.kind === "file" || cell.kind === "context") this.gains += 1;
    if (cell.kind === "file" || cell.kind === "result" || cell.kind === "error")
      joinInto(exit, [[cell, all]]);
  }

  private keyOf(labels: Labels): string {
    const parts = [...labels].flatMap(([cell, label]) => {
      const number = obtain(this.numbers, cell, () => this.numbers.size);
      return [...(label.untrusted ? [number * 2] : []), ...(label.private ? [number * 2 + 1] : [])];
    });
    return parts.toSorted((a, b) => a - b).join();
  }
}

/** All that the steps of a block have written, apart from the variables that `failed` would have set. */
function writtenIn({ written }: Summary, block: Block, failed?: Step): Labels {
  const all: Labels = new Map();
  for (const step of stepsIn(block)) {
    const saves = step !== failed || blocksOf(step).length > 0;
    for (const [cell, label] of written.get(step) ?? [])
      if (saves || cell.kind !== "variable") all.set(cell, joinLabels(all.get(cell), label));
  }
  return all;
}
