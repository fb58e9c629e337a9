import type { Block, ParallelStep } from "../../../3-ir/step.js";
import { ANY } from "../../../3-ir/types.js";
import {
  awaited,
  closure,
  method,
  options,
  returning,
  statement,
  string,
  type Code,
  type Statement,
} from "../code.js";
import type { SimpleStep } from "../declarations.js";
import { emitOptional } from "../expressions.js";
import { mayBeCircular, operandsWithin } from "../inference.js";
import { beginStep, savingTogether } from "../labels.js";
import { concurrentBody, joinedOutputs } from "../outputs.js";
import { probe, probed } from "../probes.js";
import { asSaved, deliver } from "../results.js";
import type { Scope } from "../scope.js";
import { emitBlock, markOf } from "../statements.js";
import { typeText } from "../types.js";
import { emitCall } from "./call.js";
import { emitModelStep } from "./model.js";
import { emitToolStep } from "./tool.js";

export function emitParallel(scope: Scope, step: ParallelStep): Statement[] {
  const { file, declarations } = scope;
  if (step.branches.length === 0) return deliver(scope, step, string(""));
  const isOutputUsed = file.analysis.liveness.isOutputUsed(step);
  const together = (branches: readonly Code[]): Code => {
    const settings = options({ concurrency: emitOptional(file, "number", step.concurrency) });
    return method(scope.run, "together", settings, ...branches);
  };

  const simple = declarations.simpleBranchesOf(step);
  if (!simple) {
    const results = awaited(
      together(step.branches.map((branch) => emitConcurrentBranch(scope, branch, isOutputUsed))),
    );
    return deliver(scope, step, isOutputUsed ? joinedOutputs(scope, step, method(results, "flat")) : results);
  }
  const branches = simple.map((inner) => emitSimpleBranch(scope, inner));
  const results = awaited(savingTogether(scope, simple, together(branches)));
  const kept = simple.map((inner) => declarations.keptBy(inner)[0]);
  const wanted = kept.slice(0, kept.findLastIndex((variable) => variable) + 1);
  if (wanted.length === 0)
    return deliver(scope, step, isOutputUsed ? joinedOutputs(scope, step, results) : results);

  const pattern = `[${wanted.map((variable) => (variable ? file.identifiers.of(variable) : "")).join(", ")}]`;
  const keywords = wanted.map((variable) => variable && declarations.keywordFor(step, variable));
  if (keywords.every((keyword) => keyword === undefined)) return [statement(pattern, " = ", results.doc)];
  const keyword = keywords.includes("let") ? "let" : "const";
  const types = (): string =>
    kept.map((variable) => typeText(file, variable ? file.analysis.types.of(variable) : ANY)).join(", ");
  const isAnnotated = keyword === "let" || mayBeCircular(scope, operandsWithin(scope, step));
  return [statement(`${keyword} ${pattern}`, isAnnotated ? `: [${types()}]` : "", " = ", results.doc)];
}

function emitSimpleBranch(scope: Scope, step: SimpleStep): Code {
  const value = probed(scope, step, emitValue(scope, step));
  const isSaved = scope.declarations
    .keptBy(step)
    .some((variable) => step.target?.variables.includes(variable));
  const body = [
    ...probe(scope, step),
    ...beginStep(scope, step),
    returning(isSaved ? asSaved(scope, step, value) : value),
  ];
  return closure([], body, markOf(scope, step));
}

function emitValue(scope: Scope, step: SimpleStep): Code {
  if (step.kind === "model") return emitModelStep(scope, step);
  return step.kind === "tool" ? emitToolStep(scope, step) : emitCall(scope, step);
}

function emitConcurrentBranch(scope: Scope, branch: Block, isOutputUsed: boolean): Code {
  const body = concurrentBody(scope, branch, isOutputUsed, (collect) =>
    emitBlock({ ...scope, collect }, branch),
  );
  return closure([], body);
}
