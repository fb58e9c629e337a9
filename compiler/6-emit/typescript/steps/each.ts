import { constantOf } from "../../../3-ir/constant.js";
import type { EachStep, Step } from "../../../3-ir/step.js";
import { isSameInTypeScript, itemType } from "../../../3-ir/types.js";
import { alwaysLeaves, canSuspend, hasControl, stepsIn } from "../../../3-ir/walk.js";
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
  string,
  templateLiteral,
  type Code,
  type Statement,
} from "../code.js";
import { emitAs, emitOptional, inText, typeOf } from "../expressions.js";
import { mayBeCircular } from "../inference.js";
import { outputList, withOutputs } from "../outputs.js";
import { assign, deliver } from "../results.js";
import type { Scope, Sink } from "../scope.js";
import { emitBlock, markOf } from "../statements.js";
import { itemText } from "../types.js";
import { enter, forOf } from "./loop.js";

export function emitEach(scope: Scope, step: EachStep): Statement[] {
  const { file } = scope;
  const before: Statement[] = [];
  let items = emitAs(file, "iterable", step.source);
  if (mayBeCircular(scope, [step.source])) {
    const name = file.identifiers.fresh("items");
    before.push(
      statement(
        `const ${name}: readonly ${itemText(file, itemType(typeOf(file, step.source)))}[] = `,
        items.doc,
      ),
    );
    items = atom(name);
  }
  return [
    ...before,
    ...(step.concurrency ? emitConcurrent(scope, step, items) : emitSequential(scope, step, items)),
  ];
}

function emitSequential(scope: Scope, step: EachStep, items: Code): Statement[] {
  const { file } = scope;
  const loop = (collect: Sink | undefined, yields?: Sink): Statement =>
    forOf(scope, step.variable, (inner) => {
      const { item, body } = emitIteration({ ...inner, yield: yields }, step, collect);
      const usesPosition = collect || file.probes || stepsIn(step.body).some(needsPosition);
      if (!usesPosition && item !== undefined) return [item, items, body];
      return [
        ["[", inner.run.doc, item === undefined ? "" : `, ${item}`, "]"],
        method(scope.run, "each", string(step.id), items),
        body,
      ];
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
  const outputs = !step.target && file.analysis.liveness.isOutputUsed(step) ? outputList(scope) : undefined;
  const skip = outputs ? returning(outputs.name) : statement(step.target ? "return undefined" : "return");
  const inner: Scope = { ...enter(scope, step.variable), break: undefined, continue: skip, yield: returning };
  const { item, body } = emitIteration(inner, step, outputs?.push);
  const statements = outputs
    ? [outputs.declaration, ...body, ...(step.body.some(alwaysLeaves) ? [] : [skip])]
    : body;
  const parameters = [print(inner.run.doc), ...(item === undefined ? [] : [item])];
  const isDefaultWidth = step.concurrency && constantOf(step.concurrency) === Infinity;
  const settings = options([
    ["concurrency", isDefaultWidth ? undefined : emitOptional(file, "number", step.concurrency)],
  ]);
  const results = awaited(
    method(
      scope.run,
      "map",
      string(step.id),
      items,
      closure(parameters, statements, markOf(scope, step)),
      settings,
    ),
  );
  return deliver(scope, step, outputs ? file.helper("joinOutputs", method(results, "flat")) : results);
}

/** One iteration's statements, and the name under which they take the item, if they do. */
function emitIteration(
  scope: Scope,
  step: EachStep,
  collect: Sink | undefined,
): { item?: string; body: Statement[] } {
  const { file, declarations } = scope;
  const { liveness, types } = file.analysis;
  const type = itemType(typeOf(file, step.source));
  const keyword = declarations.keywordFor(step.body, step.variable);
  const isNeeded = liveness.isLiveAtStart(step.body, step.variable) || keyword === "let";
  if (!isNeeded && !collect) return { body: emitBlock({ ...scope, collect }, step.body) };

  // The item keeps the author's name unless that variable outlives the iteration, changes, or has a wider type.
  const isItself = keyword === "const" && isSameInTypeScript(types.of(step.variable), type);
  const item = isItself
    ? file.identifiers.of(step.variable)
    : file.identifiers.claim("item", `item ${scope.loops.length}`);
  const labelled: Sink | undefined =
    collect &&
    ((output, outputType) => {
      const label = [
        "Iteration ",
        member(scope.run, "number"),
        ` (${step.variable.name}=`,
        inText(file, atom(item), type, step),
        "): ",
      ];
      return collect(templateLiteral([...label, inText(file, output, outputType, step)]), outputType);
    });
  const start = isItself || !isNeeded ? [] : [assign(scope, step.body, step.variable, atom(item))];
  return { item, body: [...start, ...emitBlock({ ...scope, collect: labelled }, step.body)] };
}

function needsPosition(step: Step): boolean {
  return canSuspend(step) || hasControl(step, "loop", "fork", "catch");
}
