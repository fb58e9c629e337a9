/**
 * A task is an ensemble's member with the agents that it has called. Each request of a message runs until it ends or
 * asks something. Only one question can be open, so the other tasks are paused, and each asks again when it resumes.
 */

import { isSame } from "../values/compare.js";
import { catchUp, changedCells, goBack, isOutdated, refuse, startAgain } from "./corrections.js";
import type { Agent } from "./definition.js";
import { runStack } from "./driver.js";
import { calledFlows, clearAbandoned, staleCellsOf, storeData } from "./extraction.js";
import { runGuardrails } from "./guardrails.js";
import { endHandedOverTask, HAND_OVER_REPLIES, handOver, withdraw } from "./hand-over.js";
import type { Activation, PausedTask } from "./memory.js";
import { close, fallBack } from "./policies.js";
import { DEFAULT_REPLIES } from "./prompts.js";
import type { Request } from "./routing.js";
import { askAgain, enter, leave, routersOf, taskOf, type Next } from "./stack.js";
import type { Turn } from "./turn.js";

/** Runs agents until all that the message asked for has been served. */
export async function runTasks(turn: Turn): Promise<void> {
  for (;;) {
    const next = await runStack(turn);
    if (turn.isClosed) return;
    if (turn.isTaskHandedOver) endHandedOverTask(turn);
    else if (next === "wait" && !pauseIfWanted(turn)) return;
    if (turn.memory.stack.length === 0 && (await dispatch(turn)) !== "continue") return;
  }
}

/** Does the next thing while no task is active: a request, the message's action, or a paused task. */
export async function dispatch(turn: Turn): Promise<Next | undefined> {
  const { progress, memory } = turn;
  await runGuardrails(turn);
  dropCancelled(turn);
  const [request, ...rest] = progress.requests;
  progress.requests = rest;
  if (request) return start(turn, request);

  const { action } = progress;
  if (action && action.kind !== "fallback") progress.action = undefined;
  if (action?.kind === "exit") {
    const { kind, exit } = action.owner;
    return await close(turn, exit?.farewell ?? (kind === "ensemble" ? exit?.whenDone : undefined));
  }
  if (action?.kind === "person" && memory.handOver) turn.sayWritten(action.text, HAND_OVER_REPLIES.waiting);
  else if (action?.kind === "person") {
    const isTaken = await handOver(turn, "the user asked for a person");
    if (!isTaken && progress.isFulfilled && memory.paused.length === 0) turn.say(HAND_OVER_REPLIES.goOn);
  }
  if (action?.kind === "withdraw") await withdraw(turn);
  if (action?.kind === "amend") turn.sayWritten(action.text, DEFAULT_REPLIES.alreadyDone);

  const routers = routersOf(turn).map(({ name }) => name);
  const task = memory.paused.find(({ ensemble }) => ensemble === null || routers.includes(ensemble ?? ""));
  if (!task) return undefined;
  if (task.ensemble !== (routers[0] ?? null)) return leave(turn, "success");
  if (isMiss(turn)) {
    const height = memory.stack.length;
    const agents = [...turn.active, ...task.stack.map(({ agent }) => turn.registry.agent(agent))];
    await fallBack(turn, agents.findLast(({ fallback }) => fallback) ?? turn.registry.agent(task.agent));
    if (turn.isClosed || turn.memory.stack.length > height) return "wait";
  }
  if (task.turn < memory.turns && task.stack.length > 0) turn.say(DEFAULT_REPLIES.resumed);
  if (progress.waiting > 1) turn.say(DEFAULT_REPLIES.queued);
  return resume(turn, task, task.data);
}

export function start(turn: Turn, { member, data, answer }: Request): Next {
  const { progress, memory } = turn;
  leaveOtherEnsembles(turn, member);
  const task = memory.paused.find(({ agent }) => agent === member.name);
  // Both would use the same args, so the second has to wait for the first to end.
  if (task && progress.paused.has(member.name)) {
    const second = { ...task, stack: [], data };
    memory.paused = memory.paused.flatMap((each) => (each === task ? [each, second] : [each]));
    progress.waiting += 1;
    return "continue";
  }
  progress.chosen.add(member.name);
  progress.preparedAnswer = answer;
  memory.lastMember = member.name;
  progress.started = member.kind === "flow" && !task?.stack.length ? member : undefined;
  return task?.stack.length ? resume(turn, task, data) : begin(turn, member, data);
}

function begin(turn: Turn, member: Agent, data: Request["data"]): Next {
  turn.progress.beginTask();
  if (member.kind === "flow") for (const cell of staleCellsOf(turn, member)) turn.scope.set(cell, null);
  if (data !== undefined)
    for (const problem of storeData(turn, [member], calledFlows(turn, [member]), data)) turn.say(problem);
  enter(turn, member);
  return "continue";
}

export function resume(turn: Turn, task: PausedTask, data?: Request["data"]): Next {
  const { progress, memory } = turn;
  const member = turn.registry.agent(task.agent);
  memory.paused = memory.paused.filter((each) => each !== task);
  progress.waiting = 0;
  progress.paused.delete(task.agent);
  // A task that was left with spexc 0.1.0 has no question to ask again, so the message is its answer.
  if (task.ensemble !== undefined) progress.isConsumed = true;
  if (task.stack.length === 0) return begin(turn, member, data);
  progress.beginTask();
  memory.stack.push(...task.stack.map((activation) => ({ ...activation })));
  if (task.ensemble === undefined) return "continue";
  const before = new Map(memory.args);
  if (data !== undefined) for (const problem of storeData(turn, [member], [], data)) turn.say(problem);
  // No mark tells which steps to run again for what the task itself had set.
  if (task.args?.some(([cell, value]) => !isSame(before.get(cell) ?? null, value))) return startAgain(turn);
  const outcome = goBack(turn, before);
  if (outcome === "rewound") return "continue";
  if (changedCells(before, memory.args).length > 0) {
    if (outcome === "blocked") refuse(turn, before);
    // The request may bring the very value whose absence led to the question.
    else if (goBack(turn, memory.args) === "rewound") return "continue";
  }
  if (isOutdated(turn)) return catchUp(turn);
  return memory.stack.at(-1)?.question ? askAgain(turn) : "continue";
}

/** Nothing if the stack is empty. */
export function asPaused(turn: Turn, stack: readonly Activation[]): PausedTask | undefined {
  const { args, turns } = turn.memory;
  const [first] = stack;
  return (
    first && {
      agent: first.agent,
      ensemble: routersOf(turn)[0]?.name ?? null,
      stack,
      args: first.sets?.map((cell) => [cell, args.get(cell) ?? null]),
      turn: turns,
    }
  );
}

/** Pauses the task that waits, if the message wants more. Its question is taken back, to be asked after that. */
function pauseIfWanted(turn: Turn): boolean {
  const { progress, memory } = turn;
  const { action, requests, waiting, cancelled, question } = progress;
  const task = asPaused(turn, taskOf(turn));
  const hasAction = action !== undefined && (action.kind !== "fallback" || isMiss(turn));
  if (!task || !(hasAction || requests.length > 0 || waiting > 0 || cancelled.length > 0)) return false;
  // What has been done is reported in this turn. Otherwise a task that the user interrupted yields to the new ones.
  const goesFirst = progress.hasTaskActed && !progress.hasReportWaiting;
  if (!progress.hasTaskActed || (goesFirst && !hasAction))
    turn.retractReplies(turn.replies.length - question.length);
  progress.hasReportWaiting ||= goesFirst;
  memory.paused = memory.paused.toSpliced(goesFirst ? 0 : waiting, 0, task);
  if (!progress.isInterrupted) progress.waiting += 1;
  progress.paused.add(task.agent);
  memory.stack.length -= task.stack.length;
  return true;
}

/** Whether nobody could do anything with the message. */
function isMiss({ progress }: Turn): boolean {
  const { action, declinedBy, isAnswered, isFulfilled, fellBack } = progress;
  return (
    (action?.kind === "fallback" || declinedBy.size > 0) && !isAnswered && !isFulfilled && !fellBack.size
  );
}

function dropCancelled(turn: Turn): void {
  const { progress, memory, registry } = turn;
  const dropped = memory.paused.filter((task) => progress.cancelled.includes(task));
  progress.cancelled = [];
  if (dropped.length === 0) return;
  memory.paused = memory.paused.filter((task) => !dropped.includes(task));
  for (const { agent } of dropped.flatMap(({ stack }) => stack)) clearAbandoned(turn, registry.agent(agent));
  turn.say(DEFAULT_REPLIES.cancelled);
}

/** A nested ensemble hands back, unless it has a paused task or a flow has called it. */
function leaveOtherEnsembles(turn: Turn, { name }: Agent): void {
  for (;;) {
    const [below, top] = turn.active.slice(-2);
    if (top?.kind !== "ensemble" || below?.kind !== "ensemble" || top.members.includes(name)) return;
    if (turn.memory.paused.some(({ ensemble }) => ensemble === top.name)) return;
    turn.memory.stack.pop();
  }
}
