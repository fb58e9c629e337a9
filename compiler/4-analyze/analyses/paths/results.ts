import { show } from "../../../../runtime/core/index.js";
import { constantOf } from "../../../3-ir/constant.js";
import type { Expression } from "../../../3-ir/expression.js";
import { argumentsIn, expressionOf } from "../../../3-ir/rules.js";
import type { Liveness } from "../liveness.js";
import type { Step } from "../../../3-ir/step.js";
import { ANY, asToolResult } from "../../../3-ir/types.js";
import type { VariableTypes } from "../variable-types.js";
import { describe } from "../../../3-ir/steps/index.js";
import { canSuspend, failuresOf, rulesOf, savedBy } from "../../../3-ir/walk.js";
import type { Workflow } from "../../../3-ir/workflow.js";
import { assume } from "./assumptions.js";
import type { Evaluator } from "./evaluate.js";
import { branchGap, either, factOf, loopItemsIn, withGap, type State } from "./facts.js";
import { joinedOutput, toolOutput, type RuledOut } from "./outputs.js";
import { listOf, possibleOf, union, unionOver, UNKNOWN, type Possible } from "./possible-types.js";

/** What each step reads, and what it leaves in variables. */
export class Results {
  /** Each step's result on its last visit. */
  readonly outputs = new Map<Step, Possible>();

  constructor(
    private readonly evaluator: Evaluator,
    private readonly liveness: Liveness,
    private readonly types: VariableTypes,
    private readonly resultOf: (module: Workflow) => Possible,
  ) {}

  /** A reply is asked for again until it meets its contracts, so each may count on those before it. */
  evaluate(step: Step, state: State): void {
    const ensures = step.kind === "model" ? step.ensures : [];
    const later = ensures.flatMap(({ condition, message }) => (message ? [condition, message] : [condition]));
    for (const operand of this.liveness.operandsOf(step))
      if (!later.includes(operand)) this.evaluator.evaluate(operand, withArguments(step, operand, state));
    if (step.kind !== "model") return;
    const reply = factOf(step.output?.type ?? ANY);
    const inner = ensures.length > 0 ? state.copy().set(step.reply, reply) : state;
    this.evaluator.typing.bindAs(step.reply, reply.type);
    for (const { condition, message } of ensures) {
      for (const each of message ? [condition, message] : [condition]) this.evaluator.evaluate(each, inner);
      assume(inner, condition, true, this.evaluator.typing);
    }
    this.outputs.set(step, inner.lookUp(inner.get(step.reply) ?? reply).possible);
  }

  /** The step's result, for its `save_as` and its output. With nothing more known, it follows from the type. */
  private outputOf(step: Step, ruledOut: RuledOut): Possible {
    const last = step.kind === "each" && step.target ? step.body.at(-1) : undefined;
    if (last?.kind === "yield") return listOf(this.evaluator.results.get(last.value) ?? []);
    if (step.kind === "model") return this.outputs.get(step) ?? [];
    if (step.kind === "assign" || step.kind === "output") return this.evaluator.results.get(step.value) ?? [];
    if (step.kind === "tool") return toolOutput(step);
    if (step.kind === "call")
      return step.modules.size === 0 ? UNKNOWN : unionOver(step.modules.values(), this.resultOf);
    if (step.kind === "input" && !step.output)
      return union(UNKNOWN, (step.default && this.evaluator.results.get(step.default)) ?? []);
    return describe(step).blocks && !canSuspend(step)
      ? joinedOutput(step, ruledOut, (inner) => this.outputs.get(inner) ?? [])
      : possibleOf(this.types.output(step, this.evaluator.typing));
  }

  write(step: Step, state: State): void {
    const target = savedBy(step);
    if (!target && !this.liveness.isOutputUsed(step)) return;
    const { typing } = this.evaluator;
    const toolResult = step.kind === "tool" && step.type ? asToolResult(step.type.returns) : undefined;
    const possible = this.outputOf(step, state.decisions.get(step)?.ruledOut);
    this.outputs.set(step, possible);
    const computed = target?.computedName && constantOf(target.computedName, loopItemsIn(state));
    const name = computed === undefined ? undefined : show(computed);
    if (name !== undefined) state.decide(step, { name });
    if (target) {
      const constant = step.kind === "assign" ? constantOf(step.value) : undefined;
      const type = toolResult ?? this.types.saved(step, typing);
      const fact = { ...factOf(type, possible), constant };
      for (const variable of target.variables) {
        const known = state.get(variable);
        if (!target.computedName || name === variable.name) state.set(variable, fact);
        else if (name === undefined) {
          const gap = branchGap(step, "when the computed name spells another");
          state.set(variable, known ? either(known, fact) : withGap(fact, gap));
        }
      }
    }
    const failures = failuresOf(step);
    if (step.kind === "each" && failures) state.set(failures, factOf(this.types.failures(step, typing)));
    if (step.previous)
      state.set(step.previous, factOf(toolResult ?? this.types.output(step, typing), possible));
  }
}

/** A guard's condition reads the arguments of the call too. */
function withArguments(step: Step, operand: Expression, state: State): State {
  if (!rulesOf(step).some((rule) => expressionOf(rule) === operand)) return state;
  return argumentsIn(operand).reduce(
    (inner, each) => inner.set(each, factOf(each.type ?? ANY)),
    state.copy(),
  );
}
