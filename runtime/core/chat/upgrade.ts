/** Carries a stored conversation over to a program that has changed since. */

import { lookUp } from "../values/value.js";
import { align } from "./alignment.js";
import type { Outline } from "./definition.js";
import { firstReleaseNames } from "./first-release.js";
import { realName } from "./functions.js";
import type { Activation, ChatState, Memory, RecordedCall } from "./memory.js";
import { abandonFlows, freshActivation, hasTestsAhead, scriptOf } from "./stack.js";
import type { Turn } from "./turn.js";

type Conversation = Pick<Turn, "memory" | "registry">;

/** Finds, in the current outline, the index of the step that a stored name belongs to. */
export interface StoredNames {
  /** `subflow` is the one that returns to the state, if it is not the activation's own. */
  state(name: string, subflow?: string): number | undefined;
  counter(name: string): number | undefined;
}

export function outlinesInUse({ memory, registry }: Conversation): ChatState["outlines"] {
  const entries = activationsIn(memory)
    .flatMap((each) => [each, ...(each.marks ?? []).flatMap(({ stack }) => stack)])
    .flatMap(({ agent, state }) => {
      const outline = state !== null && registry.outlineOf(agent);
      return outline ? [[agent, outline] as const] : [];
    });
  return Object.fromEntries(entries);
}

/** Each agent continues from its step. If that step is gone, the agent restarts and skips the calls that it made. */
export function fitToProgram(turn: Conversation, stored: ChatState["outlines"]): void {
  const { memory, registry } = turn;
  const hasChanged = Object.entries(stored ?? {}).some(
    ([agent, outline]) => JSON.stringify(outline) !== JSON.stringify(registry.outlineOf(agent)),
  );
  const update = (activation: Activation): Activation => ({
    ...activation,
    // spexc 0.1.0 stored only which functions the whole conversation had called.
    calls:
      activation.calls ??
      [...memory.outcomes.keys()].filter((name) => !registry.find(name)).map((name) => ({ name })),
    marks: hasChanged ? undefined : activation.marks,
  });
  memory.paused = memory.paused.flatMap((task) => {
    const { stack, isWhole } = fitStack(turn, task.stack.map(update), stored);
    if (!isWhole || !registry.find(task.agent)) return [];
    // A yes or no to a question that was not stored cannot be asked for again.
    const isLost = (each: Activation): boolean =>
      each.isWaiting && !each.question && hasTestsAhead(registry, each);
    return { ...task, stack: stack.flatMap((each) => (isLost(each) ? (restart(turn, each) ?? []) : each)) };
  });
  const { stack, isWhole } = fitStack(turn, memory.stack.map(update), stored);
  memory.stack = stack;
  if (!isWhole) abandonFlows(turn);
  const top = memory.stack.at(-1);
  if (top?.isWaiting) top.question ??= lastReplies(memory);
}

/** It is not whole if an agent is gone, and its caller cannot start again. */
function fitStack(
  turn: Conversation,
  activations: readonly Activation[],
  stored: ChatState["outlines"],
): { stack: Activation[]; isWhole: boolean } {
  const stack: Activation[] = [];
  for (const [index, activation] of activations.entries()) {
    const callee = activations[index + 1]?.agent;
    const hasLostCallee = callee !== undefined && !turn.registry.find(callee) && activation.state !== null;
    const carried = hasLostCallee ? undefined : carryOver(turn, activation, stored, callee);
    const fitted = carried ?? restart(turn, activation);
    if (fitted) stack.push(fitted);
    if (!carried) return { stack, isWhole: fitted !== undefined };
  }
  return { stack, isWhole: true };
}

function activationsIn({ stack, paused }: Memory): Activation[] {
  return [...stack, ...paused.flatMap((task) => task.stack)];
}

/** spexc 0.1.0 stored no question. */
function lastReplies({ transcript }: Memory): string[] {
  const since = transcript.slice(transcript.findLastIndex(({ role }) => role === "user") + 1);
  return since.flatMap((line) => (line.role === "bot" ? line.text : []));
}

/** For a turn that had a side effect and cannot be finished: the steps under way must not run again. */
export function leaveUnfinished(turn: Conversation): void {
  abandonFlows(turn);
  const main = turn.registry.agent("main");
  if (turn.memory.stack.length > 0 || main.kind !== "flow") return;
  const skips = turn.registry.functionNames.map((name) => ({ name }));
  turn.memory.stack.push({ ...freshActivation(main, main.script), skips });
}

/** A call that the replayed turn made may come in a later turn of the changed program. */
export function skipUnreached({ memory, registry, shared }: Turn): void {
  for (const tool of shared.unreached) {
    const name = registry.functionNames.find((each) => realName(registry.findFunction(each), each) === tool);
    const skip = { name: name ?? tool };
    for (const activation of activationsIn(memory))
      if (activation.state !== null) activation.skips = [...(activation.skips ?? []), skip];
  }
}

function restart(
  { registry }: Conversation,
  { agent: name, calls = [], skips = [] }: Activation,
): Activation | undefined {
  const agent = registry.find(name);
  return agent && { ...freshActivation(agent, scriptOf(agent)), skips: [...skips, ...calls] };
}

function carryOver(
  { memory, registry }: Conversation,
  activation: Activation,
  stored: ChatState["outlines"],
  callee?: string,
): Activation | undefined {
  const agent = registry.find(activation.agent);
  if (!agent) return undefined;
  if (activation.state === null) return agent.kind === "flow" ? undefined : activation;
  if (activation.state === "start") return scriptOf(agent) && activation;
  const [before, after] = [stored && lookUp(stored, agent.name), registry.outlineOf(agent.name)];
  if (!after) return undefined;
  const newSteps = summariesOf(after);
  if (!before)
    return rename(activation, after, firstReleaseNames(activation, after.shape, newSteps, memory, callee));

  const oldSteps = summariesOf(before);
  const pairs =
    before.shape === after.shape
      ? new Map(oldSteps.map((_, index) => [index, index]))
      : align(oldSteps, newSteps);
  const find = (name: string): number | undefined =>
    pairs.get(before.steps.findIndex((step) => typeof step !== "string" && step[1] === name));
  const skips = [...(activation.skips ?? []), ...callsAheadAgain(activation, oldSteps, newSteps, pairs)];
  return rename({ ...activation, skips }, after, { state: find, counter: find });
}

function summariesOf({ steps }: Outline): string[] {
  return steps.map((step) => (typeof step === "string" ? step : step[0]));
}

/** A call that has changed places with other steps may lie ahead of the conversation again. */
function callsAheadAgain(
  { calls = [] }: Activation,
  before: readonly string[],
  after: readonly string[],
  pairs: ReadonlyMap<number, number>,
): RecordedCall[] {
  const kept = new Set(pairs.values());
  const added = after.filter((_, index) => !kept.has(index));
  const moved = before.filter(
    (step, index) => step.startsWith("call ") && !pairs.has(index) && added.includes(step),
  );
  return calls.filter(({ name }) =>
    moved.some((step) => step === `call function ${name}` || !step.startsWith("call function ")),
  );
}

/** The activation in the names of the current outline, if that has its state and those that its subflows return to. */
function rename(activation: Activation, { steps }: Outline, names: StoredNames): Activation | undefined {
  const nameAt = (index: number = -1): string | undefined => {
    const step = steps[index];
    return typeof step === "object" ? step[1] : undefined;
  };
  const state = nameAt(names.state(activation.state ?? ""));
  const subflows = activation.subflows.flatMap(({ name, returnTo: old }) => {
    const returnTo = nameAt(names.state(old, name));
    return returnTo === undefined ? [] : [{ name, returnTo }];
  });
  const tries = activation.tries.flatMap(([old, count]) => {
    const counter = nameAt(names.counter(old));
    return counter === undefined ? [] : [[counter, count] as const];
  });
  if (state === undefined || subflows.length < activation.subflows.length) return undefined;
  return { ...activation, state, subflows, tries, shape: undefined };
}
