import { caseOf, isTruthy, type Value } from "../../../runtime/core/index.js";
import { constantOf } from "../../3-ir/constant.js";
import { readsIn, unwrapped, type Expression, type Variable } from "../../3-ir/expression.js";
import type { IfStep, SwitchStep } from "../../3-ir/step.js";
import { blocksOf, jumpsOutOf, stepsIn, stepsInside, writtenBy, writtenIn } from "../../3-ir/walk.js";
import { declaredTypes } from "./declared.js";
import { emitCondition, emitExpression } from "./expressions.js";
import type { Scope } from "./file.js";
import { emitBlock } from "./statements.js";
import { applied, list, site } from "./text.js";

// The checker rules paths out. Lean is told so only where it will be able to prove it, and else gets the path's code.

/** The condition of a branch. */
export interface Test {
  readonly term: string;
  /** Its truth, if it is a constant. */
  readonly truth?: boolean;
  /** Present if it compares a variable or a field whose declared types have few values. */
  readonly subject?: Subject;
  /** What Lean makes of it when the subject has this value. */
  truthFor?(value: Choice): boolean | undefined;
}

type Choice = string | boolean;

interface Subject {
  readonly term: string;
  readonly variables: readonly Variable[];
  readonly values: readonly Choice[];
}

/** A test, and the way that it went on the path to a point. */
export type Taken = readonly [Test, boolean];

/** The value of an expression, if the source and the items of the unrolled loops around it determine it. */
export function constantIn({ items }: Scope, expression: Expression): Value | undefined {
  return constantOf(expression, (variable) => items.get(variable));
}

export function testOf(scope: Scope, condition: Expression): Test {
  const value = constantIn(scope, condition);
  if (value !== undefined) return constantTest(isTruthy(value));
  return { term: emitCondition(scope, condition), ...comparisonIn(scope, condition) };
}

/** `term` is whether the subject selects the case of this name. */
export function caseTestOf(scope: Scope, step: SwitchStep, name: string, term: string): Test {
  const names = step.cases.map((each) => each.name);
  const known = constantIn(scope, step.subject);
  if (known !== undefined) return constantTest(caseOf(known, ...names) === name);
  const truthFor = (value: Choice): boolean | undefined => {
    if (typeof value === "boolean")
      return names.toSorted().join() === "false,true" ? name === `${value}` : undefined;
    const isDecided =
      names.every((each) => areEqual(value, each) !== undefined) &&
      (names.includes(value) || !TRUTH.test(value));
    return isDecided ? value === name : undefined;
  };
  return { term, subject: subjectOf(scope, step.subject), truthFor };
}

/** The blocks of a step that runs the block of the first test that holds, or else its last. */
export function emitBranches(scope: Scope, step: IfStep | SwitchStep, tests: readonly Test[]): string[] {
  const { file } = scope;
  const ruledOut = scope.decisions.get(step)?.ruledOut;
  const unproved: Variable[] = [];
  const blocks = blocksOf(step).map((block, index) => {
    const path = [...scope.path, ...tests.slice(0, index + 1).map((test, at): Taken => [test, at === index])];
    if (ruledOut?.[index]) {
      const contradiction = contradictionIn(path);
      if (contradiction) return emitRuledOut(step, contradiction);
      file.leaveUnproved(file.analysis.liveness.readsOf(stepsIn(block)).map(({ variable }) => variable));
      unproved.push(
        ...(jumpsOutOf(block).length > 0 ? file.writers.keys() : stepsInside(step).flatMap(writtenBy)),
      );
    }
    const comparisons = path.filter(([{ subject }]) => subject);
    const changed = comparisons.length > 0 ? writtenIn(block) : [];
    const lasting = comparisons.filter(
      ([{ subject }]) => !subject?.variables.some((each) => changed.includes(each)),
    );
    return emitBlock({ ...scope, path: lasting }, block);
  });
  file.leaveUnproved(unproved);
  return blocks;
}

export function emitRuledOut({ span }: Pick<IfStep, "span">, path: readonly Taken[]): string {
  const terms = path.map(([{ term }, truth]) => (truth ? term : applied(".not", term)));
  return applied(".ruledOut", site(span), applied(".all", list(terms)));
}

/** Some of the tests on a path, which cannot all have gone that way. */
function contradictionIn(path: readonly Taken[]): Taken[] | undefined {
  const wrong = path.find(([{ truth }, taken]) => truth === !taken);
  if (wrong) return [wrong];
  const subject = path.at(-1)?.[0].subject;
  const about = path.filter(([test]) => test.subject?.term === subject?.term);
  const isExcluded = (value: Choice): boolean =>
    about.some(([test, taken]) => test.truthFor?.(value) === !taken);
  return subject?.values.every(isExcluded) ? about : undefined;
}

function constantTest(truth: boolean): Test {
  return { term: `.bool ${truth}`, truth };
}

function comparisonIn(scope: Scope, condition: Expression): Pick<Test, "subject" | "truthFor"> {
  const [left, right] = condition.kind === "apply" ? condition.operands : [];
  if (condition.kind !== "apply" || !left) return {};
  if (condition.operation === "not") {
    const inner = comparisonIn(scope, left);
    const truthFor = (value: Choice): boolean | undefined => {
      const truth = inner.truthFor?.(value);
      return truth === undefined ? undefined : !truth;
    };
    return { subject: inner.subject, truthFor };
  }
  if (condition.operation !== "equals" || !right) return {};
  const [subject, word] =
    constantOf(left) === undefined ? [left, constantOf(right)] : [right, constantOf(left)];
  if (typeof word !== "string") return {};
  return {
    subject: subjectOf(scope, subject),
    truthFor: (value) => (typeof value === "string" ? areEqual(value, word) : undefined),
  };
}

function subjectOf(scope: Scope, written: Expression): Subject | undefined {
  const subject = unwrapped(written);
  const types = declaredTypes(scope, subject);
  const choices = types.map((type) =>
    type.kind === "enum" ? type.values : type.kind === "boolean" ? [true, false] : [],
  );
  if (types.length === 0 || choices.some(({ length }) => length === 0)) return undefined;
  const term = emitExpression(scope, subject);
  if (term !== emitExpression(scope, written)) return undefined;
  return { term, variables: readsIn([subject]).map(({ variable }) => variable), values: choices.flat() };
}

const WORD = /^(?!(True|False|None|true|false|null)$)[A-Za-z][\w-]{0,99}$/;
const TRUTH = /^(true|false|yes|no)_*$/i;

/** Nothing where `Value.equals?` may not decide it. */
function areEqual(a: string, b: string): boolean | undefined {
  if (!WORD.test(a) || !WORD.test(b)) return undefined;
  const isSameTruth = TRUTH.test(a) && TRUTH.test(b) && /^[ty]/i.test(a) === /^[ty]/i.test(b);
  return a === b || (isSameTruth ? undefined : false);
}
