import { obtain } from "../../../../runtime/core/index.js";
import { readsIn, type Expression, type Variable } from "../../../3-ir/expression.js";
import type { Block, EachStep, Step } from "../../../3-ir/step.js";
import { savedBy } from "../../../3-ir/walk.js";

/** Steps in order, where a list of these runs at the same time. */
export type Arrangement<T> = readonly (T | { readonly branches: readonly Arrangement<T>[] })[];

/** Finds the written step that each step of an overlapped block came from. It uses nothing that the optimizer recorded. */
export class Matching {
  /** One step, or two where the second takes the first's result: a call and its naming, or the two loops of a loop. */
  readonly parts = new Map<Step, Step[]>();
  /** The written step of each part. */
  readonly owners = new Map<Step, Step>();
  /** The step whose output is held, for each step that passes that output on. */
  readonly holders = new Map<Step, Step>();
  readonly arrangement: Arrangement<Step>;
  private readonly bySpan = new Map<Step["span"], Step[]>();
  private readonly held = new Map<Variable, Step>();

  constructor(written: Block, overlapped: Block) {
    for (const step of written) obtain(this.bySpan, step.span, () => []).push(step);
    this.arrangement = this.arrange(overlapped);
  }

  private arrange(block: Block): Arrangement<Step> {
    return block.map((step) => {
      const candidates = this.bySpan.get(step.span) ?? [];
      const owner =
        candidates.find((each) => this.isSecondPart(step, each)) ??
        candidates.find((each) => !this.parts.has(each) && isCopyOf(step, each));
      if (owner) {
        obtain(this.parts, owner, () => []).push(step);
        this.owners.set(step, owner);
        if (step.previous?.role === "held") this.held.set(step.previous, step);
      } else if (step.kind === "parallel" && step.isImplicit)
        return { branches: step.branches.map((branch) => this.arrange(branch)) };
      else if (step.isImplicit) {
        const taken = variableTakenBy(step);
        const holder = taken && this.held.get(taken);
        if (holder) this.holders.set(step, holder);
      }
      return step;
    });
  }

  private isSecondPart(step: Step, written: Step): boolean {
    const [first, second] = this.parts.get(written) ?? [];
    const taken = variableTakenBy(step);
    if (!first || second || !taken || savedBy(written)?.variables.includes(taken)) return false;
    return savedBy(first)?.variables[0] === taken && taken.role === "builtin";
  }
}

function isCopyOf(step: Step, written: Step): boolean {
  return step.kind === written.kind && step.id === written.id && subjectOf(step) === subjectOf(written);
}

function subjectOf(step: Step): Expression | undefined {
  return "value" in step
    ? step.value
    : "condition" in step
      ? step.condition
      : step.kind === "each"
        ? step.source
        : undefined;
}

function variableTakenBy(step: Step): Variable | undefined {
  const subject = subjectOf(step);
  return subject?.kind === "read" ? subject.variable : undefined;
}

/** The body of a loop that was split in two, without the steps that carry variables across, and those variables. */
export function joinedBody(first: EachStep, second: EachStep): { body: Block; passed: Variable[] } {
  const last = first.body.at(-1);
  const packed = last?.kind === "yield" ? readsIn([last.value]).map(({ variable }) => variable) : [];
  const passed: Variable[] = [];
  for (const step of second.body) {
    if (step.kind !== "assign" || readsIn([step.value])[0]?.variable !== second.variable) break;
    passed.push(...step.target.variables);
  }
  return {
    body: [
      ...(last?.kind === "yield" ? first.body.slice(0, -1) : first.body),
      ...second.body.slice(passed.length),
    ],
    passed: passed.filter((variable) => packed.includes(variable)),
  };
}
