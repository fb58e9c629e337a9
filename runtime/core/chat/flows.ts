/** Follows labels through a conversation. Only a chatbot with an unguarded flow imports this. */

import { asVerdict, joinLabels, type Label, type SourceText } from "../labels/label.js";
import { FILES_CELL } from "../labels/plan.js";
import type { DeclaredLabels, ToolLabels } from "../tool-labels.js";
import { lookUp } from "../values/value.js";
import { json } from "./ask.js";
import { DIALOGUE_CELL, USER_INPUT } from "./definition.js";
import { FollowedCall, type Origin } from "./followed-call.js";
import type { ChatState, StoredLabel } from "./memory.js";
import type { Turn } from "./turn.js";

/** Results are stored for the addresses in them, the latest first, up to this many characters. */
const MAX_RESULTS_LENGTH = 100_000;

const UNRECORDED: StoredLabel = {
  untrusted: "the earlier part of the conversation, whose sources were not recorded",
  private: "the earlier part of the conversation",
};

/** A list of cells stands for the join of their labels. */
export type CellNames = readonly string[];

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
  /** The addresses that those guards leave open. */
  readonly untested?: readonly string[];
  readonly bound?: Readonly<Record<string, CellNames>>;
  /** `bind` leaves no argument to choose. */
  readonly isFixed?: boolean;
  /** The fields of its result that can hold no free text, or `result` for the whole. */
  readonly verdicts?: readonly string[];
  readonly workflow?: WorkflowLabels;
}

/** The result of a workflow has the labels of the tools that it really calls, unless it has its own. */
export interface WorkflowLabels extends Partial<Pick<ToolLabels, "untrusted" | "private">> {
  /** The tools that it calls with no guard, and that may act or send. */
  readonly calls?: readonly string[];
}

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
        const declared = [this.turn.registry.cellOf(cell), holder].map((each) =>
          lookUp(this.plan.inputs ?? {}, each),
        );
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

  /** The label of one field of a function's result. */
  ofField(name: string, field: string, result: Label): Label {
    return lookUp(this.plan.functions ?? {}, name)?.verdicts?.includes(field) ? asVerdict(result) : result;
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
