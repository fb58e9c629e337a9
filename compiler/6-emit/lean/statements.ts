import { show } from "../../../runtime/core/index.js";
import { lineOf } from "../../1-parse/source.js";
import { constantOf } from "../../3-ir/constant.js";
import { keywordOf } from "../../3-ir/label.js";
import { isVerbatim } from "../../3-ir/origins.js";
import type { Block, ContractStep, ParallelStep, Step, SwitchStep } from "../../3-ir/step.js";
import { STRING } from "../../3-ir/types.js";
import { blocksOf, isFilePrecondition } from "../../3-ir/walk.js";
import { privateVariables } from "../../4-analyze/analyses/writes.js";
import {
  ANYTHING,
  contractComments,
  emitEffect,
  emitOutput,
  emitSaving,
  emitSet,
  outputOf,
} from "./effects.js";
import { emitCondition, emitExpression, emitValue, factsOf, factsOfLongText } from "./expressions.js";
import { readsOf, withCopies, type Scope } from "./file.js";
import { emitEach, emitWhile } from "./loops.js";
import { applied, comment, quoted, site, stacked } from "./text.js";

export function emitBlock(scope: Scope, block: Block): string {
  return scope.file.block(emitSteps(scope, block));
}

export function emitSteps(scope: Scope, block: Block): string[] {
  return scope.file.around.analysis.liveness.stepsThatMatter(block).flatMap((step) => {
    const hasJoinedOutput = blocksOf(step).length > 0 && !(step.kind === "each" && step.target);
    const [first, ...others] = [
      ...emitStep(scope, step),
      ...(hasJoinedOutput || step.kind === "parallel"
        ? emitOutput(scope, step, { ...ANYTHING, facts: factsOf(STRING) })
        : []),
    ];
    return first === undefined ? [] : [[...commentsOn(step), first].join("\n"), ...others];
  });
}

function commentsOn(step: Step): string[] {
  if (step.isImplicit) return [];
  const name = "name" in step && step.name ? constantOf(step.name) : undefined;
  const detail = step.kind === "contract" ? step.text : show(name ?? "");
  return [
    comment(`line ${lineOf(step.span)}: ${keywordOf(step)} ${detail}`),
    ...(step.kind === "model" ? contractComments(step) : []),
  ];
}

function emitStep(scope: Scope, step: Step): string[] {
  const reads = scope.file.around.analysis.liveness.operandsOf(step);
  switch (step.kind) {
    case "model":
    case "tool":
    case "call":
    case "input":
      return emitEffect(scope, step);
    case "assign":
    case "output":
    case "yield": {
      const action = applied(".compute", emitExpression(scope, step.value));
      return emitSaving(
        scope,
        step,
        { action, reads, facts: factsOfLongText(constantOf(step.value)) },
        outputOf(scope, step),
      );
    }
    case "contract":
      return [emitContract(scope, step)];
    case "if":
      return [
        stacked(
          applied(".branch", site(step.span), readsOf(scope, reads), emitCondition(scope, step.condition)),
          ...emitWays(scope, step),
        ),
      ];
    case "switch":
      return emitSwitch(scope, step);
    case "while":
      return emitWhile(scope, step);
    case "each":
      return emitEach(scope, step);
    case "parallel":
      return [
        ...(reads.length > 0 ? [emitSet(scope, step, { ...ANYTHING, reads }, [])] : []),
        emitParallel(scope, step),
      ];
    case "try": {
      const body = emitBlock(scope, step.body);
      const caught = emitSet(scope, step, { ...ANYTHING, facts: factsOf(STRING) }, [step.error]);
      return [stacked(".attempt", body, scope.file.block([caught, ...emitSteps(scope, step.handler)]))];
    }
    case "return":
    case "fail":
      return [applied(".leave", site(step.span), readsOf(scope, reads), `.${step.kind}`)];
    case "break":
    case "continue":
      return [`.exit .${step.kind}`];
  }
}

/** A file's own `requires` is its callers' to show, or is checked on the inputs. Inside the file it is known. */
function emitContract(scope: Scope, step: ContractStep): string {
  const [at, reads, condition] = [
    site(step.span),
    readsOf(scope, [step.condition, ...(step.message ? [step.message] : [])]),
    emitCondition(scope, step.condition),
  ];
  const isKnown = step.role === "ensures" || isFilePrecondition(step);
  return isKnown
    ? applied(".ensures", at, reads, condition)
    : applied(".requires", at, reads, quoted(`\`${step.text}\``), condition);
}

function emitWays(scope: Scope, step: Step): string[] {
  const ruledOut = scope.decisions.get(step)?.ruledOut;
  return blocksOf(step).map((block, index) => (ruledOut?.[index] ? ".impossible" : emitBlock(scope, block)));
}

function emitSwitch(scope: Scope, step: SwitchStep): string[] {
  const subject = emitExpression(scope, step.subject);
  const isText = isVerbatim(scope.file.around.analysis.pathTyping.of(step.subject));
  const selects = isText ? applied(".asText", ".selects") : ".selects";
  const names = step.cases.map(({ name }) => name);
  const ways = emitWays(scope, step);
  const choice = step.cases.reduceRight(
    (otherwise, { name, span }, index) => {
      const cases = emitValue([name, ...names.filter((other) => other !== name)]);
      const test = applied(".branch", site(span), "⟨[], []⟩", applied(".binary", selects, subject, cases));
      return `${stacked(test, ways[index] ?? ".skip")} <|\n${otherwise}`;
    },
    ways.at(-1) ?? ".skip",
  );
  return [emitSet(scope, step, { ...ANYTHING, reads: [step.subject] }, []), choice];
}

/** Each branch gets its own copy of a private variable, unless a value of it passes into one. */
function emitParallel(scope: Scope, step: ParallelStep): string {
  const { liveness } = scope.file.around.analysis;
  const own = privateVariables(liveness, step).filter(
    (variable) => !step.branches.some((branch) => liveness.isLiveAtStart(branch, variable)),
  );
  const branches = step.branches.map((branch) => emitBlock(withCopies(scope, own), branch));
  const together = (some: readonly string[]): string => {
    const half = Math.ceil(some.length / 2);
    if (some.length <= 1) return some[0] ?? ".skip";
    return stacked(
      applied(".both", site(step.span)),
      together(some.slice(0, half)),
      together(some.slice(half)),
    );
  };
  return together(branches);
}
