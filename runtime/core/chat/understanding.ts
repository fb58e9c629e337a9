import { isList, lookUp } from "../values/value.js";
import { ask, json, oneOf, someOf, textIn, valuesFor, type Part } from "./ask.js";
import { handOverParts, recordHandOver } from "./routing.js";
import type { Agent, Test } from "./definition.js";
import { mergeGuardrails } from "./guardrails.js";
import type { Activation } from "./memory.js";
import { PROMPTS } from "./prompts.js";
import { scriptOf } from "./stack.js";
import type { Turn } from "./turn.js";

interface Questions {
  /** Extract the agent's args, unless that has been done for this message. */
  extract?: boolean;
  /** Find out whether the user is leaving the agent. */
  canLeave?: boolean;
  /** Find out whether the message is for the agent at all. */
  isTrial?: boolean;
  alsoTest?: string;
}

/**
 * Asks in one call for all that an agent's steps may need to know of the message: its args, the tests ahead, and whether
 * the user has left. If there are only tests to ask about, the call is put off until one of them is reached.
 */
export async function understand(
  turn: Turn,
  agent: Agent,
  activation: Activation,
  { extract, canLeave, isTrial, alsoTest }: Questions,
): Promise<"stay" | "quit" | "exit"> {
  const { progress, scope } = turn;
  const hasArgs = Boolean(agent.args?.length);
  const extracts = extract && hasArgs && !progress.extracted.has(agent.name) && !turn.isOpening;
  if (!extracts && !canLeave && !isTrial && alsoTest === undefined) return "stay";

  const { tests = {}, expects = {} } = scriptOf(agent) ?? {};
  const ahead = [...(lookUp(expects, activation.state ?? "") ?? []), ...(alsoTest ? [alsoTest] : [])]
    .flatMap((name) => lookUp(tests, name) ?? [])
    // Prose may quote an arg that this very call is about to change.
    .filter((test) => !(extracts && "prose" in test && typeof test.prose !== "string"))
    .filter((test) => resultOf(turn, test) === undefined);
  const open = [...new Map(ahead.map((test) => [wordingOf(turn, test), test]))];
  const values = json(scope.valuesOf(agent));
  const parts: Part[] = [
    { text: `${PROMPTS.reader} The chatbot's task: ${agent.description ?? agent.name}` },
  ];
  if (extracts)
    parts.push({ text: `${PROMPTS.extract} ${values}`, fields: { data: valuesFor(agent.args ?? []) } });
  else if (hasArgs && open.some(([, test]) => "prose" in test)) parts.push({ text: `Its args: ${values}` });
  if (open.length > 0) parts.push(testsPart(open.map(([wording]) => wording)));
  if (isTrial) parts.push({ text: PROMPTS.relevance, fields: { status: oneOf(["running", "quit"]) } });
  if (canLeave) parts.push(statusPart(agent, PROMPTS.leave, ["running", "quit"]));
  const handOver = canLeave ? await handOverParts(turn) : undefined;

  const guardrails = await mergeGuardrails(turn);
  const answer = await ask(turn, agent.name, [...guardrails.parts, ...parts, ...(handOver?.parts ?? [])]);
  await guardrails.applyVerdict(answer);
  const status = canLeave || isTrial ? textIn(answer, "status") : "";
  if (handOver) recordHandOver(turn, handOver, answer, status === "quit");
  if (status === "quit" || (status === "exit" && agent.exit)) return status;
  // Steps may have side effects at once, so only a clear yes chooses them.
  if (isTrial && status !== "running") return "quit";
  if (extracts) scope.storeExtracted(agent, answer["data"]);
  if (extracts) progress.extracted.add(agent.name);
  const trueTests = isList(answer["holds"]) ? answer["holds"].map(Number) : [];
  for (const [index, [wording, test]] of open.entries())
    resultsFor(turn, test).set(wording, trueTests.includes(index + 1));
  return "stay";
}

/** With no ensemble to go back to and no policy to follow, it makes no difference that a user changes the subject. */
export function canUserLeave(turn: Turn, agent: Agent): boolean {
  const hasAlternative = (each: Agent): boolean => each.kind === "ensemble" || each.exit !== undefined;
  return (
    agent.kind === "flow" &&
    (agent.fallback !== undefined || Boolean(agent.args?.length) || turn.active.some(hasAlternative))
  );
}

export function resultOf(turn: Turn, test: Test): boolean | undefined {
  return turn.isOpening && "claims" in test ? false : resultsFor(turn, test).get(wordingOf(turn, test));
}

/** An agent with an exit policy may also end the conversation. */
export function statusPart({ exit }: Agent, text: string, statuses: readonly string[]): Part {
  return exit
    ? {
        text: `${text} ${PROMPTS.exit} ${exit.when ?? PROMPTS.goodbye}`,
        fields: { status: oneOf([...statuses, "exit"]) },
      }
    : { text, fields: { status: oneOf(statuses) } };
}

function testsPart(wordings: readonly string[]): Part {
  const lines = wordings.map((wording, index) => `${index + 1}. ${wording}`);
  return { text: [PROMPTS.tests, ...lines].join("\n"), fields: { holds: someOf(wordings.length) } };
}

function wordingOf({ scope }: Turn, test: Test): string {
  return "claims" in test ? `${PROMPTS.claims} ${json(test.claims)}` : json(scope.fill(test.prose));
}

function resultsFor({ progress }: Turn, test: Test): Map<string, boolean> {
  return "claims" in test ? progress.intentResults : progress.proseResults;
}
