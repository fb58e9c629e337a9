import { CODE_TOOLS } from "../abilities.js";
import { toolboxOf, type Frame } from "../frame.js";
import type {
  Approval,
  Effect,
  EffectContext,
  EffectKind,
  EffectResult,
  Host,
  ToolRequest,
  ToolResult,
} from "../host.js";
import { mayVouch, ownLabel } from "../labels/calls.js";
import { joinLabels, NO_LABEL, type Label } from "../labels/label.js";
import { FILES_CELL } from "../labels/plan.js";
import { reasonToAsk, withFlow, type Sink } from "../labels/sinks.js";
import { DECLINED } from "../tool-failures.js";
import { DEFAULT_START, labelsOf, type ToolLabels } from "../tool-labels.js";
import { lookUp } from "../values/value.js";
import type { CellNames, ChatFlowPlan, ChatLabels, FunctionPlan } from "./flows.js";
import type { Turn } from "./turn.js";

/** Who calls a function, and what the arguments are made of. */
export type Origin =
  | { readonly caller: "program"; readonly from?: Readonly<Record<string, CellNames>> }
  /** `read` is the conversation's label when the call was chosen. */
  | { readonly caller: "model" | "agent"; readonly read?: Label };

/** The labels of one call of a chatbot's function. Requests have the tool's real name and the bound arguments. */
export class FollowedCall {
  private readonly rules: FunctionPlan;
  private hasNetwork = false;
  /** What it has read beside its arguments: its own result and files, or those of its workflow's tools. */
  private read = NO_LABEL;

  constructor(
    private readonly labels: ChatLabels,
    private readonly plan: ChatFlowPlan,
    private readonly turn: Turn,
    private readonly name: string,
    private readonly origin: Origin,
  ) {
    this.rules = lookUp(plan.functions ?? {}, name) ?? {};
  }

  /** `approval` is what the written rules ask for. A workflow's flows wait at its own calls. */
  async approvalOf({
    request,
    approval,
  }: {
    request: ToolRequest;
    approval?: Approval;
  }): Promise<Approval | undefined> {
    const specs = await toolboxOf(this.turn.shared.run.frame);
    this.hasNetwork = specs.some(({ name, isConfined }) => CODE_TOOLS.includes(name) && !isConfined);
    if (this.rules.workflow) return approval;
    const tool = this.toolOf(request);
    const files = this.filesReadBy(tool);
    // Code does what the files that it runs say. A page is the address of what is typed into it.
    const address = joinLabels(
      ...tool.addresses.map((each) => this.given(each)),
      CODE_TOOLS.includes(request.name) ? files : NO_LABEL,
    );
    const { untested = [] } = this.rules;
    const data = joinLabels(this.given(), files);
    return this.judge(request, approval, [
      { flow: "acts", choice: this.isChosen ? this.given() : NO_LABEL },
      {
        flow: "sends",
        choice: tool.addresses.length > 0 ? address : ownLabel(tool, this.source(this.name)),
        data,
      },
      { flow: "sends", choice: joinLabels(...untested.map((each) => this.given(each))), data, untested },
    ]);
  }

  /** For the call's workflow to run in. That guards the flows within it, and this those that begin outside it. */
  watching(frame: Frame): Frame {
    const { shared } = frame;
    const files = this.labels.of([FILES_CELL]);
    // Its arguments, and once it reads a file, what the workspace held before it began.
    let outside = this.given();
    const perform = async (effect: Effect, context: EffectContext): Promise<EffectResult<EffectKind>> => {
      if (effect.kind !== "tool" || context.purpose === "module")
        return await shared.host.perform(effect, context);
      const { request } = effect;
      const { read } = this;
      if (this.toolOf(request).reads.length > 0) outside = joinLabels(outside, files);
      const sinks: Omit<Sink, "guards">[] = [
        { flow: "acts", choice: this.isChosen || context.purpose !== "program" ? outside : NO_LABEL },
        { flow: "sends", choice: outside, data: joinLabels(outside, read) },
        { flow: "sends", choice: read, data: outside },
      ];
      const isOpen = this.rules.workflow?.calls?.includes(request.name);
      const approval = this.judge(request, context.approval, isOpen ? sinks : []);
      const result = await shared.host.perform<"tool">(effect, { ...context, approval });
      this.note(request, result, request.name);
      return result;
    };
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Each effect gets the host's own result.
    return { ...frame, shared: { ...shared, host: { ...shared.host, perform: perform as Host["perform"] } } };
  }

  /** Returns the label of the result. */
  end(request: ToolRequest, result: ToolResult): Label {
    const { workflow } = this.rules;
    if (!workflow) this.note(request, result, this.name);
    const decided = (label: "untrusted" | "private"): string | undefined => {
      const declared = workflow?.[label];
      return declared === undefined ? this.read[label] : declared ? this.source(this.name) : undefined;
    };
    const label = joinLabels({ untrusted: decided("untrusted"), private: decided("private") }, this.given());
    // An error may quote what the function read, even if its result could not.
    if (this.origin.caller === "model")
      this.labels.show("value" in result ? this.labels.ofField(this.name, "result", label) : label);
    return label;
  }

  private get isChosen(): boolean {
    return this.origin.caller === "model" && !this.rules.isFixed;
  }

  private judge(
    request: ToolRequest,
    approval: Approval | undefined,
    sinks: readonly Omit<Sink, "guards">[],
  ): Approval | undefined {
    const { labels } = this;
    const guards = (this.rules.guards ?? []).map((cells) => labels.of(cells));
    const guarded = sinks.map((sink) => ({ ...sink, guards: sink.untested ? [] : guards }));
    return withFlow(approval, reasonToAsk(request, this.toolOf(request), guarded, labels.known));
  }

  private note(request: ToolRequest, result: ToolResult, shownName: string): void {
    if ("error" in result && result.error === DECLINED) return;
    const tool = this.toolOf(request);
    this.read = joinLabels(this.read, ownLabel(tool, this.source(shownName)), this.filesReadBy(tool));
    const label = joinLabels(this.read, this.given());
    if (tool.writes.length > 0) this.labels.set(FILES_CELL, label);
    if (this.plan.sends && "value" in result && mayVouch(label, tool.untrusted))
      this.labels.keepResult({ value: result.value, isTrusted: !label.untrusted, given: request.arguments });
  }

  /** The label of one argument, or of all. */
  private given(parameter?: string): Label {
    const { labels, origin } = this;
    const { bound = {}, isFixed } = this.rules;
    const among = (table: Readonly<Record<string, CellNames>>): Label =>
      labels.of(
        Object.entries(table).flatMap(([name, cells]) => ((parameter ?? name) === name ? cells : [])),
      );
    if (isFixed || (parameter !== undefined && Object.hasOwn(bound, parameter))) return among(bound);
    const free = origin.caller === "program" ? among(origin.from ?? {}) : (origin.read ?? labels.dialogue);
    return joinLabels(free, among(bound));
  }

  private toolOf({ name }: ToolRequest): ToolLabels {
    return labelsOf(name, { ...DEFAULT_START, hasNetwork: this.hasNetwork }, this.plan.tools);
  }

  private filesReadBy({ reads }: ToolLabels): Label {
    return this.labels.of(reads.length > 0 ? [FILES_CELL] : []);
  }

  private source(name: string): string {
    return `\`${name}\` in turn ${this.turn.memory.turns}`;
  }
}
