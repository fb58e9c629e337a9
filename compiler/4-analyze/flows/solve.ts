/** Solves the flow equations, and keeps one path to each label. */

import { obtain } from "../../../runtime/core/index.js";
import type { Expression } from "../../3-ir/expression.js";
import type { Block, Step } from "../../3-ir/step.js";
import { blocksOf, hasControl, isConcurrent, stepsIn } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import { solveForward, type Transfer } from "../dataflow/forward.js";
import type {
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
  private pass = 0;
  /** Recursion and concurrency use what is found later, and so take passes until nothing more is found. */
  private looksAhead = false;
  private hasGrown = false;

  solve(entry: WorkflowEquations): Solution {
    do {
      this.pass += 1;
      this.hasGrown = false;
      this.summaryOf(entry, new Map());
    } while (this.looksAhead && this.hasGrown);
    const flows = [...this.flows.values()].flatMap((byTool) => [...byTool.values()]);
    return { flows, untrustedReads: this.untrustedReads };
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
    this.looksAhead ||= summary.isOpen;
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
    const own = file.of(step);
    const apply = (equations: Equations, to: Labels): Labels => this.apply(equations, to, summary, step);
    apply(own.failure, labels);
    apply(own.before, labels);
    this.makeCalls(file, summary, step, own, labels);
    const exit = (end: Labels): Labels => apply(own.after, end);
    const blocks = blocksOf(step);
    if (blocks.length === 0) return { exit };

    const isAtOnce = isConcurrent(step);
    const meanwhile = isAtOnce ? [...writtenIn(summary, blocks.flat())] : [];
    this.looksAhead ||= isAtOnce;
    return {
      enter(state, index) {
        // A block sees what the others write at any time. Its own copies share only files with it.
        const its = isAtOnce ? writtenIn(summary, blocks[index] ?? []) : undefined;
        const seen = meanwhile.filter(([cell]) => cell.kind === "file" || !its?.has(cell));
        return apply(own.enter[index] ?? [], joinInto(new Map(state), seen));
      },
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

  private makeCalls(
    file: WorkflowEquations,
    summary: Summary,
    step: Step,
    own: StepEquations,
    labels: Labels,
  ): void {
    if (own.calls.length === 0) return;
    // Modules that a computed path chooses between all start from the same labels.
    const start = !own.repeats && own.calls.length > 1 ? new Map(labels) : undefined;
    let size: number | undefined;
    do {
      size = own.repeats ? sizeOf(labels) : undefined;
      for (const call of own.calls) {
        const state = call.kind === "module" && (start || own.repeats) ? new Map(start ?? labels) : labels;
        if (call.kind === "module") this.callModule(call, state, summary, step);
        else for (const sink of call.sinks) this.test(sink, state, { workflow: file.workflow, step, call });
        this.apply(call.after, state, summary, step);
        if (state !== labels) joinInto(labels, state);
      }
    } while (own.repeats && size !== sizeOf(labels));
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
    { flow, choice, data, guards }: Sink,
    labels: Labels,
    at: Pick<UnguardedFlow, "workflow" | "step" | "call">,
  ): void {
    const of = (terms: readonly Term[]): Label => this.labelOf(terms, labels, { step: at.step });
    const [chosen, sent] = [of(choice).untrusted, data && of(data).private];
    const undone = guards.flatMap((guard) => of(guard).untrusted ?? []);
    if (!chosen || (data && !sent) || undone.length < guards.length) return;
    obtain(
      obtain(this.flows, at.step, () => new Map<string, UnguardedFlow>()),
      `${flow} ${at.call.tool.name}`,
      () => ({
        flow,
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
    if (label.untrusted || label.private) labels.set(cell, label);
    else labels.delete(cell);
    if (!step) return;
    const own = obtain(written, step, (): Labels => new Map());
    const all = joinLabels(own.get(cell), label);
    if (all === own.get(cell)) return;
    own.set(cell, all);
    this.hasGrown ||= Boolean(all.untrusted ?? all.private);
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
