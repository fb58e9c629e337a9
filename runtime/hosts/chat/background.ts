import type { BackgroundCall, FinishedCall } from "../../core/index.js";
import type { Outcome } from "../run/index.js";
import { wakeTimeOf } from "../suspension.js";
import type { Conversation } from "./conversation.js";
import type { Pause, WaitingCall, WaitingWorkflow } from "./options.js";
import type { ConversationStore } from "./store.js";

/** Runs a call's workflow until it ends or waits. */
export type RunCall = (call: BackgroundCall) => Promise<Outcome>;

/** The workflows that a conversation's flows wait for. */
export async function workflowsOf(
  store: ConversationStore,
  calls: readonly BackgroundCall[],
): Promise<WaitingWorkflow[]> {
  return await Promise.all(
    calls.map(async ({ id, name, values }) => ({
      id,
      sender: store.sender,
      workflow: name,
      arguments: values,
      waits: [],
      approvals: [],
      ...(await store.pauseOf(id)),
    })),
  );
}

/** Runs each workflow that can go on, and gives the conversation a turn for each that has ended. */
export async function advanceWorkflows(
  store: ConversationStore,
  conversation: Conversation,
  run: RunCall,
  now: number,
): Promise<void> {
  // A turn that takes a result may make another call.
  const seen = new Set<string>();
  for (let call; (call = conversation.background.find(({ id }) => !seen.has(id)));) {
    const { id } = call;
    seen.add(id);
    const pause = await store.pauseOf(id);
    if (pause && wakeTimeIn(pause) > now && !(await store.isOverdue(pause.approvals, now))) continue;
    await store.notePause(id, undefined);
    const finished = (await store.resultOf(id)) ?? (await attempt(store, call, run));
    if (finished && conversation.isFree) await conversation.takeResult(finished);
  }
}

async function attempt(
  store: ConversationStore,
  call: BackgroundCall,
  run: RunCall,
): Promise<FinishedCall | undefined> {
  const { id } = call;
  const { status, waits = [], questions } = await run(call);
  if (status === "paused") await store.notePause(id, { waits, approvals: store.approvalsIn(id, questions) });
  return status === "failed" ? { id, outcome: "error", args: [], labels: [] } : await store.resultOf(id);
}

/** Those of its unfinished turn, and those of its workflows. */
export async function approvalsOf(
  store: ConversationStore,
  conversation: Conversation,
): Promise<WaitingCall[]> {
  const workflows = await workflowsOf(store, conversation.background);
  return [conversation, ...workflows].flatMap(({ approvals }) => approvals);
}

export async function awaitedBy(
  store: ConversationStore,
  conversation: Conversation,
): Promise<Record<"hand-overs" | "approvals" | "workflows", boolean>> {
  return {
    "hand-overs": conversation.isHandedOver,
    approvals: (await approvalsOf(store, conversation)).length > 0,
    workflows: conversation.background.length > 0,
  };
}

/** When the conversation has something to do without a message, in milliseconds. */
export async function dueTimesOf(store: ConversationStore, conversation: Conversation): Promise<number[]> {
  const deadlines = (await approvalsOf(store, conversation)).map((call) => store.deadlineOf(call));
  const ofWorkflows = conversation.background.map(async ({ id }) => {
    const pause = await store.pauseOf(id);
    // A result waits for whatever frees the conversation.
    return pause ? wakeTimeIn(pause) : conversation.isFree ? 0 : Infinity;
  });
  return [conversation.dueAt ?? Infinity, ...(await Promise.all([...deadlines, ...ofWorkflows]))];
}

function wakeTimeIn({ waits }: Pause): number {
  const time = wakeTimeOf(waits);
  return time === undefined ? Infinity : Date.parse(time);
}
