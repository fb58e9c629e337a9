import type { Variable } from "../../3-ir/expression.js";
import type { Liveness } from "./liveness.js";
import type { EachStep, Step } from "../../3-ir/step.js";
import { failuresType } from "../../3-ir/steps/each.js";
import { toolType } from "../../3-ir/tools.js";
import {
  ANY,
  asToolResult,
  isSubtype,
  itemType,
  join,
  joinAll,
  DATETIME,
  limitDepth,
  listOf,
  NEVER,
  STRING,
  UNTYPED_TEXT,
  withOrigin,
  withoutNever,
  type Type,
} from "../../3-ir/types.js";
import { Typing } from "../../3-ir/typing.js";
import { blocksOf, boundOnEntry, failuresOf, hasControl, savedBy, stepsIn } from "../../3-ir/walk.js";
import type { Program, Workflow } from "../../3-ir/workflow.js";

/** One type for each variable, which covers every value assigned to it. TypeScript declares it with this type. */
export class VariableTypes {
  readonly typing = new Typing(
    ({ variable }) => this.of(variable),
    () => this.isSettled,
  );
  private readonly types = new Map<Variable | Workflow, Type>();
  private hasGrown = true;
  private isSettled = false;

  constructor(
    { workflows }: Program,
    private readonly liveness: Liveness,
  ) {
    const bodies = workflows.toReversed().map((workflow) => ({ workflow, steps: stepsIn(workflow.body) }));
    for (const workflow of workflows) {
      this.types.set(workflow, NEVER);
      for (const { variable, type } of liveness.passedTo(workflow))
        if (liveness.isLiveAtStart(workflow.body, variable)) this.types.set(variable, type);
    }
    while (this.hasGrown) {
      this.hasGrown = false;
      for (const { workflow, steps } of bodies) for (const step of steps) this.visit(workflow, step);
      if (this.hasGrown) continue;
      // A type that is still empty at the fixed point, such as that of a list that nothing fills, becomes `any`.
      for (const [holder, type] of this.types) this.widen(holder, withoutNever(type));
      this.hasGrown ||= !this.isSettled;
      this.isSettled = true;
    }
  }

  of(variable: Variable): Type {
    return this.types.get(variable) ?? NEVER;
  }

  resultOf(workflow: Workflow): Type {
    return workflow.returns?.type ?? this.types.get(workflow) ?? NEVER;
  }

  /** The type of what the step saves. */
  saved(step: Step, typing: Typing = this.typing): Type {
    return step.kind === "model" && !step.output ? ANY : this.output(step, typing);
  }

  /** The type of what a loop saves as its `failures`. */
  failures({ source }: EachStep, typing: Typing = this.typing): Type {
    return failuresType(itemType(typing.of(source)));
  }

  /** The type of the step's output. */
  output(step: Step, typing: Typing = this.typing): Type {
    switch (step.kind) {
      case "model":
        return step.output?.type ?? UNTYPED_TEXT;
      case "tool":
        // TypeScript knows the results of the built-in tools by their names.
        return asToolResult(step.type?.schema ? ANY : (toolType(step.tool.name)?.returns ?? ANY));
      case "call":
        return step.modules.size === 0 || step.selector
          ? ANY
          : joinAll([...step.modules.values()].map((module) => this.resultOf(module)));
      case "input":
        return step.output?.type ?? join(UNTYPED_TEXT, step.default ? typing.of(step.default) : NEVER);
      case "wait":
        return step.output?.type ?? ANY;
      case "now":
        return DATETIME;
      case "assign":
      case "output": {
        const type = typing.of(step.value);
        const isComputed = step.value.kind === "apply" && step.value.operation !== "literalOrText";
        return isComputed && type.kind === "string" ? withOrigin(UNTYPED_TEXT, type.origin) : type;
      }
      case "each": {
        const last = step.body.at(-1);
        return last?.kind === "yield" ? listOf(typing.of(last.value)) : UNTYPED_TEXT;
      }
      case "if":
      case "switch":
      case "while":
      case "parallel":
      case "try":
      case "contract":
      case "yield":
      case "return":
      case "break":
      case "continue":
      case "fail":
        return UNTYPED_TEXT;
    }
  }

  private visit(workflow: Workflow, step: Step): void {
    if (step.kind === "model") this.typing.bindAs(step.reply, step.output?.type ?? ANY);
    // A result that nothing reads is not kept, unless the author wrote the assignment.
    const isKept = (variable: Variable): boolean =>
      (step.kind === "assign" && !step.isImplicit) || this.liveness.isLiveAfter(step, variable);
    for (const variable of savedBy(step)?.variables.filter(isKept) ?? [])
      this.widen(variable, this.saved(step));
    if (step.previous && isKept(step.previous)) this.widen(step.previous, this.output(step));
    const failures = failuresOf(step);
    if (step.kind === "each" && failures && isKept(failures)) this.widen(failures, this.failures(step));
    for (const block of blocksOf(step)) {
      const bound = boundOnEntry(step, block);
      if (bound && step.kind === "each") this.widen(bound, itemType(this.typing.of(step.source)));
      else if (bound) this.widen(bound, hasControl(step, "catch") ? STRING : ANY);
    }
    if (hasControl(step, "return")) this.widen(workflow, this.typing.of(step.value));
  }

  private widen(holder: Variable | Workflow, type: Type): void {
    const known = this.types.get(holder) ?? NEVER;
    this.types.set(holder, known);
    if (isSubtype(type, known)) return;
    this.types.set(holder, limitDepth(join(known, type)));
    this.hasGrown = true;
  }
}
