import { ask, FIELD, json, textIn } from "./ask.js";
import type { Agent, Exit, Response } from "./definition.js";
import { mayPauseLater, type Draft } from "./drafts.js";
import { runNested } from "./driver.js";
import { clearAbandoned } from "./extraction.js";
import { PROMPTS, DEFAULT_REPLIES } from "./prompts.js";
import { leave, routersOf, taskOf, type Next } from "./stack.js";
import type { Turn } from "./turn.js";

/** The message is not for the agent on top, which ends, and runs its fallback if it has one. */
export async function quit(turn: Turn, agent: Agent): Promise<Next> {
  const { progress } = turn;
  progress.declinedBy.add(agent.name);
  leave(turn, "error", "the message is not for it");
  const isClaimed = progress.requests.length > 0 || (progress.action && progress.action.kind !== "fallback");
  const [router] = routersOf(turn);
  // Another member may want it, unless a model has just said that none does.
  if (router && !progress.action && !isClaimed) progress.routed.delete(router.name);
  if (!agent.fallback || turn.trialMember === agent || isClaimed) return "continue";
  const height = turn.memory.stack.length;
  await fallBack(turn, agent);
  return turn.isClosed || turn.memory.stack.length > height ? "wait" : "continue";
}

/** The user no longer wants the task. The agent on top ends with an error, which its callers may test. */
export function cancel(turn: Turn, written: string = ""): Next {
  const { progress } = turn;
  progress.isCancelled = true;
  if (progress.action?.kind !== "exit") turn.sayWritten(written, DEFAULT_REPLIES.cancelled);
  return leave(turn, "error", "the user cancelled it");
}

/** `written` is the reply, if a model has written it already. A fallback does not count as an answer. */
export async function fallBack(turn: Turn, { name, fallback }: Agent, written?: string): Promise<void> {
  const { memory, progress } = turn;
  const misses = (memory.misses.get(name) ?? 0) + 1;
  memory.misses.set(name, misses);
  progress.fellBack.add(name);
  if (misses >= (fallback?.limit ?? Infinity)) return void (await close(turn, fallback?.farewell));
  const { isAnswered } = progress;
  const replyCount = turn.replies.length;
  if (written && fallback && "write" in fallback.response) turn.sayWritten(written);
  else if (fallback) await respond(turn, fallback.response);
  if (turn.replies.length === replyCount) turn.say(DEFAULT_REPLIES.notUnderstood);
  progress.isAnswered = isAnswered;
}

/** A member that asked the user to rephrase has ended by the next message, but it still owns a miss on that message. */
export function fallbackOwner({ memory, registry }: Turn, ensemble: Agent): Agent {
  const member = [...memory.misses.keys()]
    .flatMap((name) => registry.find(name) ?? [])
    .find(({ fallback }) => fallback && (fallback.limit !== undefined || !ensemble.fallback));
  return member ?? ensemble;
}

/** Only consecutive misses count, and a message that another member has answered is not a miss. */
export function resetMissCounts({ memory, progress }: Turn): void {
  const isAnsweredByAnother = (name: string): boolean =>
    progress.isAnswered && progress.chosen.size > 0 && !progress.chosen.has(name);
  for (const name of memory.misses.keys())
    if (!progress.fellBack.has(name) || (progress.declinedBy.has(name) && isAnsweredByAnother(name)))
      memory.misses.delete(name);
}

export async function close(turn: Turn, farewell: Response | undefined): Promise<Next> {
  const abandoned = [...taskOf(turn), ...turn.memory.paused.flatMap(({ stack }) => stack)];
  await respond(turn, farewell ?? { say: DEFAULT_REPLIES.farewell });
  turn.memory.startOver();
  for (const { agent } of abandoned) clearAbandoned(turn, turn.registry.agent(agent));
  turn.isClosed = true;
  return "wait";
}

/** An LLM agent makes one reply. A flow keeps the conversation for as long as it needs. */
export async function respond(turn: Turn, response: Response): Promise<void> {
  if ("say" in response) return turn.say(turn.scope.fill(response.say));
  if ("agent" in response) {
    const agent = turn.registry.agent(response.agent);
    return await runNested(turn, agent, agent.kind === "flow");
  }
  const text = `${PROMPTS.policy} ${json(turn.scope.fill(response.write))}`;
  const draft: Draft = (answer) => (mayPauseLater(turn) ? undefined : [textIn(answer, "bot")]);
  turn.sayWritten(textIn(await ask(turn, "policy", [{ text, fields: { bot: FIELD.text }, draft }]), "bot"));
}

/** Runs the latest timer that is due after this much silence, and drops earlier reminders. */
export async function applyTimers(turn: Turn, silence: number): Promise<void> {
  const { memory } = turn;
  const exit = timedPolicy(turn);
  const isDue = (after: number = Infinity): boolean => memory.silence < after && after <= silence;
  const reminder = exit?.reminders?.findLast(({ after }) => isDue(after));
  const closes = isDue(exit?.closeAfter);
  memory.silence = silence;
  if (closes) await close(turn, exit?.farewell);
  else if (reminder) await respond(turn, reminder.response);
}

/** The seconds of silence at which the next timer is due. */
export function nextTimer(turn: Turn): number | null {
  const exit = timedPolicy(turn);
  const delays = [...(exit?.reminders ?? []).map(({ after }) => after), exit?.closeAfter ?? 0];
  const ahead = delays.filter((after) => after > turn.memory.silence);
  return ahead.length > 0 ? Math.min(...ahead) : null;
}

/** The exit policy of the innermost agent that has timers. */
function timedPolicy({ active, memory }: Turn): Exit | undefined {
  const applies = (agent: Agent): boolean => {
    const { reminders = [], closeAfter, onlyWhenIdle } = agent.exit ?? {};
    const isIdle = agent === active.at(-1) && (agent.kind !== "ensemble" || memory.lastMember !== null);
    return (reminders.length > 0 || closeAfter !== undefined) && (isIdle || !onlyWhenIdle);
  };
  return active.findLast(applies)?.exit;
}
