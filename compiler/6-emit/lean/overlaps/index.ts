import { READ_ONLY_TOOLS } from "../../../../runtime/tools/signatures.js";
import type { Span } from "../../../1-parse/source.js";
import { readsIn } from "../../../3-ir/expression.js";
import type { Block, EachStep, Step } from "../../../3-ir/step.js";
import { describe } from "../../../3-ir/steps/index.js";
import {
  blocksOf,
  canSuspend,
  failuresOf,
  hasControl,
  jumpsOutOf,
  modulesOf,
  operandsOf,
  savedBy,
  stepsIn,
  writtenBy,
} from "../../../3-ir/walk.js";
import type { Workflow } from "../../../3-ir/workflow.js";
import { toolsOf } from "../../../4-analyze/analyses/needs.js";
import {
  NO_VARIABLES,
  setOf,
  union,
  without,
  type VariableSet,
} from "../../../4-analyze/analyses/variable-set.js";
import type { Analysis } from "../../../4-analyze/index.js";
import { reached } from "../../../support/graphs.js";
import { joinedBody, Matching, type Arrangement } from "./matching.js";
import { emitSchedule, mapStretches, type Task } from "./schedule.js";

// Reads off the two programs what the optimizer did, for Lean to check. It shares only liveness and the tables
// of effects with the optimizer, so that a mistake in scheduling is not made twice.

/** A block or a loop that does not run as it is written. */
export interface Overlap {
  readonly workflow: Workflow;
  readonly span: Span;
  readonly subject: "the steps of this block" | "the outputs of this block" | "two iterations of this loop";
  /** How many steps are written. */
  readonly length: number;
  readonly schedule: string;
}

const EVERY_VARIABLE = ~NO_VARIABLES;

export function overlapsOf(written: Analysis, overlapped: Analysis): Overlap[] {
  return written === overlapped ? [] : new Comparison(written, overlapped).overlaps;
}

class Comparison {
  readonly overlaps: Overlap[] = [];
  private readonly inFile: Omit<Overlap, "workflow">[] = [];
  /** The steps that can call a tool which is not read-only. */
  private readonly acting: ReadonlySet<Step>;

  constructor(
    private readonly written: Analysis,
    private readonly overlapped: Analysis,
  ) {
    const acting = overlapped.configuredSteps.filter(
      (each) => !toolsOf(each)?.every((name) => READ_ONLY_TOOLS.has(name)),
    );
    this.acting = new Set(acting.map(({ step }) => step));
    const { workflows } = written.program;
    const caught = workflows
      .flatMap(({ body }) => stepsIn(body))
      .flatMap((step) => [
        ...(canSuspend(step) && step.retry ? [step] : []),
        ...blocksOf(step)
          .filter((block) => catchesIn(step, block))
          .flat(),
      ]);
    const caughtModules = modulesReachedBy(caught);
    for (const [index, workflow] of workflows.entries()) {
      this.compare(
        workflow.span,
        workflow.body,
        overlapped.program.workflows[index]?.body ?? [],
        caughtModules.has(workflow),
      );
      this.overlaps.push(...this.inFile.splice(0).map((overlap) => ({ ...overlap, workflow })));
    }
  }

  /** If a failure `isCaught`, the run goes on after it, so it is an exit like any other. */
  private compare(around: Span, whole: Block, overlapped: Block, isCaught: boolean): void {
    const block = this.written.liveness.stepsThatMatter(whole);
    const matching = new Matching(whole, overlapped);
    const span = block[0]?.span ?? around;
    this.compareSteps(span, block, matching, isCaught);
    this.compareOutputs(span, block, matching);
    for (const step of block) {
      const [first, second] = matching.parts.get(step) ?? [];
      if (!first) continue;
      const late = second?.kind === "each" ? second : undefined;
      const blocks = first.kind === "each" && late ? [joinedBody(first, late).body] : blocksOf(first);
      for (const [index, inner] of blocksOf(step).entries())
        this.compare(step.span, inner, blocks[index] ?? [], isCaught || catchesIn(step, inner));
      if (step.kind === "each" && first.kind === "each" && (late || first.concurrency !== step.concurrency))
        this.compareIterations(step, first, late, isCaught);
    }
  }

  private compareSteps(span: Span, block: Block, matching: Matching, isCaught: boolean): void {
    const { parts, owners, holders } = matching;
    // A step that was lost keeps its position, and one that was added gets the position after the last.
    const expected = block.flatMap((step) => parts.get(step) ?? [step]);
    const positions = new Map(expected.map((step, index) => [step, index]));
    const positionOf = (step: Step): number => positions.get(step) ?? expected.length;
    const tasks = mapStretches(matching.arrangement, isStep, (stretch) => {
      const runs: Step[][] = [];
      let next: number | undefined;
      for (const step of stretch) {
        if (holders.has(step) || (owners.has(step) && !positions.has(step))) continue;
        // A step that drops a result stands alone, or another's write of that variable would hide it.
        const isWhole = keepsResults(this.footprintOf([step], matching));
        if (isWhole && positionOf(step) === next) runs.at(-1)?.push(step);
        else runs.push([step]);
        next = isWhole ? positionOf(step) + 1 : undefined;
      }
      return runs.map((run) => ({
        steps: run.map(positionOf),
        ...this.footprintOf(run, matching),
        isOrdered: isCaught || this.acts(run) || jumpsOutOf(run).length > 0,
      }));
    });
    this.add(span, "the steps of this block", expected.length, tasks);
  }

  /** What is read later comes from the written program, and what is set from the overlapped one. */
  private footprintOf(
    run: Block,
    { parts, owners, holders }: Matching,
  ): Pick<Task, "reads" | "results" | "writes"> {
    const { liveness } = this.written;
    const partsOf = (step: Step): Block => parts.get(owners.get(step) ?? step) ?? [];
    const liveAt = (step: Step | undefined, end: 0 | -1): VariableSet => {
      const owner = step && owners.get(step);
      if (!owner || partsOf(step).at(end) !== step) return EVERY_VARIABLE;
      return end === 0 ? liveness.liveBefore(owner) : liveness.liveAfter(owner);
    };
    const results = run.map((step) => {
      const owner = owners.get(step);
      if (!owner || partsOf(step).at(-1) !== step) return writesOf([step]);
      const read = stepsIn([owner]).flatMap((inner) =>
        writtenBy(inner).filter((each) => liveness.isLiveAfter(inner, each)),
      );
      const setEarlier = writesOf(partsOf(step).slice(0, -1)) & ~writesOf([step]);
      return setOf(read) & liveness.liveAfter(owner) & ~setEarlier;
    });
    const passingOn = [...holders].flatMap(([step, holder]) => (run.includes(holder) ? [step] : []));
    const reads = setOf(this.overlapped.liveness.readsOf(stepsIn(run)).map(({ variable }) => variable));
    return {
      reads: reads & liveAt(run[0], 0),
      results: union(results) & liveAt(run.at(-1), -1),
      writes: writesOf([...run, ...passingOn]),
    };
  }

  /** Where the steps' outputs make up their block's, they keep their order. */
  private compareOutputs(span: Span, block: Block, { arrangement, parts, owners, holders }: Matching): void {
    const collected = block.filter((step) => this.written.liveness.isCollected(step));
    if (collected.length === 0) return;
    const positionOf = (step: Step): number[] => {
      const source = step.kind === "output" ? (holders.get(step) ?? step) : step;
      const owner = owners.get(source);
      const isOutput = owner && parts.get(owner)?.at(-1) === source && step.previous?.role !== "held";
      return isOutput && collected.includes(owner) ? [collected.indexOf(owner)] : [];
    };
    const tasks = mapStretches(arrangement, isStep, (stretch): Task[] => {
      const steps = stretch.flatMap(positionOf);
      return steps.length === 0 ? [] : [{ steps, reads: 0n, results: 0n, writes: 0n, isOrdered: true }];
    });
    const outputs = tasks.filter(hasSteps);
    const isInOrder = outputs.every((part) => "steps" in part);
    const [first] = outputs;
    const joined =
      isInOrder && first && "steps" in first
        ? [{ ...first, steps: outputs.flatMap((part) => part.steps) }]
        : outputs;
    this.add(span, "the outputs of this block", collected.length, joined);
  }

  /** Every iteration has the same footprint, so two stand for any two. `late` runs in order, after all of `early`. */
  private compareIterations(
    loop: EachStep,
    early: EachStep,
    late: EachStep | undefined,
    isCaught: boolean,
  ): void {
    const taskOf = ({ body, variable }: EachStep, kept: VariableSet, position: number): Task => {
      const writes = writesOf(body) | setOf([variable]);
      const reads = without(this.overlapped.liveness.readFirstBy(body), variable);
      const leaves = jumpsOutOf(body).some((jump) => hasControl(jump, "break", "return"));
      return {
        steps: [position],
        reads,
        results: writes & kept,
        writes,
        isOrdered: isCaught || leaves || this.acts(body),
      };
    };
    const own = [loop.previous, savedBy(loop)?.variables[0], failuresOf(loop)];
    const kept = without(
      this.written.liveness.liveAfter(loop),
      ...own,
      ...(late ? joinedBody(early, late).passed : []),
    );
    const together = { branches: [0, late ? 2 : 1].map((position) => [taskOf(early, kept, position)]) };
    const afterwards = late ? [1, 3].map((position) => taskOf(late, NO_VARIABLES, position)) : [];
    const isLateTogether = late?.concurrency !== undefined;
    this.add(loop.span, "two iterations of this loop", late ? 4 : 2, [
      together,
      ...(isLateTogether ? [{ branches: afterwards.map((task) => [task]) }] : afterwards),
    ]);
  }

  private add(span: Span, subject: Overlap["subject"], length: number, tasks: Arrangement<Task>): void {
    const [only = { steps: [], results: 0n, writes: 0n }, ...others] = tasks;
    const isAsWritten =
      others.length === 0 &&
      "steps" in only &&
      only.steps.length === length &&
      only.steps.every((position, index) => position === index) &&
      keepsResults(only);
    if (!isAsWritten) this.inFile.push({ span, subject, length, schedule: emitSchedule(tasks) });
  }

  private acts(block: Block): boolean {
    return [block, ...[...modulesReachedBy(block)].map(({ body }) => body)].some((steps) =>
      stepsIn(steps).some((step) => describe(step).effect === "ordered" || this.acting.has(step)),
    );
  }
}

function keepsResults({ results, writes }: Pick<Task, "results" | "writes">): boolean {
  return (results & ~writes) === NO_VARIABLES;
}

function isStep(part: object): part is Step {
  return "kind" in part;
}

function hasSteps(part: Arrangement<Task>[number]): boolean {
  return "steps" in part || part.branches.some((branch) => branch.some(hasSteps));
}

function catchesIn(step: Step, block: Block): boolean {
  return hasControl(step, "catch") ? block === step.body : failuresOf(step) !== undefined;
}

function modulesReachedBy(block: Block): Set<Workflow> {
  const calledBy = (steps: Block): Workflow[] =>
    stepsIn(steps)
      .flatMap(modulesOf)
      .map(({ module }) => module);
  return reached(calledBy(block), ({ body }) => calledBy(body));
}

/** A step that sends a conversation also extends it. */
function writesOf(block: Block): VariableSet {
  const steps = stepsIn(block);
  const sent = readsIn(steps.filter(canSuspend).flatMap(operandsOf)).map(({ variable }) => variable);
  return setOf([
    ...steps.flatMap(writtenBy).filter(({ role }) => role !== "discarded"),
    ...sent.filter(({ role }) => role === "conversation"),
  ]);
}
