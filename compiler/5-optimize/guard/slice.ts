/** The part of the flow equations that can reach an unguarded call. */

import { obtain } from "../../../runtime/core/index.js";
import type { Block, Step } from "../../3-ir/step.js";
import { blocksOf } from "../../3-ir/walk.js";
import type { Liveness } from "../../4-analyze/analyses/liveness.js";
import type {
  Cell,
  Equations,
  Sink,
  Term,
  ToolCall,
  UnguardedFlow,
  WorkflowEquations,
} from "../../4-analyze/flows/index.js";
import { reached } from "../../support/graphs.js";

/** A step stands for its context. A run tells files apart by their real paths, so here they are one. */
type Node = Cell | Step | "files";

export class Slice {
  /** Each workflow under each of its callers' settings, the entry file first. */
  readonly files: readonly WorkflowEquations[];
  private readonly needed: ReadonlySet<Node>;
  private readonly flowsAt = new Map<Step, UnguardedFlow[]>();

  constructor(
    entry: WorkflowEquations,
    flows: readonly UnguardedFlow[],
    private readonly liveness: Liveness,
  ) {
    for (const flow of flows) obtain(this.flowsAt, flow.step, () => []).push(flow);
    const calleesOf = (file: WorkflowEquations): WorkflowEquations[] =>
      this.stepsIn(file.workflow.body)
        .flatMap((step) => file.of(step).calls)
        .flatMap((call) => (call.kind === "module" ? call.module : []));
    this.files = [...reached([entry], calleesOf)];

    const sources = new Map<Node, Node[]>();
    const tested: Node[] = [];
    const note = (equations: Equations, step?: Step): void => {
      for (const { cell, terms } of equations)
        obtain(sources, nodeOf(cell, step), () => []).push(...nodesOf(terms, step));
    };
    for (const file of this.files) {
      note(file.start);
      for (const step of this.stepsIn(file.workflow.body)) {
        const { failure, before, calls, enter, after } = file.of(step);
        note([...failure, ...before, ...enter.flat(), ...after], step);
        for (const call of calls) {
          note(call.kind === "module" ? [...call.passes, ...call.returns, ...call.after] : call.after, step);
          for (const { choice, data = [], guards } of call.kind === "tool" ? this.sinksOf(step, call) : [])
            tested.push(...nodesOf([...choice, ...data, ...guards.flat()], step));
        }
      }
    }
    this.needed = reached(tested, (node) => sources.get(node) ?? []);
  }

  /** The steps that are emitted. */
  stepsIn(block: Block): Step[] {
    return this.liveness
      .stepsThatMatter(block)
      .flatMap((step) => [step, ...blocksOf(step).flatMap((inner) => this.stepsIn(inner))]);
  }

  sinksOf(step: Step, { tool, sinks }: ToolCall): Sink[] {
    const flows = this.flowsAt.get(step) ?? [];
    return sinks.filter(({ flow }) =>
      flows.some((each) => each.flow === flow && each.call.tool.name === tool.name),
    );
  }

  needs(cell: Cell, step?: Step): boolean {
    return this.needed.has(nodeOf(cell, step));
  }
}

function nodeOf(cell: Cell, step: Step | undefined): Node {
  return cell.kind === "file" ? "files" : (cell.kind === "context" && step) || cell;
}

function nodesOf(terms: readonly Term[], step: Step | undefined): Node[] {
  return terms.flatMap((term) => (term.kind === "cell" ? [nodeOf(term.cell, step)] : []));
}
