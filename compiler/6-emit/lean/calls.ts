import { readsIn, type Expression, type Variable } from "../../3-ir/expression.js";
import type { Argument, CallStep, ModelStep } from "../../3-ir/step.js";
import { isFreeText, isSubtype, isText, isUnknown, type Type } from "../../3-ir/types.js";
import { preconditionsOf, stepsIn } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import { emitCondition, emitExpression, emitValue, factsOf, open, TEXT_PREDICATES } from "./expressions.js";
import type { Scope } from "./file.js";
import { applied, comment, quoted, site } from "./text.js";

// A module's own `requires` is owed by each step that calls it, and its `ensures` is known to each.

/** What a step must show before it may run these modules. */
export function emitObligations(
  scope: Scope,
  step: CallStep | ModelStep,
  callees: readonly Workflow[],
): string[] {
  const ways =
    step.kind === "call"
      ? [...step.modules].map(([path, module]) => ({
          module,
          given: step.arguments,
          isOpen: step.spread !== undefined,
          when:
            step.selector &&
            applied(".binary", ".equals", emitExpression(scope, step.selector), emitValue(path)),
        }))
      : step.submodules.map(({ module, context }) => ({
          module,
          given: context,
          isOpen: true,
          when: open(`the model calls ${module.name}`),
        }));
  return ways
    .filter(({ module }) => callees.includes(module))
    .flatMap(({ module, given, isOpen, when }) =>
      preconditionsOf(module).map(({ condition, text }) => {
        const owed = asCallerSees(scope, module, condition, given, isOpen);
        const label = `\`${text}\`, which ${module.name} requires,`;
        const goal = when ? applied(".or", applied(".not", when), owed) : owed;
        return `${comment(`${module.name} requires: ${text}`)}\n${applied(".require", site(step.span), quoted(label), goal)}`;
      }),
    );
}

/** An argument is converted to its parameter's type, so the condition is about the argument only if that changes nothing. */
function asCallerSees(
  scope: Scope,
  module: Workflow,
  condition: Expression,
  given: readonly Argument[],
  isOpen: boolean,
): string {
  const { typing } = scope.file.around.analysis.types;
  const provisos = new Set<string>();
  const binding = (variable: Variable, assumesText: boolean): string => {
    const parameter = module.parameters.find((each) => each.variable === variable);
    const value =
      given.find(({ name }) => name === variable.name)?.value ?? (isOpen ? undefined : parameter?.default);
    if (!parameter || !value) return open(`${variable.name} of ${module.name}`);
    const term = emitExpression(scope, value);
    if (staysAsItIs(typing.of(value), parameter.type)) return term;
    if (!assumesText || !isText(parameter.type)) return open(`as ${variable.name} of ${module.name}`, [term]);
    provisos.add(applied(".test", ".isText", term));
    return term;
  };
  const exact = emitCondition(scope, condition, (variable) => binding(variable, false));
  const ifText = emitCondition(scope, condition, (variable) => binding(variable, true));
  const shown = [...provisos].reduce((all, proviso) => applied(".and", proviso, all), ifText);
  return provisos.size === 0 ? exact : applied(".or", shown, exact);
}

/** What the runtime has checked of a call's result, by the time that the caller has it. */
export function factsOfResult(scope: Scope, step: CallStep): string[] {
  const [module] = step.modules.values();
  if (!module || step.selector) return [];
  const { typing } = scope.file.around.analysis.types;
  const declared = module.returns?.type;
  const steps = stepsIn(module.body);
  const results = steps.flatMap((each) => (each.kind === "return" ? [each.value] : []));
  const isKept = !declared || results.every((value) => staysAsItIs(typing.of(value), declared));
  const [first] = results;
  const result =
    first?.kind === "read" && first.variable.role === "builtin" && first.variable.name === "result"
      ? first.variable
      : undefined;
  const promised = steps.flatMap((each) => {
    if (each.kind !== "contract" || each.role !== "ensures") return [];
    const { condition } = each;
    const reads = readsIn([condition]);
    const showsText =
      condition.kind === "apply" &&
      TEXT_PREDICATES.has(condition.operation) &&
      condition.operands[0]?.kind === "read";
    const isAboutResult = reads.length > 0 && reads.every(({ variable }) => variable === result);
    return isAboutResult && (isKept || (showsText && declared.kind === "string"))
      ? [emitCondition(scope, condition, () => ".answer")]
      : [];
  });
  return [...(declared ? factsOf(declared) : []), ...promised];
}

/** Whether the check against a declared type gives the value itself. It converts only to and from text. */
function staysAsItIs(type: Type, declared: Type): boolean {
  if (isSubtype(type, declared)) return true;
  if (isText(declared)) return isText(type) && isFreeText(declared);
  return !isText(type) && !isUnknown(type);
}
