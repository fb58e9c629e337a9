/** What the emitted code of a program with an unguarded flow calls, to say where control is. */

import type { StepContext } from "../frame.js";
import type { Effect, EffectContext, EffectKind, EffectResult, Host } from "../host.js";
import type { Run } from "../run.js";
import { lookUp, type Value } from "../values/value.js";
import { ToolCalls } from "./calls.js";
import { Cells } from "./cells.js";
import { joinLabels, type Label } from "./label.js";
import { CONTEXT_CELL, RETURNED_CELL, type FlowPlan, type StepPlan, type WorkflowPlan } from "./plan.js";

type Try<T> = (context: StepContext) => Promise<T>;

/** Makes each try of a step follow labels. */
export type Follow = <T>(action: Try<T>) => Try<T>;

/** The labels of one call of a workflow. Each `step` is a key of its plan. */
export class Labels {
  constructor(
    private readonly calls: ToolCalls,
    private readonly plan: WorkflowPlan | undefined,
    private readonly cells: Cells,
  ) {}

  static ofEntry(plan: FlowPlan, inputs: Readonly<Record<string, Value | undefined>> = {}): Labels {
    const [calls, cells, [entry]] = [new ToolCalls(plan), new Cells(), plan.workflows];
    cells.apply(entry?.start);
    for (const [name, value = null] of Object.entries(inputs))
      calls.noteText(value, !cells.get(name).untrusted);
    return new Labels(calls, entry, cells);
  }

  /** They have no plan if nothing in this call of the module can reach an unguarded call. */
  static ofModule(run: Run, file: string): Labels {
    return run.frame.labels?.enterModule(file) ?? Labels.ofEntry({ workflows: [] });
  }

  begin(step: string): void {
    this.cells.apply(this.planOf(step).begin);
  }

  /** Returns the labels for the block's steps. */
  enter(step: string, block: number = 0): Labels {
    const { own, enter } = this.planOf(step).blocks?.[block] ?? {};
    const cells = own ? this.cells.withOwn((cell) => own.includes(cell)) : this.cells;
    cells.apply(enter);
    return new Labels(this.calls, this.plan, cells);
  }

  end(step: string): void {
    this.cells.apply(this.planOf(step).after);
  }

  /** For branches whose variables are set only once all have succeeded. If one fails, each keeps its label with its value. */
  async together<T>(branches: (labels: Labels) => Promise<T>): Promise<T> {
    const cells = this.cells.withOwn((cell) => !cell.startsWith("$"));
    const results = await branches(new Labels(this.calls, this.plan, cells));
    cells.commit();
    return results;
  }

  /** For a step that makes calls, in place of `end`. */
  follow(step: string): Follow {
    const plan = this.planOf(step);
    return (action) => async (context) => {
      const cells = this.cells.withOwn((cell) => cell === CONTEXT_CELL || cell.startsWith(RETURNED_CELL));
      cells.apply(plan.before);
      const result = await new StepLabels(this.calls, plan, cells).follow(action)(context);
      // A step that has timed out saves nothing.
      if (!context.signal?.aborted) cells.apply(plan.after);
      return result;
    };
  }

  private planOf(step: string): StepPlan {
    return lookUp(this.plan?.steps ?? {}, step) ?? {};
  }
}

/** The labels of one try of a step. */
export class StepLabels {
  /** What the model had read when it wrote its latest reply. All the calls of that reply were chosen then. */
  private read: Label;
  private leaveModule?: () => void;

  constructor(
    private readonly calls: ToolCalls,
    private readonly plan: StepPlan,
    private readonly cells: Cells,
  ) {
    this.read = cells.get(CONTEXT_CELL);
  }

  /** Also follows a module that the step's model calls. */
  readonly follow: Follow = (action) => async (context) => {
    try {
      return await action({ ...context, labels: this });
    } finally {
      this.leaveModule?.();
      this.leaveModule = undefined;
    }
  };

  perform<K extends EffectKind>(
    host: Host,
    effect: Effect<K>,
    context: EffectContext,
  ): Promise<EffectResult<K>>;
  async perform(host: Host, effect: Effect, context: EffectContext): Promise<EffectResult<EffectKind>> {
    const { calls, plan } = this;
    if (effect.kind === "model") this.read = this.cells.get(CONTEXT_CELL);
    if (effect.kind !== "tool" || context.purpose === "module") {
      const result = await host.perform(effect, context);
      if (effect.kind === "input" && typeof result === "string") calls.noteText(result, true);
      return result;
    }
    const call = plan.calls?.find(({ tools }) => tools.includes(effect.request.name)) ?? {};
    const cells = this.beginCall();
    return await calls.perform(host, effect, context, call, cells).finally(() => this.endCall(cells));
  }

  enterModule(file: string): Labels | undefined {
    const { workflows } = this.calls.plan;
    const call = this.plan.modules?.find(({ workflow }) => workflows[workflow]?.file === file);
    if (!call) return undefined;
    const [plan, caller, cells] = [workflows[call.workflow], this.beginCall(), new Cells()];
    cells.apply(call.passes, caller);
    cells.apply(plan?.start);
    this.leaveModule = () => {
      caller.apply(call.returns, cells);
      caller.apply(call.after);
      this.endCall(caller);
    };
    return new Labels(this.calls, plan, cells);
  }

  private beginCall(): Cells {
    const cells = this.cells.withOwn((cell) => cell === CONTEXT_CELL);
    cells.set(CONTEXT_CELL, this.read);
    return cells;
  }

  private endCall(cells: Cells): void {
    this.cells.set(CONTEXT_CELL, joinLabels(this.cells.get(CONTEXT_CELL), cells.get(CONTEXT_CELL)));
  }
}
