import type { Variable } from "../../3-ir/expression.js";
import type { Block, Step } from "../../3-ir/step.js";
import { ANY, isSameInTypeScript } from "../../3-ir/types.js";
import { savedBy } from "../../3-ir/walk.js";
import { atom, braces, quoted, returning, statement, type Code, type Statement } from "./code.js";
import { conformed, emitAs, isAssignable } from "./expressions.js";
import { camelCase } from "./identifiers.js";
import { isInferred, mayBeCircular, operandsWithin } from "./inference.js";
import { probed } from "./probes.js";
import type { Scope } from "./scope.js";
import { typeText } from "./types.js";

/** Sends a step's value to all that take it: its `save_as`, `prev_output`, the block's output, or a `return`. */
export function deliver(scope: Scope, step: Step, given: Code): Statement[] {
  const { file, declarations } = scope;
  const value = probed(scope, step, file.growing.has(step) ? file.helper("withinLimit", given) : given);
  const { types, liveness } = file.analysis;
  const kept = declarations.keptBy(step);
  const target = savedBy(step);
  const saved = kept.filter((variable) => target?.variables.includes(variable));
  const previous = kept.find((variable) => !saved.includes(variable));

  const consumer = declarations.consumerOf(step);
  if (consumer) {
    const [code, type] = previous
      ? [value, types.output(step)]
      : [asSaved(scope, step, value), types.saved(step)];
    if (consumer.kind === "yield" && scope.yield) return [scope.yield(code, type)];
    const declared = file.workflow.returns?.type ?? ANY;
    return [returning(isAssignable(type, declared) ? code : conformed(file, code, declared, "the result"))];
  }

  const uses: ((code: Code) => Statement)[] = [];
  const { collect } = scope;
  if (collect && liveness.isCollected(step)) uses.push((code) => collect(code, types.output(step)));
  const [variable] = saved;
  if (variable)
    uses.push((code) =>
      target?.computedName
        ? assignByName(scope, step, saved, asSaved(scope, step, code))
        : assign(scope, step, variable, asSaved(scope, step, code)),
    );

  const [only, ...others] = uses;
  if (!previous && !only) return value.promise || value !== given ? [statement(value.doc)] : [];
  if (!previous && only && others.length === 0 && !target?.computedName) return [only(value)];
  // `prev_output` can hold the value for the others if it is declared as exactly that type.
  const isHolder = previous !== undefined && isSameInTypeScript(types.of(previous), types.output(step));
  if (previous && (isHolder || !only))
    return [
      assign(scope, step, previous, value),
      ...uses.map((use) => use(atom(file.identifiers.of(previous)))),
    ];
  const noun = step.kind === "model" ? "reply" : "result";
  const holder = atom(file.identifiers.fresh(variable ? camelCase(`${variable.name} ${noun}`) : noun));
  const annotation =
    mayBeCircular(scope, operandsWithin(scope, step)) || !value.promise
      ? `: ${typeText(file, types.output(step))}`
      : "";
  return [
    statement("const ", holder.doc, annotation, " = ", value.doc),
    ...uses.map((use) => use(holder)),
    ...(previous ? [assign(scope, step, previous, holder)] : []),
  ];
}

/** A reply with no declared type is parsed if it is a literal. */
export function asSaved({ file }: Scope, step: Step, value: Code): Code {
  return step.kind === "model" && !step.output ? file.helper("literalOrText", value) : value;
}

export function assign(scope: Scope, place: Step | Block, variable: Variable, value: Code): Statement {
  const { file, declarations } = scope;
  const name = file.identifiers.of(variable);
  const keyword = declarations.keywordFor(place, variable);
  if (!keyword) return statement(name, " = ", value.doc);
  if (variable.role === "conversation" || variable.role === "prompt")
    return statement(`const ${name} = `, value.doc);
  const annotation = isInferred(scope, place, variable, keyword, value)
    ? ""
    : `: ${typeText(file, file.analysis.types.of(variable))}`;
  return statement(`${keyword} ${name}`, annotation, " = ", value.doc);
}

function assignByName({ file }: Scope, step: Step, variables: readonly Variable[], value: Code): Statement {
  const name = savedBy(step)?.computedName;
  const cases = variables.map((variable) => ({
    doc: [`case ${quoted(variable.name)}: ${file.identifiers.of(variable)} = `, value.doc, "; break;"],
  }));
  return { doc: ["switch (", name ? emitAs(file, "text", name).doc : "", ") ", braces(cases)] };
}
