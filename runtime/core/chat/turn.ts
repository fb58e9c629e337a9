import { warn, type StepContext } from "../frame.js";
import type { StepInfo } from "../host.js";
import type { Rules } from "../rules.js";
import type { Run } from "../run.js";
import { runStep } from "../steps/attempt.js";
import type { ValueMap } from "../values/value.js";
import type { Registry } from "./registry.js";
import type { Action, Request } from "./routing.js";
import type { Agent, Method } from "./definition.js";
import type { WatchDraft } from "./drafts.js";
import type { ChatLabels } from "./flows.js";
import type { Greeting } from "./greeting.js";
import { Memory, type ChatState, type Mark, type PausedTask } from "./memory.js";
import { TurnScope } from "./scope.js";

/** Limits on one turn, so that a loop cannot hang a server or run up costs. */
const TURN_LIMITS = { moves: 10_000, "model calls": 100, "function calls": 1000 } as const;

/** How far the current message has been handled. */
export class Progress {
  /** An agent has replied to it. */
  isAnswered = false;
  /** It was written before the user had the latest replies. */
  isEarly = false;
  /** A `user` step has consumed it. */
  isConsumed = false;
  /** An agent did what it asked. */
  isFulfilled = false;
  /** The agents that it was not for. */
  readonly declinedBy = new Set<string>();
  /** The agents that finished after it came, each with its outcome and note. */
  readonly finished = new Map<string, string>();
  /** The agents whose args have been extracted from it, each with the values that it gets when it starts. */
  readonly extracted = new Map<string, ValueMap>();
  /** The agents that an ensemble chose for it. */
  readonly chosen = new Set<string>();
  /** The ensembles whose members a model has chosen from. */
  readonly routed = new Set<string>();
  /** Its requests that have not been started. */
  requests: readonly Request[] = [];
  action: Action | undefined;
  /** The paused tasks that it cancels. */
  cancelled: readonly PausedTask[] = [];
  /** The flow that it has started, until that first waits. */
  started: Agent | undefined;
  greeting: Greeting | undefined;
  knowsLanguage = false;
  /** The tasks that were paused for its other requests. */
  readonly paused = new Set<string>();
  /** How many of those have a question that the user has not seen. */
  waiting = 0;
  /** One of those has acted, and its report has not been given. */
  hasReportWaiting = false;
  /** The agents whose fallback has answered it. */
  readonly fellBack = new Set<string>();
  /** By the wording of the test. Results for prose are valid only until an arg changes. */
  readonly intentResults = new Map<string, boolean>();
  readonly proseResults = new Map<string, boolean>();
  /** The member's answer, if the ensemble's routing call wrote that too. */
  preparedAnswer: ValueMap | undefined;

  /** The latest replies, which the active task has said since it last took a message. */
  question: readonly string[] = [];
  hasTaskActed = false;
  /** The message is no answer to the active task. */
  isInterrupted = false;
  /** The user has cancelled the active task. */
  isCancelled = false;
  /** While a task runs again after a correction: the real message, and the earlier answers that lie ahead. */
  replay: { readonly message: string; readonly answers: Mark["answers"] } | undefined;

  beginTask(): void {
    this.question = [];
    this.hasTaskActed = this.isInterrupted = this.isCancelled = false;
  }
}

/** What a turn and its trials have in common. */
export interface SharedState {
  readonly run: Run;
  readonly registry: Registry;
  readonly method: Method;
  readonly conversation: string;
  /** When the message came, if the chatbot has dates. */
  readonly now?: string;
  readonly counts: Record<keyof typeof TURN_LIMITS, number>;
  /** Whether a function that may have a side effect has been called. */
  hadSideEffect: boolean;
  /** How many replies there were when the operator declined a call, or its time ran out. */
  declinedAt?: number;
  /** The tools that the replayed turn called, and that this one has not called yet. */
  readonly unreached: string[];
  /** The functions with side effects whose result never arrived. */
  readonly unknownOutcomes: Set<string>;
  /** The replies that a model has written, which need no translation. */
  readonly written: Set<string>;
  readonly watchDraft?: WatchDraft;
}

/** Guardrails that have not checked the message yet, and the state to restore if they block it. */
export interface Checkpoint {
  readonly guardrails: Agent[];
  readonly state: ChatState;
  readonly replies: number;
}

/** The work on one message or timer. */
export class Turn {
  readonly scope = new TurnScope(this);
  progress = new Progress();
  replies: string[] = [];
  isClosed = false;
  /** The active task has called `hand_over`, and goes no further. */
  isTaskHandedOver = false;
  pendingReply = "";
  /** The ensembles whose guardrails apply to this turn. */
  guarded = new Set<string>();
  checkpoint: Checkpoint | undefined;
  /** While a guardrail or a policy's agent runs, the height of the stack below it. Such an agent never hands over. */
  nestedBase: number | undefined;
  /** It is a copy, whose replies may be dropped. */
  isTrial = false;
  /** The member that this copy of a turn tries. */
  trialMember: Agent | undefined;
  /** In a trial, it waits until the trial is chosen. */
  beforeSideEffect: (action: string) => Promise<void> = async () => {};
  private steps = 0;

  constructor(
    readonly shared: SharedState,
    public memory: Memory,
    public text: string,
    private readonly id: string,
  ) {}

  get registry(): Registry {
    return this.shared.registry;
  }

  /** `/init` asks for the greeting, and is nothing that the user said. */
  get isOpening(): boolean {
    return this.text === "/init";
  }

  get click(): string | undefined {
    return /^\/click:(.*)$/s.exec(this.text)?.[1]?.trim();
  }

  /** The active agents, outermost first. */
  get active(): Agent[] {
    return this.memory.stack.map(({ agent }) => this.registry.agent(agent));
  }

  say(text: string): void {
    if (text.trim() === "") return;
    this.replies.push(text);
    this.memory.transcript.push({
      role: "bot",
      text,
      ...(this.shared.written.has(text) && { isWritten: true }),
    });
    this.progress.isAnswered = true;
  }

  /** Says what a model has written, or else the fallback. */
  sayWritten(text: string, fallback: string = ""): void {
    this.shared.written.add(text);
    this.say(text || fallback);
  }

  /** Removes all but the first `count` replies. */
  retractReplies(count: number): void {
    for (const text of this.replies.splice(count)) this.memory.forget("bot", text);
  }

  /** By the args as they are now. */
  get rules(): Rules | undefined {
    return this.registry.definition.rules?.(this.scope);
  }

  get labels(): ChatLabels | undefined {
    return this.registry.definition.flows?.(this);
  }

  /** For work that is no step of its own. */
  get context(): StepContext {
    return { frame: this.shared.run.frame, step: { id: this.id, kind: "tool" } };
  }

  warn(message: string): void {
    warn(this.shared.run.frame, this.id, message);
  }

  count(what: keyof typeof TURN_LIMITS): void {
    if (++this.shared.counts[what] <= TURN_LIMITS[what]) return;
    const agent = this.memory.stack.at(-1)?.agent ?? "main";
    throw new Error(`the turn passed its limit of ${TURN_LIMITS[what]} ${what} in the agent ${agent}`);
  }

  nextId(): string {
    return `${this.id}.${++this.steps}`;
  }

  step<T>(kind: StepInfo["kind"], name: string, action: (context: StepContext) => Promise<T>): Promise<T> {
    return runStep(this.shared.run.frame, { id: this.nextId(), kind, name }, {}, action);
  }

  /** A copy to try an agent in. Nothing that happens there counts unless it is adopted. */
  fork(id: string = this.nextId()): Turn {
    const trial = new Turn(this.shared, new Memory(this.memory.state), this.text, id);
    trial.isTrial = true;
    const copies = Object.entries(this.progress).map(([name, value]) => [
      name,
      value instanceof Map ? new Map(value) : value instanceof Set ? new Set(value) : value,
    ]);
    Object.assign(trial.progress, Object.fromEntries(copies));
    trial.replies = [...this.replies];
    trial.guarded = new Set(this.guarded);
    return trial;
  }

  adopt({ memory, progress, replies, isClosed, isTaskHandedOver, guarded }: Turn): void {
    Object.assign(this, { memory, progress, replies, isClosed, isTaskHandedOver, guarded });
  }
}
