import type { Block, ParallelStep } from "../../../3-ir/step.js";
import { ANY } from "../../../3-ir/types.js";
import { alwaysLeaves } from "../../../3-ir/walk.js";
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
import { joinedOutputs, outputList } from "../outputs.js";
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
  const together = (branches: readonly Code[]): Code =>
    awaited(
      method(
        scope.run,
        "together",
        options([["concurrency", emitOptional(file, "number", step.concurrency)]]),
        ...branches,
      ),
    );

  const simple = declarations.simpleBranchesOf(step);
  if (!simple) {
    const results = together(
      step.branches.map((branch) => emitConcurrentBranch(scope, branch, isOutputUsed)),
    );
    return deliver(scope, step, isOutputUsed ? joinedOutputs(scope, step, method(results, "flat")) : results);
  }
  const results = together(simple.map((inner) => emitSimpleBranch(scope, inner)));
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
  return [
    statement(
      `${keyword} ${pattern}`,
      keyword === "let" || mayBeCircular(scope, operandsWithin(scope, step)) ? `: [${types()}]` : "",
      " = ",
      results.doc,
    ),
  ];
}

function emitSimpleBranch(scope: Scope, step: SimpleStep): Code {
  const value = probed(scope, step, emitValue(scope, step));
  return closure(
    [],
    [
      ...probe(scope, step),
      returning(
        scope.declarations.keptBy(step).some((variable) => step.target?.variables.includes(variable))
          ? asSaved(scope, step, value)
          : value,
      ),
    ],
    markOf(scope, step),
  );
}

function emitValue(scope: Scope, step: SimpleStep): Code {
  if (step.kind === "model") return emitModelStep(scope, step);
  return step.kind === "tool" ? emitToolStep(scope, step) : emitCall(scope, step);
}

function emitConcurrentBranch(scope: Scope, branch: Block, isOutputUsed: boolean): Code {
  const outputs = isOutputUsed ? outputList(scope) : undefined;
  const body = emitBlock({ ...scope, collect: outputs?.push }, branch);
  if (!outputs) return closure([], body);
  return closure(
    [],
    [outputs.declaration, ...body, ...(branch.some(alwaysLeaves) ? [] : [returning(outputs.name)])],
  );
}
