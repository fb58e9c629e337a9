import { Interruption, messageOf } from "../errors.js";
import type { Run } from "../run.js";
import { z } from "../values/schema.js";
import type { Value, ValueMap } from "../values/value.js";
import { defineWorkflow, type Workflow } from "../workflow.js";
import { Cast } from "./cast.js";
import { deferRequests } from "./deferred.js";
import type { ChatbotDefinition, Method } from "./definition.js";
import { drive } from "./driver.js";
import { armGuardrails, Blocked, guardReplies, passGuardrails } from "./guardrails.js";
import { Memory, type ChatState } from "./memory.js";
import { applyTimers, endRunsOfMisses, nextTimer } from "./policies.js";
import { STOCK_REPLIES } from "./prompts.js";
import { abandonFlows, enter } from "./stack.js";
import { Turn, type Setting } from "./turn.js";
import { fitToProgram, leaveUnfinished, outlinesInUse } from "./upgrade.js";

/** A message, or the seconds for which there has been none. */
export interface ChatEvent {
  message?: string;
  silence?: number;
  /** The channel's id for the message. */
  id?: string;
}

export interface TurnResult {
  replies: string[];
  state: ChatState;
  /** The seconds after the user's last message at which a timer is due. */
  wakeAfter: number | null;
  /** A policy has ended the conversation. Another message starts it over. */
  isClosed: boolean;
  /** What went wrong, if the turn failed after a function had acted. Any earlier failure is thrown. */
  error: string | null;
}

export interface TurnContext {
  /** Absent in a new conversation. */
  state?: ChatState;
  /** A later turn has acted and cannot be finished, so the steps in `state` must not run again. */
  isOutdated?: boolean;
  /** The id that an external agent is given. */
  conversation: string;
  method?: Method;
  /** What the host keeps in the result beside the turn's own fields. It is asked at the end of the turn. */
  remember?: () => ValueMap;
}

export interface Chatbot {
  readonly definition: ChatbotDefinition;
  /** The next turn of a conversation, as a workflow that any host can run. */
  turn(context: TurnContext): Workflow<ChatEvent, TurnResult & Value>;
}

export function defineChatbot(definition: ChatbotDefinition): Chatbot {
  const { name, config, keys } = definition;
  const cast = new Cast(definition);
  const inputs = {
    message: z.optional(z.string()),
    silence: z.optional(z.number()),
    id: z.optional(z.string()),
  };
  return {
    definition,
    turn: ({ conversation, remember, method = definition.method ?? "merging", ...start }) =>
      defineWorkflow({ name, goal: name, config, keys, inputs }, async (run: Run, event: ChatEvent) => {
        const spent = { moves: 0, "model calls": 0, "function calls": 0 };
        const result = await takeTurn(
          { run, cast, method, conversation, spent, hasActed: false, unanswered: new Set() },
          start,
          event,
        );
        // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- It is plain data, but an interface has no index signature.
        return { ...result, ...remember?.() } as TurnResult & Value;
      }),
  };
}

export function isChatbot(program: Chatbot | Workflow): program is Chatbot {
  return "turn" in program;
}

async function takeTurn(
  setting: Setting,
  { state, isOutdated }: Pick<TurnContext, "state" | "isOutdated">,
  { message, silence = 0 }: ChatEvent,
): Promise<TurnResult> {
  const memory = new Memory(state);
  const text = message ?? memory.lastMessage;
  const turn = new Turn(setting, memory, text, String(++memory.turns));
  fitToProgram(turn, state?.outlines);
  if (isOutdated) leaveUnfinished(turn);
  let error = null;
  try {
    await (message === undefined ? wake(turn, silence) : hear(turn)).then(
      () => guardReplies(turn),
      (thrown: unknown) => {
        if (!(thrown instanceof Blocked)) throw thrown;
        return thrown.followsReplies ? guardReplies(turn) : undefined;
      },
    );
  } catch (thrown) {
    // A turn that has only read can be dropped. One that has acted must be kept, or the user's next try would act again.
    if (thrown instanceof Interruption || !setting.hasActed) throw thrown;
    error = giveUp(turn, thrown);
  }
  return {
    replies: turn.replies,
    state: { ...turn.memory.state, outlines: outlinesInUse(turn) },
    wakeAfter: nextTimer(turn),
    isClosed: turn.isClosed,
    error,
  };
}

async function hear(turn: Turn): Promise<void> {
  turn.memory.silence = 0;
  // Only the journal records it, since no guardrail has seen it.
  if (turn.text.startsWith("/click link")) return;
  if (!turn.isOpening) turn.memory.transcript.push({ role: "user", text: turn.text });
  if (turn.memory.stack.length === 0) {
    turn.memory.opened.clear();
    enter(turn, turn.cast.agent("main"));
  }
  await drive(turn);
  // Models will read even a message that nobody acted on.
  await passGuardrails(turn);
  if (turn.replies.length === 0 && !turn.isOpening) breakSilence(turn);
  endRunsOfMisses(turn);
  deferRequests(turn);
}

/** Steps may choose to say nothing, but no user is left unanswered because of what a model said. */
function breakSilence(turn: Turn): void {
  const { facts, cast } = turn;
  if (turn.isClosed) turn.say(STOCK_REPLIES.farewell);
  else if (facts.quitters.size > 0) turn.say(STOCK_REPLIES.notUnderstood);
  else if ([...facts.finished.keys()].some((name) => cast.agent(name).kind === "llm"))
    turn.say(STOCK_REPLIES.anythingElse);
}

async function wake(turn: Turn, silence: number): Promise<void> {
  armGuardrails(turn);
  // The last message has had its verdict, and no `user` step may take it again.
  turn.checkpoint = undefined;
  turn.facts.isTaken = true;
  await applyTimers(turn, silence);
}

/** What no guardrail has passed is neither sent nor kept. An LLM agent can go on, since it knows what its functions did. */
function giveUp(turn: Turn, thrown: unknown): string {
  const isGuarded = turn.active.some((agent) => agent.kind === "ensemble" && agent.guardrails?.after?.length);
  if (isGuarded || turn.pendingReply) turn.unsay(0);
  if (turn.checkpoint) turn.memory.forget("user", turn.text);
  if (turn.asideFloor !== undefined) turn.memory.stack.splice(turn.asideFloor);
  else if (!turn.pendingReply && turn.memory.stack.at(-1)?.state !== null) abandonFlows(turn);
  turn.say(STOCK_REPLIES.failed);
  return messageOf(thrown);
}
