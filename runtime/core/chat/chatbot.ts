import { Interruption, messageOf } from "../errors.js";
import type { Run } from "../run.js";
import { z, type Schema } from "../values/schema.js";
import type { Value, ValueMap } from "../values/value.js";
import { defineWorkflow, type Definition, type Workflow } from "../workflow.js";
import { finishCall, runCall, type FinishedCall } from "./background.js";
import { Registry } from "./registry.js";
import type { ChatbotDefinition, Method } from "./definition.js";
import type { WatchDraft } from "./drafts.js";
import { queueGuardrails, Blocked, guardReplies, runGuardrails } from "./guardrails.js";
import {
  completeHandOver,
  forwardMessage,
  handOverTimeout,
  isWithPerson,
  relay,
  type HandOverEvent,
} from "./hand-over.js";
import { translatedReplies } from "./language.js";
import { Memory, type ChatState } from "./memory.js";
import { applyTimers, resetMissCounts, nextTimer } from "./policies.js";
import { DEFAULT_REPLIES } from "./prompts.js";
import { abandonFlows, enter } from "./stack.js";
import { runTasks } from "./tasks.js";
import { Turn, type SharedState } from "./turn.js";
import { fitToProgram, leaveUnfinished, outlinesInUse, skipUnreached } from "./upgrade.js";
import { recall } from "./user-memory.js";

/** A message, the seconds for which there has been none, or what a person does after a hand-over. */
export interface ChatEvent extends HandOverEvent {
  /** The channel's id for the message. */
  id?: string;
  /** Who wrote the message, if the host has verified that. */
  user?: string;
  /** The message was written before the user had the latest replies. */
  isEarly?: boolean;
  /** The day and the time, if the chatbot has dates. */
  now?: string;
  /** The workflow that a flow was waiting for has ended. */
  finished?: FinishedCall;
}

export interface TurnResult {
  replies: string[];
  state: ChatState;
  /** The seconds after the user's last message at which a timer is due. */
  wakeAfter: number | null;
  /** A policy has ended the conversation. Another message starts it over. */
  isClosed: boolean;
  /** What went wrong, if the turn failed after a side effect. Any earlier failure is thrown. */
  error: string | null;
}

export interface TurnContext {
  /** Absent in a new conversation. */
  state?: ChatState;
  /** A later turn had a side effect and cannot be finished, so the steps in `state` must not run again. */
  isOutdated?: boolean;
  /** If this turn replays an unfinished one, the tool of each side effect that that one had. */
  earlierSideEffects?: readonly string[];
  /** The id that is passed to an external agent. */
  conversation: string;
  method?: Method;
  /** Returns fields for the host to store in the result. It is called at the end of the turn. */
  remember?: () => ValueMap;
  watchDraft?: WatchDraft;
}

export interface Chatbot {
  readonly definition: ChatbotDefinition;
  /** The next turn of a conversation, as a workflow that any host can run. */
  turn(context: TurnContext): Workflow<ChatEvent, TurnResult & Value>;
  /** A call in the `background` of a state, as a workflow too. */
  call(conversation: string, id: string): Workflow<{ state: ChatState & Value }, FinishedCall>;
}

export function defineChatbot(definition: ChatbotDefinition): Chatbot {
  const { name, config, keys } = definition;
  const called = Object.values(definition.functions ?? {}).flatMap((each) =>
    each.kind === "workflow" ? each.workflow.definition : [],
  );
  const usesFiles = called.some((each) => each.usesFiles);
  const exampleFiles: Definition["exampleFiles"] = () =>
    called.flatMap((each) => each.exampleFiles?.() ?? []);
  const registry = new Registry(definition);
  const inputs = {
    message: z.optional(z.string()),
    silence: z.optional(z.number()),
    elapsed: z.optional(z.number()),
    id: z.optional(z.string()),
    user: z.optional(z.string()),
    isEarly: z.optional(z.boolean()),
    now: z.optional(z.string()),
    finished: z.optional(stored<FinishedCall>()),
    personSays: z.optional(z.string()),
    handsBack: z.optional(z.boolean()),
  };
  const base = { name, goal: name, config, keys, usesFiles, exampleFiles };
  const sharedBy = (run: Run, context: TurnContext, now?: string): SharedState => ({
    run,
    registry,
    method: context.method ?? definition.method ?? "merging",
    conversation: context.conversation,
    now,
    counts: { moves: 0, "model calls": 0, "function calls": 0 },
    hadSideEffect: context.earlierSideEffects !== undefined,
    unreached: [...(context.earlierSideEffects ?? [])],
    unknownOutcomes: new Set(),
    written: new Set(),
    watchDraft: context.watchDraft,
  });
  return {
    definition,
    turn: (context) =>
      defineWorkflow({ ...base, inputs }, async (run: Run, event: ChatEvent) => {
        const result = await takeTurn(sharedBy(run, context, event.now), context, event);
        // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- It is plain data, but an interface has no index signature.
        return { ...result, ...context.remember?.() } as TurnResult & Value;
      }),
    call: (conversation, id) =>
      defineWorkflow(
        {
          ...base,
          inputs: { state: stored<ChatState & Value>() },
          events: called.flatMap(({ events = [] }) => events),
        },
        (run: Run, { state }: { state: ChatState & Value }) =>
          runCall(new Turn(sharedBy(run, { conversation }), new Memory(state), "", "1"), id),
      ),
  };
}

/** For data that the engine itself wrote, and the host only passes back. */
function stored<T>(): Schema<T> {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- See above.
  return z.value() as Schema<T>;
}

export function isChatbot(program: Chatbot | Workflow): program is Chatbot {
  return "turn" in program;
}

async function takeTurn(
  shared: SharedState,
  { state, isOutdated }: Pick<TurnContext, "state" | "isOutdated">,
  event: ChatEvent,
): Promise<TurnResult> {
  const { message, user = null } = event;
  const memory = new Memory(state);
  memory.user ??= user;
  const text = message ?? memory.lastMessage;
  const turn = new Turn(shared, memory, text, String(++memory.turns));
  turn.progress.isEarly = event.isEarly === true;
  // Labels that this program does not keep up would be wrong for a later one.
  if (turn.labels) turn.labels.begin(state);
  else memory.labels = undefined;
  fitToProgram(turn, state?.outlines);
  if (isOutdated) leaveUnfinished(turn);
  for (const [cell, value] of memory.args) if (turn.registry.typeOf(cell)) turn.scope.setIfFits(cell, value);
  const storeMemory = await recall(turn);
  let error = null;
  let isChatbots = !state?.handOver;
  try {
    if (state?.handOver) isChatbots = await relay(turn, state.handOver, event);
    const needsGuard = isChatbots && (await handle(turn, event));
    await forwardMessage(turn);
    if (needsGuard) await guardReplies(turn);
  } catch (thrown) {
    // A turn with a side effect must be stored, or the user's next try would repeat it. Any other can be dropped.
    if (thrown instanceof Interruption || !shared.hadSideEffect) throw thrown;
    error = recoverFromError(turn, thrown);
    await forwardMessage(turn);
  }
  if (event.personSays === undefined) completeHandOver(turn);
  await storeMemory();
  skipUnreached(turn);
  const replies = event.personSays === undefined ? await translatedReplies(turn) : turn.replies;
  if (turn.isClosed) turn.memory.forgetConversation();
  return {
    replies,
    state: { ...turn.memory.state, outlines: outlinesInUse(turn) },
    wakeAfter: wakeAfter(turn),
    isClosed: turn.isClosed,
    error,
  };
}

/** The chatbot's own timers run for as long as it serves, which is until a person writes. */
function wakeAfter(turn: Turn): number | null {
  const own = isWithPerson(turn.memory.handOver) ? null : nextTimer(turn);
  const timeout = handOverTimeout(turn);
  return timeout === undefined ? own : Math.min(timeout, own ?? Infinity);
}

/** Returns whether there may be replies that the `after` guardrails must see. */
async function handle(turn: Turn, event: ChatEvent): Promise<boolean> {
  try {
    await (event.message === undefined ? handleSilence(turn, event) : handleMessage(turn));
    return true;
  } catch (thrown) {
    if (!(thrown instanceof Blocked)) throw thrown;
    return thrown.followsReplies;
  }
}

async function handleMessage(turn: Turn): Promise<void> {
  turn.memory.silence = 0;
  // Only the journal records it, since no guardrail has seen it.
  if (turn.text.startsWith("/click link")) return;
  if (!turn.isOpening) turn.memory.transcript.push({ role: "user", text: turn.text });
  if (turn.memory.stack.length === 0) {
    turn.memory.opened.clear();
    enter(turn, turn.registry.agent("main"));
  }
  await runTasks(turn);
  // Later model calls see even a message that no agent handled.
  await runGuardrails(turn);
  if (turn.replies.length === 0 && !turn.isOpening) addDefaultReply(turn);
  resetMissCounts(turn);
}

/** Steps may choose to say nothing, but a model's answer never leaves the user without a reply. */
function addDefaultReply(turn: Turn): void {
  const { progress, registry } = turn;
  if (turn.isClosed) turn.say(DEFAULT_REPLIES.farewell);
  else if (progress.declinedBy.size > 0 || progress.isInterrupted) turn.say(DEFAULT_REPLIES.notUnderstood);
  else if ([...progress.finished.keys()].some((name) => registry.agent(name).kind === "llm"))
    turn.say(DEFAULT_REPLIES.anythingElse);
}

async function handleSilence(turn: Turn, { silence = 0, finished }: ChatEvent): Promise<void> {
  queueGuardrails(turn);
  // The guardrails have already checked the last message, and no `user` step may consume it again.
  turn.checkpoint = undefined;
  turn.progress.isConsumed = true;
  await (finished ? finishCall(turn, finished) : applyTimers(turn, silence));
}

/** Drops what the guardrails have not checked. An LLM agent stays active, since it knows what its functions did. */
function recoverFromError(turn: Turn, thrown: unknown): string {
  const isGuarded = turn.active.some((agent) => agent.kind === "ensemble" && agent.guardrails?.after?.length);
  if (isGuarded || turn.pendingReply) turn.retractReplies(0);
  if (turn.checkpoint) turn.memory.forget("user", turn.text);
  if (turn.nestedBase !== undefined) turn.memory.stack.splice(turn.nestedBase);
  else if (!turn.pendingReply && turn.memory.stack.at(-1)?.state !== null) abandonFlows(turn);
  turn.say(DEFAULT_REPLIES.failed);
  return messageOf(thrown);
}
