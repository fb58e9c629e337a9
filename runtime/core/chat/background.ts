/**
 * Calls of workflows that wait. Such a call is a run of its own, which the host begins once the turn is stored. Its flow
 * is set aside meanwhile, so the rest of the chatbot goes on.
 */

import type { Value } from "../values/value.js";
import { json } from "./ask.js";
import { runStack } from "./driver.js";
import { callFromStep } from "./functions.js";
import { queueGuardrails } from "./guardrails.js";
import {
  Memory,
  type Activation,
  type BackgroundCall,
  type Outcome,
  type PausedTask,
  type StoredLabel,
} from "./memory.js";
import { abandonFlows, leave, taskOf, type Next } from "./stack.js";
import { asPaused, resume } from "./tasks.js";
import type { Turn } from "./turn.js";
import { fitToProgram, outlinesInUse } from "./upgrade.js";

export const BACKGROUND_REPLIES = {
  begun: "I have started on that, and will tell you here when it is done.",
  unfinished:
    "I am still waiting for the result of your earlier request, and will tell you here when it comes.",
  success: "Your earlier request is done.",
  error: "Sorry, your earlier request could not be completed.",
} as const;

/** How a call ended: what it left in its function's args, and in the labels. */
export type FinishedCall = {
  id: string;
  outcome: Outcome;
  args: readonly (readonly [string, Value])[];
  labels: readonly (readonly [string, StoredLabel])[];
};

/** Marks the flow, which is set aside before its next state runs. */
export function beginCall(
  { memory, shared }: Turn,
  activation: Activation,
  id: string,
  call: Pick<BackgroundCall, "name" | "values" | "from">,
): void {
  const recorded = { name: call.name, arguments: json(call.values) };
  const earlier = memory.takeEarlierCall(recorded);
  memory.recordCall(earlier ?? recorded);
  // The program has changed, and the first call's result is not known here.
  if (earlier) memory.outcomes.set(call.name, "error");
  else activation.awaits = { id: `${shared.conversation}.${id}`, ...call };
}

/** Returns nothing if the agent on top can run. One that waits for a result cannot start a second time. */
export function holdBack(turn: Turn, top: Activation): Next | undefined {
  const { memory, registry } = turn;
  const { awaits, agent } = top;
  const isAside = memory.background.some(({ stack, base }) =>
    stack.slice(base).some((each) => each.agent === agent),
  );
  if (!awaits && !isAside) return undefined;
  top.awaits = undefined;
  const flows = takeFlows(turn);
  if (awaits) {
    const stack = [...memory.stack, ...flows].map((each) => ({ ...each, marks: undefined }));
    const given = flows
      .flatMap((flow) => registry.agent(flow.agent).args?.map((arg) => `${flow.agent}.${arg}`) ?? [])
      .filter((cell) => !registry.aliases.has(cell) && !registry.remembered.has(cell))
      .map((cell) => [cell, memory.args.get(cell) ?? null] as const);
    const outlines = outlinesInUse(conversationOf(turn, stack));
    memory.background = [
      ...memory.background,
      { ...awaits, stack, base: memory.stack.length, given, outlines },
    ];
  }
  if (!awaits) turn.say(BACKGROUND_REPLIES.unfinished);
  else if (!turn.progress.isAnswered) turn.say(BACKGROUND_REPLIES.begun);
  memory.stack.push(...flows.slice(0, 1));
  return leave(turn, "success", "it waits for a result");
}

/** The body of a call's own run, whose turn has the state in which the call was made. */
export async function runCall(turn: Turn, id: string): Promise<FinishedCall> {
  const { memory } = turn;
  const call = memory.background.find((each) => each.id === id);
  if (!call) throw new Error(`there is no call ${id}`);
  const { name, values, from } = call;
  memory.stack = [];
  const isSuccess = await callFromStep(turn, name, values, { from });
  const isOwn = ([cell]: readonly [string, unknown]): boolean => cell.startsWith(`${name}.`);
  return {
    id,
    outcome: isSuccess ? "success" : "error",
    args: [...memory.args].filter(isOwn),
    labels: (memory.labels?.cells ?? []).filter((entry) => isOwn(entry) || !entry[0].includes(".")),
  };
}

/** Continues the flow that made the call. */
export async function finishCall(turn: Turn, { id, outcome, args, labels }: FinishedCall): Promise<void> {
  const { memory, scope } = turn;
  const call = memory.background.find((each) => each.id === id);
  if (!call) return;
  memory.background = memory.background.filter((each) => each !== call);
  const interrupted = asPaused(turn, takeFlows(turn));
  for (const cell of memory.args.keys()) if (cell.startsWith(`${call.name}.`)) scope.set(cell, null, {});
  for (const [cell, value] of [...call.given, ...args]) scope.setIfFits(cell, value);
  for (const [cell, value] of call.given) if (value !== null) memory.given.set(cell, "");
  for (const [cell, label] of labels) turn.labels?.set(cell, label);
  memory.outcomes.set(call.name, outcome);
  memory.silence = 0;
  // A turn that fails from here on is stored, or the host would bring the result again and again.
  turn.shared.hadSideEffect = true;

  const aside = conversationOf(turn, call.stack);
  fitToProgram(aside, call.outlines);
  const { stack } = aside.memory;
  if (stack.length === call.stack.length && stack.every(({ state }) => state !== "start")) {
    // If the conversation has closed meanwhile, it opens again, with its guardrails and policies.
    if (memory.stack.length === 0) memory.stack = stack.slice(0, call.base);
    queueGuardrails(turn);
    turn.checkpoint = undefined;
    const base = memory.stack.length;
    memory.stack.push(...stack.slice(call.base));
    await runStack(turn, base);
  }
  if (turn.replies.length === 0) turn.say(BACKGROUND_REPLIES[outcome]);
  if (interrupted && !turn.isClosed && !turn.isTaskHandedOver) await goOn(turn, interrupted);
}

/** Asks the interrupted task's question again, or pauses that task if another question is open. */
async function goOn(turn: Turn, task: PausedTask): Promise<void> {
  const { memory } = turn;
  const base = memory.stack.length;
  memory.paused = [task, ...memory.paused];
  if (taskOf(turn).length === 0 && resume(turn, task) === "continue") await runStack(turn, base);
}

/** Removes the agents above the innermost ensemble, or those of the guardrail or policy that is running. */
function takeFlows(turn: Turn): Activation[] {
  const { memory, nestedBase } = turn;
  if (nestedBase !== undefined) return memory.stack.splice(nestedBase);
  const all = [...memory.stack];
  abandonFlows(turn);
  return all.slice(memory.stack.length);
}

function conversationOf(
  { memory, registry }: Turn,
  stack: readonly Activation[],
): Pick<Turn, "memory" | "registry"> {
  return { registry, memory: new Memory({ ...memory.state, stack, paused: [] }) };
}
