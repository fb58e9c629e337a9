import type { Span } from "../../1-parse/source.js";
import { read, readsIn, type Variable } from "../../3-ir/expression.js";
import { targetOf, type Block, type NowStep, type Step } from "../../3-ir/step.js";
import { isLoop, operandsOf, stepsIn, withBlocks } from "../../3-ir/walk.js";
import type { Context } from "./context.js";

/** Lowers one written step. If it calls `now()` or `today()`, the clock is read before it, and before each later test of a `while`. */
export function withClock(context: Context, id: string, lower: (context: Context) => Step[]): Step[] {
  let variable: Variable | undefined;
  const now = (span: Span): ReturnType<typeof read> =>
    read((variable ??= context.names.fresh("now", "builtin")), span);
  const steps = lower({ ...context, now });
  if (!variable) return steps;
  const readIn = (block: Block): Span | undefined =>
    readsIn(block.flatMap(operandsOf)).find((each) => each.variable === variable)?.span;
  // Lowering also tries out readings that it does not keep.
  const span = readIn(stepsIn(steps));
  if (!span) return steps;
  const target = targetOf(variable, span);
  const reading = (at: string): NowStep => ({ kind: "now", id: at, span, isImplicit: true, target });
  const beforeContinues = (block: Block): Block =>
    block.flatMap((step) => {
      if (step.kind === "continue") return [reading(step.id), step];
      return isLoop(step) ? step : withBlocks(step, beforeContinues);
    });
  return [
    reading(id),
    ...steps.map((step) =>
      step.kind === "while" && readIn([step])
        ? { ...step, body: [...beforeContinues(step.body), reading("")] }
        : step,
    ),
  ];
}
