import { Abandoned } from "../errors.js";
import { allOf } from "../steps/native-calls.js";
import { ask, json } from "./ask.js";
import type { Agent } from "./definition.js";
import { runStack } from "./driver.js";
import { Blocked, runGuardrails } from "./guardrails.js";
import { quit } from "./policies.js";
import { PROMPTS } from "./prompts.js";
import { routersOf, type Next } from "./stack.js";
import { start } from "./tasks.js";
import type { Turn } from "./turn.js";
import { readAtStart } from "./understanding.js";

/** A member's work on a copy of the conversation, up to its end or to its first call that may have a side effect. */
interface Trial {
  readonly member: Agent;
  readonly copy: Turn;
  readonly isDeclined: boolean;
  /** What it is about to do, if it has paused before such a call. */
  readonly action?: string;
  /** Lets it finish, and makes its work the turn's. */
  adopt(): Promise<Next>;
  discard(): Promise<void>;
}

/** Tries the members in order. Returns nothing if all decline. */
export async function firstToAccept(turn: Turn, members: readonly Agent[]): Promise<Next | undefined> {
  await runGuardrails(turn);
  for (const member of members) {
    const trial = await attempt(turn, member);
    if (!trial.isDeclined) return await trial.adopt();
    await trial.discard();
    if (turn.shared.method === "autonomous") takeRouting(turn, trial.copy);
    // The requests may hold args that the member's model has filled in.
    if (trial.copy.labels) turn.labels?.show(trial.copy.labels.dialogue);
  }
  return undefined;
}

/** A member that declines has named who should answer. */
function takeRouting(turn: Turn, { progress: { requests, action, routed }, memory }: Turn): void {
  Object.assign(turn.progress, { requests, action });
  turn.memory.language = memory.language;
  for (const name of routed) turn.progress.routed.add(name);
}

/** Tries all the members at once, and has a model pick among those that accept. */
export async function bestOf(turn: Turn, members: readonly Agent[]): Promise<Next | undefined> {
  await runGuardrails(turn);
  const trials = await allOf(members.map((member) => attempt(turn, member)));
  const accepting = trials.filter(({ isDeclined }) => !isDeclined);
  const best = accepting.length > 1 ? await judge(turn, accepting) : accepting[0];
  for (const trial of trials) if (trial !== best) await trial.discard();
  return await best?.adopt();
}

async function judge(turn: Turn, trials: readonly Trial[]): Promise<Trial | undefined> {
  const candidates = trials.map(({ member: { name, description = "" }, copy, action }, index) => {
    const replies = copy.replies.slice(turn.replies.length);
    return `${index + 1}. ${json({ name, description, replies, ...(action && { "about to call": action }) })}`;
  });
  const [ensemble] = routersOf(turn);
  const strategy = ensemble?.strategy ? [`Choose by this strategy: ${ensemble.strategy}`] : [];
  const { best } = await ask(turn, ensemble?.name ?? "main", [
    {
      text: [PROMPTS.reader, PROMPTS.best, ...candidates, ...strategy].join("\n"),
      fields: { best: { type: "integer", enum: trials.map((_, index) => index + 1) } },
    },
  ]);
  return trials[Number(best) - 1] ?? trials[0];
}

async function attempt(turn: Turn, member: Agent): Promise<Trial> {
  const copy = turn.fork();
  const base = copy.memory.stack.length;
  let decide: (isChosen: boolean) => void;
  let stopBefore: (action: string) => void;
  const decision = new Promise<boolean>((resolve) => (decide = resolve));
  const stop = new Promise<string>((resolve) => (stopBefore = resolve));
  copy.beforeSideEffect = async (action) => {
    stopBefore(action);
    if (!(await decision)) throw new Abandoned("another agent was chosen");
    await turn.beforeSideEffect(action);
  };
  copy.trialMember = member;
  start(copy, { member });

  const work = (async (): Promise<Next> => {
    const activation = copy.memory.stack[base];
    // An agent that answers by a model declines in its own call. Any other has to be asked about.
    const declinesItself = member.kind === "kb" || (member.kind === "llm" && !member.script);
    if (activation && !declinesItself && !(await readAtStart(copy, member, activation, true)))
      return await quit(copy, member);
    return await runStack(copy, base);
  })().catch((error: unknown): Next => {
    // One of the member's own guardrails has replied.
    if (error instanceof Blocked) return "wait";
    throw error;
  });
  const first = await Promise.race([work, stop.then((action) => ({ action }))]);
  return {
    member,
    copy,
    isDeclined: copy.progress.declinedBy.has(member.name),
    action: typeof first === "string" ? undefined : first.action,
    async adopt() {
      decide(true);
      copy.trialMember = undefined;
      return await work.finally(() => turn.adopt(copy));
    },
    async discard() {
      decide(false);
      await work.catch((error: unknown) => {
        if (!(error instanceof Abandoned)) throw error;
      });
    },
  };
}
