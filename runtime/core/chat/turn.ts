import { warn, type StepContext } from "../frame.js";
import type { StepInfo } from "../host.js";
import type { Run } from "../run.js";
import { runStep } from "../steps/attempt.js";
import type { ValueMap } from "../values/value.js";
import type { Cast } from "./cast.js";
import type { Choice } from "./choice.js";
import type { Agent, Method } from "./definition.js";
import { Memory, type ChatState } from "./memory.js";
import { TurnScope } from "./scope.js";

/** What one turn may do, so that no loop hangs a server or runs up a bill. */
export const TURN_LIMITS = { moves: 10_000, "model calls": 100, "function calls": 1000 } as const;

/** What is known about the message in hand. */
export class Facts {
  /** An agent has replied to it. */
  isAnswered = false;
  /** A `user` step has taken it. */
  isTaken = false;
  /** An agent did what it asked. */
  isServed = false;
  /** The agents that it was not for. */
  readonly quitters = new Set<string>();
  /** The agents that finished after it came, with what each said of how it went. */
  readonly finished = new Map<string, string>();
  /** The agents whose args have been looked for in it. */
  readonly read = new Set<string>();
  /** The agents that an ensemble chose for it. */
  readonly chosen = new Set<string>();
  /** The ensembles that have seen a second request in it, and have yet to hand that on. */
  readonly owing = new Set<string>();
  /** The agents whose fallback has answered it. */
  readonly missed = new Set<string>();
  /** By the wording of the test. Those on prose hold only until an arg changes. */
  readonly intentVerdicts = new Map<string, boolean>();
  readonly proseVerdicts = new Map<string, boolean>();
  /** Who should have it next, if a model has said so already. */
  choice: (Choice & { ensemble: Agent }) | undefined;
  /** The answer that the ensemble's own call gave for the member that it chose. */
  prepared: ValueMap | undefined;
}

/** What a turn and its trials have in common. */
export interface Setting {
  readonly run: Run;
  readonly cast: Cast;
  readonly method: Method;
  readonly conversation: string;
  readonly spent: Record<keyof typeof TURN_LIMITS, number>;
  /** Whether a function that may have a side effect has been called. */
  hasActed: boolean;
  /** The functions with side effects whose answer never came. */
  readonly unanswered: Set<string>;
}

/** Guardrails that have yet to pass the message, and what to go back to if they do not. */
export interface Checkpoint {
  readonly guardrails: Agent[];
  readonly state: ChatState;
  readonly replies: number;
}

/** The work on one message or timer. */
export class Turn {
  readonly scope = new TurnScope(this);
  facts = new Facts();
  replies: string[] = [];
  isClosed = false;
  pendingReply = "";
  /** The ensembles whose guardrails apply to this turn. */
  guarded = new Set<string>();
  checkpoint: Checkpoint | undefined;
  /** The agents below this height are waiting for one that was run aside, which hands nothing over. */
  asideFloor: number | undefined;
  /** The member that this copy of a turn tries. */
  onTrial: Agent | undefined;
  /** In a trial, it waits until the trial is chosen. */
  beforeActing: (action: string) => Promise<void> = async () => {};
  private steps = 0;

  constructor(
    readonly setting: Setting,
    public memory: Memory,
    public text: string,
    private readonly id: string,
  ) {}

  get cast(): Cast {
    return this.setting.cast;
  }

  /** `/init` asks for the greeting, and is nothing that the user said. */
  get isOpening(): boolean {
    return this.text === "/init";
  }

  get click(): string | undefined {
    return /^\/click:(.*)$/s.exec(this.text)?.[1]?.trim();
  }

  /** The agents at work, outermost first. */
  get active(): Agent[] {
    return this.memory.stack.map(({ agent }) => this.cast.agent(agent));
  }

  say(text: string): void {
    if (text.trim() === "") return;
    this.replies.push(text);
    this.memory.transcript.push({ role: "bot", text });
    this.facts.isAnswered = true;
  }

  /** Takes back all but the first `count` replies. */
  unsay(count: number): void {
    for (const text of this.replies.splice(count)) this.memory.forget("bot", text);
  }

  warn(message: string): void {
    warn(this.setting.run.frame, this.id, message);
  }

  spend(what: keyof typeof TURN_LIMITS): void {
    if (++this.setting.spent[what] <= TURN_LIMITS[what]) return;
    const agent = this.memory.stack.at(-1)?.agent ?? "main";
    throw new Error(`the turn passed its limit of ${TURN_LIMITS[what]} ${what} in the agent ${agent}`);
  }

  nextId(): string {
    return `${this.id}.${++this.steps}`;
  }

  step<T>(kind: StepInfo["kind"], name: string, action: (context: StepContext) => Promise<T>): Promise<T> {
    return runStep(this.setting.run.frame, { id: this.nextId(), kind, name }, {}, action);
  }

  /** A copy to try an agent in. Nothing that happens there counts unless it is adopted. */
  fork(): Turn {
    const trial = new Turn(this.setting, new Memory(this.memory.state), this.text, this.nextId());
    const copies = Object.entries(this.facts).map(([name, fact]) => [
      name,
      fact instanceof Map ? new Map(fact) : fact instanceof Set ? new Set(fact) : fact,
    ]);
    Object.assign(trial.facts, Object.fromEntries(copies));
    trial.replies = [...this.replies];
    trial.guarded = new Set(this.guarded);
    return trial;
  }

  adopt({ memory, facts, replies, isClosed, guarded }: Turn): void {
    Object.assign(this, { memory, facts, replies, isClosed, guarded });
  }
}
