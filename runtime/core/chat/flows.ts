/** Follows labels through a conversation. Only a chatbot with an unguarded flow imports this. */

import { CODE_TOOLS } from "../abilities.js";
import { toolboxOf, type Frame } from "../frame.js";
import type { Approval, Host, ToolRequest, ToolResult } from "../host.js";
import { mayVouch } from "../labels/calls.js";
import { asVerdict, joinLabels, NO_LABEL, type Label, type SourceText } from "../labels/label.js";
import { FILES_CELL } from "../labels/plan.js";
import { reasonToAsk, type Sink } from "../labels/sinks.js";
import { DECLINED } from "../tool-failures.js";
import { DEFAULT_START, labelsOf, NO_LABELS, type DeclaredLabels, type ToolLabels } from "../tool-labels.js";
import { lookUp } from "../values/value.js";
import { json } from "./ask.js";
import { DIALOGUE_CELL, USER_INPUT } from "./definition.js";
import type { ChatState, StoredLabel } from "./memory.js";
import type { Turn } from "./turn.js";

/** Results are stored for the addresses in them, the latest first, up to this many characters. */
const MAX_RESULTS_LENGTH = 100_000;

const UNRECORDED: StoredLabel = {
  untrusted: "the earlier part of the conversation, whose sources were not recorded",
  private: "the earlier part of the conversation",
};

/** A list of cells stands for the join of their labels. */
type CellNames = readonly string[];

export interface ChatFlowPlan {
  readonly tools?: DeclaredLabels;
  /** By the cell of an arg, the name of a KB agent, or `_user_input`. */
  readonly inputs?: Readonly<Record<string, StoredLabel>>;
  /** The words of the program's own text that may be addresses. */
  readonly written?: readonly string[];
  readonly functions?: Readonly<Record<string, FunctionPlan>>;
  /** Some call may send private data, so results are stored for their addresses. */
  readonly sends?: boolean;
}

export interface FunctionPlan {
  /** What each written guard rests on. */
  readonly guards?: readonly CellNames[];
  readonly bound?: Readonly<Record<string, CellNames>>;
  /** `bind` leaves no argument to choose. */
  readonly isFixed?: boolean;
  readonly workflow?: WorkflowLabels;
}

/** The result of a workflow has the labels of the tools that it really calls, unless it has its own. */
export interface WorkflowLabels extends Partial<Pick<ToolLabels, "untrusted" | "private">> {
  /** The tools that it calls with no guard and that may act or send, and those of them that a model chooses. */
  readonly calls?: readonly string[];
  readonly chosen?: readonly string[];
  readonly returnsVerdict?: boolean;
}

/** Who calls a function, and what the arguments are made of. */
export type Origin =
  | { readonly caller: "program"; readonly from?: Readonly<Record<string, CellNames>> }
  /** `read` is the conversation's label when the call was chosen. */
  | { readonly caller: "model" | "agent"; readonly read?: Label };

export function followFlows(plan: ChatFlowPlan): (turn: Turn) => ChatLabels {
  return (turn) => new ChatLabels(plan, turn);
}

/** The labels are kept in the turn's memory, so they are stored, copied and restored with it. */
export class ChatLabels {
  constructor(
    private readonly plan: ChatFlowPlan,
    private readonly turn: Turn,
  ) {}

  /** A conversation that was stored with no labels may have read anything. */
  begin(state: ChatState | undefined): void {
    const unknown =
      state && !state.labels ? [DIALOGUE_CELL, FILES_CELL, ...state.args.map(([cell]) => cell)] : [];
    this.turn.memory.labels ??= { cells: unknown.map((cell) => [cell, UNRECORDED]), results: [] };
    if (!this.turn.isOpening) this.showCells([USER_INPUT]);
  }

  get dialogue(): Label {
    return this.of([DIALOGUE_CELL]);
  }

  of(cells: CellNames): Label {
    const { memory, scope } = this.turn;
    return joinLabels(
      ...cells.flatMap((cell) => {
        const isArg = cell.includes(".") && !this.turn.registry.find(cell);
        const holder = isArg ? scope.holderOf(cell) : cell;
        if (holder === undefined) return [];
        const stored = memory.labels?.cells.find(([name]) => name === holder)?.[1];
        const declared = [scope.cellOf(cell), holder].map((each) => lookUp(this.plan.inputs ?? {}, each));
        return [...declared, stored].filter((label) => label !== undefined);
      }),
    );
  }

  /** `DIALOGUE_CELL` and `FILES_CELL` keep what they had. */
  set(cell: string, given: Label): void {
    const { memory } = this.turn;
    const grows = cell === DIALOGUE_CELL || cell === FILES_CELL;
    const { untrusted, private: secret } = grows ? joinLabels(this.of([cell]), given) : given;
    const label = { ...(untrusted && { untrusted }), ...(secret && { private: secret }) };
    const { cells = [], results = [] } = memory.labels ?? {};
    const others = cells.filter(([name]) => name !== cell);
    memory.labels = { cells: (untrusted ?? secret) ? [...others, [cell, label]] : others, results };
  }

  /** For what a model reads, and what is added to the transcript. */
  show(label: Label): void {
    this.set(DIALOGUE_CELL, label);
  }

  showCells(cells: CellNames): void {
    this.show(this.of(cells));
  }

  /** `name` is the function's in the chatbot, and the request has its real name. */
  beginCall(name: string, origin: Origin): FollowedCall {
    return new FollowedCall(this, this.plan, this.turn, name, origin);
  }

  keepResult(source: SourceText): void {
    const { memory } = this.turn;
    const { cells = [], results = [] } = memory.labels ?? {};
    let length = 0;
    const earlier = results.filter(({ value }) => (length += json(value).length) <= MAX_RESULTS_LENGTH);
    memory.labels = { cells, results: [source, ...earlier] };
  }

  /** The texts in which an address may stand. */
  get known(): Label {
    const { transcript, args, labels } = this.turn.memory;
    const trusted = [
      ...(this.plan.written ?? []),
      ...[...args].flatMap(([cell, value]) => (this.of([cell]).untrusted ? [] : [value])),
    ];
    const said = transcript.flatMap((line) => (line.role === "user" ? line.text : []));
    const sources: SourceText[] = [
      { value: trusted, isTrusted: true },
      { value: said, isTrusted: !this.of([USER_INPUT]).untrusted },
      ...(labels?.results ?? []),
    ];
    return joinLabels(...sources.map((source) => ({ source })));
  }
}

/** One call of a function. */
export class FollowedCall {
  private readonly rules: FunctionPlan;
  /** The tools that it has run: itself, or those that its workflow has called. */
  private readonly called = new Set<string>();

  constructor(
    private readonly labels: ChatLabels,
    private readonly plan: ChatFlowPlan,
    private readonly turn: Turn,
    private readonly name: string,
    private readonly origin: Origin,
  ) {
    this.rules = lookUp(plan.functions ?? {}, name) ?? {};
  }

  /** The request has the real name and the bound arguments, and `approval` is what the written rules ask for. */
  async approvalOf({
    request,
    approval,
  }: {
    request: ToolRequest;
    approval?: Approval;
  }): Promise<Approval | undefined> {
    const flow = await this.findFlow(request);
    return flow ? { reason: [approval?.reason ?? [], flow].flat().join(" ") } : approval;
  }

  private async findFlow(request: ToolRequest): Promise<string | undefined> {
    const { labels, plan, origin } = this;
    const { guards: written = [], workflow, isFixed } = this.rules;
    const specs = await toolboxOf(this.turn.shared.run.frame);
    const hasNetwork = specs.some(({ name, isConfined }) => CODE_TOOLS.includes(name) && !isConfined);
    const toolOf = (name: string): ToolLabels => labelsOf(name, { ...DEFAULT_START, hasNetwork }, plan.tools);
    const some = (names: readonly string[] = [], label: "acts" | "sends"): boolean =>
      names.some((name) => toolOf(name)[label]);
    const tool: ToolLabels = workflow
      ? {
          ...NO_LABELS,
          acts: some(workflow.calls, "acts"),
          sends: some(workflow.calls, "sends"),
          addresses: Object.keys(request.arguments),
          reads: workflow.calls?.flatMap((name) => toolOf(name).reads) ?? [],
        }
      : toolOf(request.name);

    const guards = written.map((cells) => labels.of(cells));
    const files = labels.of(tool.reads.length > 0 ? [FILES_CELL] : []);
    const isChosen = origin.caller === "model" && !isFixed;
    const chooser = isChosen || some(workflow?.chosen, "acts") ? this.given() : NO_LABEL;
    const address = joinLabels(...tool.addresses.map((each) => this.given(each)));
    // Code does what the files that it runs say. A page is the address of what is typed into it.
    const where = CODE_TOOLS.includes(request.name) ? joinLabels(address, files) : address;
    const sinks: Sink[] = [
      { flow: "acts", choice: chooser, guards },
      {
        flow: "sends",
        choice: workflow || tool.addresses.length > 0 ? where : this.labelOf(request.name),
        data: joinLabels(this.given(), files),
        guards,
      },
    ];
    return reasonToAsk(request, tool, sinks, labels.known);
  }

  /** For the call's workflow to run in. */
  watching(frame: Frame): Frame {
    const { shared } = frame;
    const perform: Host["perform"] = (effect, context) => {
      const { request } = effect;
      if (request && "arguments" in request) this.called.add(request.name);
      return shared.host.perform(effect, context);
    };
    return { ...frame, shared: { ...shared, host: { ...shared.host, perform } } };
  }

  /** Returns the label of the result. */
  end({ name, arguments: given }: ToolRequest, result: ToolResult): Label {
    const { labels, plan, called, origin } = this;
    const { workflow } = this.rules;
    if (!workflow && !("error" in result && result.error === DECLINED)) called.add(name);
    const tools = [...called].map((each) => labelsOf(each, DEFAULT_START, plan.tools));
    const found = joinLabels(...[...called].map((each) => this.labelOf(each)));
    const decided = (label: "untrusted" | "private"): string | undefined => {
      const own = workflow?.[label];
      return own === undefined ? found[label] : own ? this.source(this.name) : undefined;
    };
    const own = { untrusted: decided("untrusted"), private: decided("private") };
    const files = labels.of(tools.some(({ reads }) => reads.length > 0) ? [FILES_CELL] : []);
    const label = joinLabels(own, this.given(), files);
    if (tools.some(({ writes }) => writes.length > 0)) labels.set(FILES_CELL, label);
    if (plan.sends && "value" in result && mayVouch(label, !workflow && own.untrusted !== undefined))
      labels.keepResult({ value: result.value, isTrusted: !label.untrusted, given });
    if (origin.caller === "model") labels.show(label);
    return workflow?.returnsVerdict && origin.caller === "program" ? asVerdict(label) : label;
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

  private labelOf(tool: string): Label {
    const labels = labelsOf(tool, DEFAULT_START, this.plan.tools);
    const source = this.source(this.rules.workflow ? tool : this.name);
    return { untrusted: labels.untrusted ? source : undefined, private: labels.private ? source : undefined };
  }

  private source(name: string): string {
    return `\`${name}\` in turn ${this.turn.memory.turns}`;
  }
}
