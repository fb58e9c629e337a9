import { Interruption } from "../errors.js";
import { promptText } from "../prompt.js";
import type { ValueMap } from "../values/value.js";
import { converse } from "./agents/llm.js";
import { ask, FIELD, json, textIn, type Part } from "./ask.js";
import type { Agent, LlmAgent } from "./definition.js";
import { runAside } from "./driver.js";
import { Memory } from "./memory.js";
import { PROMPTS, STOCK_REPLIES } from "./prompts.js";
import { Facts, type Turn } from "./turn.js";

/** Ends a turn whose message a guardrail has turned away. It is no step's failure. */
export class Blocked extends Interruption {
  /** Whether replies stand before the refusal, which the guardrails after the members have yet to see. */
  constructor(readonly followsReplies: boolean) {
    super("a guardrail turned the message away");
  }
}

/** Notes the guardrails of each ensemble that the message has reached. They pass it before a member acts on it. */
export function armGuardrails(turn: Turn): void {
  const { stack } = turn.memory;
  for (const { agent: name, state, isWaiting } of stack) {
    const agent = turn.cast.agent(name);
    // An ensemble's own steps greet whoever comes, but an answer to them is a message like any other.
    const isOpening = state !== null && !isWaiting && name === stack.at(-1)?.agent;
    if (agent.kind !== "ensemble" || isOpening || turn.guarded.has(name)) continue;
    turn.guarded.add(name);
    const guardrails = (turn.isOpening ? [] : (agent.guardrails?.before ?? [])).map((each) =>
      turn.cast.agent(each),
    );
    if (guardrails.length === 0) continue;
    turn.checkpoint ??= { guardrails: [], state: turn.memory.state, replies: turn.replies.length };
    turn.checkpoint.guardrails.push(...guardrails);
  }
}

/** Throws `Blocked` unless the guardrails that have not seen the message yet let it pass. */
export async function passGuardrails(turn: Turn): Promise<void> {
  const refusal = await refusalBy(turn, turn.checkpoint?.guardrails.splice(0) ?? [], PROMPTS.guardMessage);
  if (refusal) block(turn, refusal);
  if (turn.asideFloor === undefined) turn.checkpoint = undefined;
}

/**
 * Under merging, plain LLM guardrails join the next model call. If its answer lacks their verdict, as when it calls
 * a function, they get a call of their own.
 */
export async function mergeGuardrails(
  turn: Turn,
): Promise<{ parts: Part[]; settle(answer: ValueMap): Promise<void> }> {
  const waiting = turn.checkpoint?.guardrails ?? [];
  if (turn.setting.method !== "merging" || waiting.length === 0 || !waiting.every(isPlain)) {
    await passGuardrails(turn);
    return { parts: [], settle: async () => {} };
  }
  return {
    parts: [rulesOf(turn, waiting, PROMPTS.guardMessage)],
    async settle(answer) {
      // They have had a call of their own, and a function has run on its verdict.
      if (waiting.length === 0) return;
      if (answer["blocked"] === true) block(turn, [refusalIn(answer)]);
      if (answer["blocked"] === false) waiting.length = 0;
      await passGuardrails(turn);
    },
  };
}

/** Has the guardrails after the members look at the turn's replies, and replaces those that they stop. */
export async function guardReplies(turn: Turn): Promise<void> {
  const guardrails = [...turn.guarded].toReversed().flatMap((name) => {
    const agent = turn.cast.agent(name);
    return agent.kind === "ensemble" ? (agent.guardrails?.after ?? []) : [];
  });
  if (turn.replies.length === 0 || guardrails.length === 0) return;
  const { isClosed } = turn;
  turn.isClosed = false;
  turn.pendingReply = turn.replies.join("\n");
  const agents = guardrails.map((name) => turn.cast.agent(name));
  const refusal = await refusalBy(turn, agents, PROMPTS.guardReply).finally(() => (turn.isClosed = isClosed));
  if (!refusal) return;
  turn.unsay(0);
  for (const text of refusal) turn.say(text);
}

/** The conversation goes back to where it stood, and no member ever sees the message. */
function block(turn: Turn, refusal: readonly string[]): never {
  const { state, replies } = turn.checkpoint ?? { state: turn.memory.state, replies: turn.replies.length };
  turn.memory = new Memory(state);
  turn.memory.forget("user", turn.text);
  turn.checkpoint = undefined;
  turn.replies.splice(replies, Infinity, ...refusal);
  throw new Blocked(replies > 0);
}

/** What to say instead, from the first guardrail that objects. Under merging, plain neighbours share a call. */
async function refusalBy(
  turn: Turn,
  guardrails: readonly Agent[],
  task: string,
): Promise<string[] | undefined> {
  const groups: Agent[][] = [];
  for (const guardrail of guardrails) {
    const last = groups.at(-1);
    if (turn.setting.method === "merging" && last?.every(isPlain) && isPlain(guardrail)) last.push(guardrail);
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
  return answer["blocked"] ? [refusalIn(answer)] : undefined;
}

async function runFlow(turn: Turn, flows: readonly Agent[]): Promise<string[] | undefined> {
  const { facts, replies } = turn;
  const said = replies.length;
  // What a guardrail does is no answer to the message.
  turn.facts = new Facts();
  for (const flow of flows) await runAside(turn, flow, false);
  turn.facts = facts;
  if (flows.every(({ name }) => turn.memory.outcomes.get(name) === "success")) return undefined;
  return replies.length > said ? replies.slice(said) : [STOCK_REPLIES.blocked];
}

function isPlain(agent: Agent): agent is LlmAgent {
  return agent.kind === "llm" && !agent.uses?.length;
}

function rulesOf({ scope }: Turn, guardrails: readonly LlmAgent[], task: string): Part {
  const rules = guardrails.map(
    (agent) =>
      promptText(scope.fill(agent.prompt)) + (agent.args ? `\nIts args: ${json(scope.valuesOf(agent))}` : ""),
  );
  return { text: [task, ...rules].join("\n"), fields: { blocked: FIELD.flag, refusal: FIELD.text } };
}

function refusalIn(answer: ValueMap): string {
  return textIn(answer, "refusal") || textIn(answer, "bot") || STOCK_REPLIES.blocked;
}
