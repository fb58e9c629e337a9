import { Interruption } from "../errors.js";
import { promptText } from "../prompt.js";
import type { ValueMap } from "../values/value.js";
import { converse } from "./agents/llm.js";
import { ask, FIELD, json, textIn, type Part } from "./ask.js";
import type { Agent, LlmAgent } from "./definition.js";
import { runNested } from "./driver.js";
import { Memory } from "./memory.js";
import { PROMPTS, DEFAULT_REPLIES } from "./prompts.js";
import { Progress, type Turn } from "./turn.js";

/** Ends a turn whose message a guardrail has blocked. It is not the failure of a step. */
export class Blocked extends Interruption {
  /** `followsReplies`: replies precede the refusal, and the `after` guardrails have not checked them. */
  constructor(readonly followsReplies: boolean) {
    super("a guardrail turned the message away");
  }
}

/** Queues the guardrails of each ensemble that the message has reached. They run before a member acts on it. */
export function queueGuardrails(turn: Turn): void {
  const { stack } = turn.memory;
  for (const { agent: name, state, isWaiting } of stack) {
    const agent = turn.registry.agent(name);
    // An ensemble's opening steps run unguarded, but an answer to them is checked like any other message.
    const isOpening = state !== null && !isWaiting && name === stack.at(-1)?.agent;
    if (agent.kind !== "ensemble" || isOpening || turn.guarded.has(name)) continue;
    turn.guarded.add(name);
    const guardrails = (turn.isOpening ? [] : (agent.guardrails?.before ?? [])).map((each) =>
      turn.registry.agent(each),
    );
    if (guardrails.length === 0) continue;
    turn.checkpoint ??= { guardrails: [], state: turn.memory.state, replies: turn.replies.length };
    turn.checkpoint.guardrails.push(...guardrails);
  }
}

/** Runs the queued guardrails, and throws `Blocked` if one objects. */
export async function runGuardrails(turn: Turn): Promise<void> {
  const refusal = await refusalBy(turn, turn.checkpoint?.guardrails.splice(0) ?? [], PROMPTS.guardMessage);
  if (refusal) block(turn, refusal);
  if (turn.nestedBase === undefined) turn.checkpoint = undefined;
}

/**
 * Under merging, LLM guardrails with no functions join the next model call. If its answer lacks their verdict, as when it calls
 * a function, they get a call of their own.
 */
export async function mergeGuardrails(
  turn: Turn,
): Promise<{ parts: Part[]; applyVerdict(answer: ValueMap): Promise<void> }> {
  const waiting = turn.checkpoint?.guardrails ?? [];
  if (turn.shared.method !== "merging" || waiting.length === 0 || !waiting.every(isMergeable)) {
    await runGuardrails(turn);
    return { parts: [], applyVerdict: async () => {} };
  }
  return {
    parts: [rulesOf(turn, waiting, PROMPTS.guardMessage)],
    async applyVerdict(answer) {
      // They already ran in a call of their own, before a function was called.
      if (waiting.length === 0) return;
      if (answer["blocked"] === true) block(turn, [refusalIn(turn, answer)]);
      if (answer["blocked"] === false) waiting.length = 0;
      await runGuardrails(turn);
    },
  };
}

/** Runs the `after` guardrails on the turn's replies, and replaces the replies if one objects. */
export async function guardReplies(turn: Turn): Promise<void> {
  const refusal = await refusalOfReplies(turn);
  if (!refusal) return;
  turn.retractReplies(0);
  for (const text of refusal) turn.say(text);
}

/** Whether the `after` guardrails would let these lines go out in place of the turn's replies. */
export async function passesGuardrails(turn: Turn, lines: readonly string[]): Promise<boolean> {
  const copy = turn.fork();
  for (const { name } of copy.active) copy.guarded.add(name);
  copy.retractReplies(0);
  for (const text of lines) copy.say(text);
  return (await refusalOfReplies(copy)) === undefined;
}

async function refusalOfReplies(turn: Turn): Promise<string[] | undefined> {
  const guardrails = [...turn.guarded].toReversed().flatMap((name) => {
    const agent = turn.registry.agent(name);
    return agent.kind === "ensemble" ? (agent.guardrails?.after ?? []) : [];
  });
  if (turn.replies.length === 0 || guardrails.length === 0) return undefined;
  const { isClosed } = turn;
  turn.isClosed = false;
  turn.pendingReply = turn.replies.join("\n");
  const agents = guardrails.map((name) => turn.registry.agent(name));
  return await refusalBy(turn, agents, PROMPTS.guardReply).finally(() => (turn.isClosed = isClosed));
}

/** Restores the checkpoint, so that no member ever sees the message. */
function block(turn: Turn, refusal: readonly string[]): never {
  const { state, replies } = turn.checkpoint ?? { state: turn.memory.state, replies: turn.replies.length };
  turn.memory = new Memory(state);
  turn.memory.forget("user", turn.text);
  turn.checkpoint = undefined;
  turn.replies.splice(replies, Infinity, ...refusal);
  throw new Blocked(replies > 0);
}

/** What to say instead, from the first guardrail that objects. Under merging, adjacent mergeable ones share a call. */
async function refusalBy(
  turn: Turn,
  guardrails: readonly Agent[],
  task: string,
): Promise<string[] | undefined> {
  const groups: Agent[][] = [];
  for (const guardrail of guardrails) {
    const last = groups.at(-1);
    if (turn.shared.method === "merging" && last?.every(isMergeable) && isMergeable(guardrail))
      last.push(guardrail);
    else groups.push([guardrail]);
  }
  for (const group of groups) {
    const refusal = await (group.every((each) => each.kind === "llm")
      ? askModel(turn, group, task)
      : runFlow(turn, group));
    if (refusal) return refusal;
  }
  return undefined;
}

async function askModel(turn: Turn, group: readonly LlmAgent[], task: string): Promise<string[] | undefined> {
  const parts = [{ text: PROMPTS.reader }, rulesOf(turn, group, task)];
  const name = group.map((each) => each.name).join("+");
  const withTools = group.find(({ uses }) => uses?.length);
  const answer = withTools ? await converse(turn, withTools, parts) : await ask(turn, name, parts);
  if (withTools) turn.memory.forgetToolCalls(name);
  // A guardrail that cannot decide lets nothing through.
  if (typeof answer["blocked"] !== "boolean") throw new Error(`the guardrail ${name} gave no verdict`);
  return answer["blocked"] ? [refusalIn(turn, answer)] : undefined;
}

async function runFlow(turn: Turn, flows: readonly Agent[]): Promise<string[] | undefined> {
  const { progress, replies } = turn;
  const replyCount = replies.length;
  // What a guardrail says does not count as an answer to the message.
  turn.progress = new Progress();
  for (const flow of flows) await runNested(turn, flow, false);
  turn.progress = progress;
  if (flows.every(({ name }) => turn.memory.outcomes.get(name) === "success")) return undefined;
  return replies.length > replyCount ? replies.slice(replyCount) : [DEFAULT_REPLIES.blocked];
}

function isMergeable(agent: Agent): agent is LlmAgent {
  return agent.kind === "llm" && !agent.uses?.length;
}

function rulesOf({ scope }: Turn, guardrails: readonly LlmAgent[], task: string): Part {
  const rules = guardrails.map(
    (agent) =>
      promptText(scope.fill(agent.prompt)) + (agent.args ? `\nIts args: ${json(scope.valuesOf(agent))}` : ""),
  );
  return { text: [task, ...rules].join("\n"), fields: { blocked: FIELD.flag, refusal: FIELD.text } };
}

function refusalIn({ shared }: Turn, answer: ValueMap): string {
  const written = textIn(answer, "refusal") || textIn(answer, "bot");
  shared.written.add(written);
  return written || DEFAULT_REPLIES.blocked;
}
