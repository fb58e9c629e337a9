/** A flow may open with "What can I do for you?". The message that started it has said that, and may ask for several things. */

import { isList } from "../values/value.js";
import { FIELD, json } from "./ask.js";
import type { Agent } from "./definition.js";
import type { Activation } from "./memory.js";
import { PROMPTS } from "./prompts.js";
import { askOnly } from "./routing.js";
import type { Turn } from "./turn.js";
import { testParts, testsAhead } from "./understanding.js";

const YES_OR_NO = /^(?:yes|yeah|yep|no|nope|ok|okay|sure)\b/i;

/** The `user` step after a greeting, with its intents, and those of them that the message has and that are still to be served. */
export interface Greeting {
  readonly agent: Agent;
  readonly state: Activation["state"];
  readonly intents: readonly string[];
  readonly unserved: readonly string[];
}

/** Call it when a flow is about to wait. If this returns true, the step has taken the message instead, for one request. */
export async function skipGreeting(turn: Turn, agent: Agent, activation: Activation): Promise<boolean> {
  const { progress } = turn;
  const isFirstWait = progress.started === agent;
  progress.started = undefined;
  const isKnown = progress.greeting?.agent === agent && progress.greeting.state === activation.state;
  const greeting = isKnown ? progress.greeting : isFirstWait && (await readGreeting(turn, agent, activation));
  const [request, ...unserved] = greeting ? greeting.unserved : [];
  if (!greeting || request === undefined) return false;
  // Earlier lines may be a notice, which is given once.
  const dropped = isKnown && isFirstWait ? progress.question : progress.question.slice(-1);
  if (isFirstWait) turn.retractReplies(turn.replies.length - dropped.length);
  for (const intent of greeting.intents) progress.intentResults.set(intent, intent === request);
  progress.greeting = { ...greeting, unserved };
  progress.question = [];
  Object.assign(activation, { isWaiting: false, question: undefined });
  return true;
}

/** Call it when a flow ends. It starts again for the next request of the message. */
export function queueUnserved({ progress }: Turn, agent: Agent): void {
  const { greeting, requests } = progress;
  if (greeting?.agent !== agent || greeting.unserved.length === 0 || progress.started === agent) return;
  progress.requests = [{ member: agent, data: {} }, ...requests.filter(({ member }) => member !== agent)];
}

async function readGreeting(turn: Turn, agent: Agent, activation: Activation): Promise<Greeting | undefined> {
  const { question, intentResults } = turn.progress;
  // A trial has decided them with no thought of the greeting.
  intentResults.clear();
  const tests = testsAhead(turn, agent, activation, false).filter(([, test]) => "claims" in test);
  // A confirmation is never skipped, whatever a model would call it.
  const confirms = tests.some(
    ([, test]) => "claims" in test && test.claims.some((each) => YES_OR_NO.test(each)),
  );
  const hasRead = activation.marks?.some(({ used }) => used.some(([, value]) => value !== null));
  if (tests.length === 0 || question.length === 0 || confirms || hasRead || activation.calls?.length)
    return undefined;
  const { greets, holds } = await askOnly(turn, agent, [
    { text: PROMPTS.reader },
    { text: `${PROMPTS.greets} ${json(question.join("\n"))}`, fields: { greets: FIELD.flag } },
    ...testParts(turn, agent, tests, true),
    { text: PROMPTS.eachRequest },
  ]);
  const intents = tests.map(([wording]) => wording);
  const unserved = intents.filter(
    (_, index) => greets === true && isList(holds) && holds.includes(index + 1),
  );
  return { agent, state: activation.state, intents, unserved };
}
