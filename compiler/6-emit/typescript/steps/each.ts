import { constantOf } from "../../../3-ir/constant.js";
import type { EachStep, Step } from "../../../3-ir/step.js";
import { isSameInTypeScript, itemType, type Type } from "../../../3-ir/types.js";
import { canSuspend, hasControl, stepsIn } from "../../../3-ir/walk.js";
import {
  atom,
  awaited,
  closure,
  member,
  method,
  options,
  print,
  returning,
  statement,
  templateLiteral,
  type Code,
  type Statement,
} from "../code.js";
import { emitAs, emitOptional, inText } from "../expressions.js";
import { mayBeCircular } from "../inference.js";
import { concurrentBody, withOutputs } from "../outputs.js";
import { assign, deliver } from "../results.js";
import type { Scope, Sink } from "../scope.js";
import { emitBlock, markOf } from "../statements.js";
import { itemText } from "../types.js";
import { guarded, withBatch } from "./batch.js";
import { enter, forOf } from "./loop.js";

export function emitEach(scope: Scope, step: EachStep): Statement[] {
  const { file } = scope;
  const items = emitAs(file, "iterable", step.source);
  if (!mayBeCircular(scope, [step.source])) return emitLoop(scope, step, items);
  const name = file.identifiers.fresh("items");
  const type = itemText(file, itemType(file.typing.of(step.source)));
  return [statement(`const ${name}: readonly ${type}[] = `, items.doc), ...emitLoop(scope, step, atom(name))];
}

function emitLoop(scope: Scope, step: EachStep, items: Code): Statement[] {
  const emitIterations = step.concurrency ? emitConcurrent : emitSequential;
  if (!step.failures) return emitIterations(scope, step, items);
  return withBatch(scope, step, items, (batch) => emitIterations(scope, step, batch));
}

/** Here and in `emitConcurrent`, the `items` of a loop with `failures` are its `Batch`. */
function emitSequential(scope: Scope, step: EachStep, items: Code): Statement[] {
  const { file } = scope;
  const loop = (collect: Sink | undefined, yields?: Sink): Statement =>
    forOf(scope, step.variable, (inner) => {
      const { item, body } = emitIteration({ ...inner, yield: yields }, step, collect);
      const usesPosition = step.failures || collect || file.probes || stepsIn(step.body).some(needsPosition);
      if (!usesPosition && item !== undefined) return [item, items, body];
      const binding = ["[", inner.run.doc, item === undefined ? "" : `, ${item}`, "]"];
      if (step.failures) return [binding, method(items, "each"), [guarded(inner, items, body)]];
      return [binding, method(scope.run, "each", step.id, items), body];
    });
  if (!step.target) return withOutputs(scope, step, loop);
  const results = atom(file.identifiers.fresh("collected"));
  const type = itemText(file, itemType(file.analysis.types.output(step)));
  return [
    statement("const ", results.doc, `: ${type}[] = []`),
    loop(undefined, (value) => statement(method(results, "push", value).doc)),
    ...deliver(scope, step, results),
  ];
}

function emitConcurrent(scope: Scope, step: EachStep, items: Code): Statement[] {
  const { file } = scope;
  const isOutputUsed = !step.target && file.analysis.liveness.isOutputUsed(step);
  const parameters: string[] = [];
  const skip = statement(step.target ? "return undefined" : "return");
  const statements = concurrentBody(scope, step.body, isOutputUsed, (collect, leave = skip) => {
    const inner: Scope = {
      ...enter(scope, step.variable),
      break: undefined,
      continue: leave,
      yield: returning,
    };
    const { item, body } = emitIteration(inner, step, collect);
    parameters.push(print(inner.run.doc), ...(item === undefined ? [] : [item]));
    return body;
  });
  const isUnlimited = step.concurrency && constantOf(step.concurrency) === Infinity;
  const concurrency = isUnlimited ? undefined : emitOptional(file, "number", step.concurrency);
  const iteration = closure(parameters, statements, markOf(scope, step));
  const rest = [iteration, options({ concurrency, batch: step.isBatched })];
  const results = awaited(
    step.failures ? method(items, "map", ...rest) : method(scope.run, "map", step.id, items, ...rest),
  );
  return deliver(scope, step, isOutputUsed ? file.helper("joinOutputs", method(results, "flat")) : results);
}

/** One iteration's statements, and the name under which they take the item, if they do. */
function emitIteration(
  scope: Scope,
  step: EachStep,
  collect: Sink | undefined,
): { item?: string; body: Statement[] } {
  const { file, declarations } = scope;
  const { liveness, types } = file.analysis;
  const type = itemType(file.typing.of(step.source));
  const keyword = declarations.keywordFor(step.body, step.variable);
  const isNeeded = liveness.isLiveAtStart(step.body, step.variable) || keyword === "let";
  if (!isNeeded && !collect) return { body: emitBlock({ ...scope, collect }, step.body) };

  // The item keeps the author's name unless that variable outlives the iteration, changes, or has a wider type.
  const isItself = keyword === "const" && isSameInTypeScript(types.of(step.variable), type);
  const item = isItself
    ? file.identifiers.of(step.variable)
    : file.identifiers.claim("item", `item ${scope.loops.length}`);
  const labelled = (output: Code, outputType: Type): Code => {
    const [shown, text] = [inText(file, atom(item), type, step), inText(file, output, outputType, step)];
    const number = member(scope.run, "number");
    return templateLiteral(["Iteration ", number, ` (${step.variable.name}=`, shown, "): ", text]);
  };
  const sink: Sink | undefined = collect && ((output, of) => collect(labelled(output, of), of));
  const start = isItself || !isNeeded ? [] : [assign(scope, step.body, step.variable, atom(item))];
  return { item, body: [...start, ...emitBlock({ ...scope, collect: sink }, step.body)] };
}

function needsPosition(step: Step): boolean {
  return canSuspend(step) || step.kind === "now" || hasControl(step, "loop", "fork", "catch");
}
