import { DEFAULTS, isTruthy, type Value } from "../../../runtime/core/index.js";
import { constantOf } from "../../3-ir/constant.js";
import { partsOf, readsIn, unwrapped, type Variable } from "../../3-ir/expression.js";
import type { Block, Step, WhileStep } from "../../3-ir/step.js";
import { hasControl, jumpsOutOf, stepsIn, writtenBy, writtenIn } from "../../3-ir/walk.js";
import { quoteAll } from "../../diagnostics/suggest.js";
import type { Subject } from "./subject.js";

/** A `while` can end by its condition, and before its limit. */
export function checkLoops(subject: Subject): void {
  for (const loop of subject.steps) {
    if (loop.kind !== "while" || canLeave(loop.body)) continue;
    if (partsOf([loop.condition]).some(({ kind }) => kind === "invalid")) continue;
    const tested = [...new Set(readsIn([loop.condition]).map(({ variable }) => variable))];
    const writers = stepsIn(loop.body).filter((step) =>
      writtenBy(step).some((variable) => tested.includes(variable)),
    );
    if (writers.length === 0 && hasTypoInCondition(loop)) continue;
    if (writers.length === 0) reportStuck(subject, loop, tested);
    else if (writers.every((step) => strideOf(step) !== undefined && loop.body.includes(step)))
      checkLimit(subject, loop, writers);
  }
}

/** A misspelling of a variable that the loop sets has its own diagnostic, and explains why the loop seems stuck. */
function hasTypoInCondition({ condition, body }: WhileStep): boolean {
  const written = new Set(writtenIn(body).map(({ name }) => name));
  return partsOf([condition]).some(
    (part) => part.kind === "literal" && part.resembles !== undefined && written.has(part.resembles),
  );
}

function reportStuck({ report }: Subject, { condition, max }: WhileStep, tested: readonly Variable[]): void {
  // `condition: true` with a limit is how to say "repeat this many times".
  if (tested.length === 0 && max) return;
  const names = tested.length === 0 ? "the condition" : quoteAll(tested.map(({ name }) => name));
  report(
    "loop-stuck",
    condition.span,
    `Nothing in this loop changes ${names}, so it either never runs or runs until its limit.`,
    {
      help: "Set a variable of the condition inside the loop, or leave the loop with `break`.",
    },
  );
}

function checkLimit({ flow, report }: Subject, loop: WhileStep, increments: readonly Step[]): void {
  const limit = loop.max ? constantOf(loop.max) : DEFAULTS.maxIterations;
  if (typeof limit !== "number" || limit < 1) return;
  const holdsAfter = (iterations: number): boolean => {
    const valueOf = (variable: Variable): Value | undefined => {
      const start = flow.valueEntering(loop, variable);
      const perIteration = increments
        .filter((step) => writtenBy(step).includes(variable))
        .reduce((sum, step) => sum + (strideOf(step) ?? 0), 0);
      if (perIteration === 0) return start;
      return typeof start === "number" ? start + perIteration * iterations : undefined;
    };
    return isTruthy(constantOf(loop.condition, valueOf) ?? false);
  };
  if (!holdsAfter(0) || !holdsAfter(limit)) return;
  report(
    "loop-cut-short",
    loop.condition.span,
    loop.max
      ? `This loop is stopped after ${limit} iterations by \`max_iterations\`, while its condition still holds.`
      : `This loop fails after ${limit} iterations, the default of \`max_iterations\`, since its condition still holds.`,
    { help: `${loop.max ? "Raise" : "Set"} \`max_iterations\`.` },
  );
}

/** How far a step such as `increment: i` or `{{i}} - 2` moves its variable. */
function strideOf(step: Step): number | undefined {
  if (step.kind !== "assign") return undefined;
  // `{{i}}-1` can also be read as text, but never is when `i` is a number.
  const value =
    step.value.kind === "conditional" && step.value.whenTrue.kind === "text"
      ? step.value.whenFalse
      : step.value;
  if (value.kind !== "apply") return undefined;
  if (value.operation === "increment") return 1;
  const [from, by] = value.operands.map(unwrapped);
  const amount = by && constantOf(by);
  if (from?.kind !== "read" || !writtenBy(step).includes(from.variable) || typeof amount !== "number")
    return undefined;
  return value.operation === "add" ? amount : value.operation === "subtract" ? -amount : undefined;
}

function canLeave(body: Block): boolean {
  return jumpsOutOf(body).some((jump) => hasControl(jump, "return", "break"));
}
