/** The inverse of the mock model: what a real model answered, as a test says it under `model`. */

import type { Agent, Chatbot } from "../../../compiler/3-ir/chatbot/index.js";
import { calleesOf, stepsOf, testsIn } from "../../../compiler/3-ir/chatbot/walk.js";
import {
  isList,
  isMap,
  obtain,
  PROMPTS,
  readReply,
  ValueError,
  type AssistantMessage,
  type ModelRequest,
  type Value,
  type ValueMap,
} from "../../../runtime/core/index.js";
import type { Visit } from "../selector.js";
import { ACTIONS, POLICY, TRANSLATION, type Understanding } from "./mock-model.js";
import {
  conditionsIn,
  guardrailsIn,
  isChatbotRequest,
  linesToTranslate,
  namesIn,
  passagesIn,
  systemOf,
} from "./requests.js";

export interface Exchange {
  readonly visit: Visit;
  readonly request: ModelRequest;
  readonly reply: AssistantMessage;
}

export interface RecordedTurn {
  readonly exchanges: readonly Exchange[];
  /** The agent that held the conversation when the message came. */
  readonly holder: string | null;
}

/** One step of the chatbot: its function calls, and its last answer. */
interface Answered {
  readonly name: string;
  readonly request: ModelRequest;
  readonly system: string;
  readonly calls: readonly ValueMap[];
  readonly answer: ValueMap;
}

type Entry = { -readonly [Key in keyof Understanding]: Understanding[Key] };

const QUOTED_LENGTH = 50;

/** The `model` of each turn. */
export function modelsOf(
  chatbot: Chatbot,
  turns: readonly RecordedTurn[],
): Record<string, Entry | Value[]>[] {
  let language = "same";
  return turns.map(({ exchanges, holder }) => {
    const own = exchanges.filter(({ request }) => isChatbotRequest(request.messages));
    const script = new ScriptWriter(chatbot.agents);
    for (const each of withoutDiscarded(chatbot, stepsIn(own), holder)) {
      script.add(each);
      const code = textIn(each.answer, "language");
      if (code && code !== language) script.entry(TRANSLATION).language = language = code;
    }
    const steps = new Map<string, Value[]>();
    for (const { visit, reply } of exchanges.filter((each) => !own.includes(each))) {
      const iterations = visit.iterations.length > 0 ? `@${visit.iterations.join(".")}` : "";
      obtain(steps, visit.name === undefined ? "*" : visit.name + iterations, () => []).push(
        reply.calls.length > 0 ? { call: callsIn(reply) } : reply.text,
      );
    }
    return Object.fromEntries<Entry | Value[]>([...script.entries, ...steps]);
  });
}

function stepsIn(exchanges: readonly Exchange[]): Answered[] {
  const steps = new Map<string, Answered>();
  for (const { visit, request, reply } of exchanges)
    steps.set(visit.id, {
      name: visit.name ?? "",
      request,
      system: systemOf(request.messages),
      calls: [...(steps.get(visit.id)?.calls ?? []), ...callsIn(reply)],
      answer: objectIn(reply.text, request.format) ?? { bot: reply.text },
    });
  return [...steps.values()];
}

/** Leaves out the members that were tried and not chosen, since an agent that a test leaves out declines. */
function withoutDiscarded(
  { agents, settings }: Chatbot,
  steps: readonly Answered[],
  holder: string | null,
): Answered[] {
  const hasTrials = settings.method === "first-success" || settings.method === "best-of-n";
  const declines = ({ name, answer }: Answered): boolean =>
    agents.get(name)?.kind === "kb" ? !textIn(answer, "bot") : answer["status"] === "quit";
  const isOutvoted = ({ name }: Answered, { system, answer }: Answered): boolean =>
    system.includes(PROMPTS.best) &&
    namesIn(system).some((each, index) => each === name && index + 1 !== Number(answer["best"]));
  return steps.filter((step, index) => {
    const isTrial = step.system.includes(PROMPTS.relevance) || (hasTrials && step.name !== holder);
    return !(isTrial && declines(step)) && !steps.slice(index).some((later) => isOutvoted(step, later));
  });
}

/** Gathers a turn's answers by agent, in the order in which the agents got the message. */
class ScriptWriter {
  readonly entries = new Map<string, Entry>();

  constructor(private readonly agents: ReadonlyMap<string, Agent>) {}

  entry(name: string): Entry {
    return obtain(this.entries, name, () => ({}));
  }

  add(step: Answered): void {
    const { name, system, answer, calls, request } = step;
    const [guardrail] = guardrailsIn(this.agents, name, system);
    const agent = this.agents.get(name);
    this.addCalls(name, calls);
    if (system.includes(PROMPTS.policy)) this.entry(POLICY).bot = textIn(answer, "bot");
    else if (system.includes(PROMPTS.translate)) this.addTranslation(request, answer);
    else if (guardrail !== undefined && answer["blocked"] === true)
      this.entry(guardrail).refusal = textIn(answer, "refusal") || textIn(answer, "bot");
    else if (agent && name !== guardrail && !system.includes(PROMPTS.best)) {
      const isLeft = listIn(answer, "requests").length > 0 || ACTIONS.includes(textIn(answer, "action"));
      const declines = isLeft && answer["status"] === "quit" && system.includes(PROMPTS.reply);
      if (!declines && !system.includes(PROMPTS.router)) this.addAnswer(agent, answer, system);
      this.addRouting(agent, step);
    }
  }

  private addCalls(name: string, calls: readonly ValueMap[]): void {
    if (calls.length > 0) this.entry(name).calls = [...(this.entry(name).calls ?? []), ...calls];
  }

  private addTranslation({ messages }: ModelRequest, answer: ValueMap): void {
    const given = listIn(answer, "lines");
    const pairs = linesToTranslate(messages).map((line, index) => [line, given[index] ?? line]);
    this.entry(TRANSLATION).lines = Object.fromEntries(pairs);
  }

  private addAnswer(agent: Agent, answer: ValueMap, system: string): void {
    const own = this.entry(agent.name);
    const [bot, status] = [textIn(answer, "bot"), textIn(answer, "status")];
    if (bot && (agent.kind === "llm" || agent.kind === "kb")) own.bot = bot;
    if (bot && agent.kind === "kb") own.from = quotesOf(answer, passagesIn(system, agent.name));
    if (agent.kind !== "kb" && !["", "running", "answer"].includes(status)) own.status = status;
    const holds = trueConditions(agent, answer, system);
    if (holds.length > 0) own.holds = [...new Set([...(own.holds ?? []), ...holds])];
    for (const [arg, value] of Object.entries(isMap(answer["data"]) ? answer["data"] : {})) {
      const owner = value === null ? undefined : this.ownerOf(arg, agent);
      if (owner) this.entry(owner.name).data = { ...this.entry(owner.name).data, [arg]: value };
    }
  }

  private addRouting(asker: Agent, { answer, system }: Answered): void {
    const [action, aside] = [textIn(answer, "action"), textIn(answer, "reply")];
    if (aside) this.entry(asker.name).aside = aside;
    if (ACTIONS.includes(action)) {
      const ensemble = [...this.agents.values()].find(({ kind }) => kind === "ensemble");
      this.entry((ensemble ?? asker).name).status = action;
    }
    const offered = namesIn(system);
    for (const item of listIn(answer, "requests").filter(isMap)) {
      const member = this.agents.get(textIn(item, "agent"));
      if (!member || member === asker || member.kind === "ensemble" || !offered.includes(member.name))
        continue;
      this.addCalls(member.name, listIn(item, "calls").filter(isMap));
      // An agent that the router has not answered for reads the message itself.
      const isRead = stepsOf(member).length > 0 || textIn(item, "bot") !== "";
      const { data = null, bot = null, status = null, sources = [] } = isRead ? item : {};
      this.addAnswer(member, { data, bot, sources, ...(member.kind === "llm" && { status }) }, system);
    }
    for (const name of offered)
      if (listIn(answer, "cancelled").includes(name)) this.entry(name).status = "quit";
  }

  /** A request for a flow's args also asks for those of the flows that it calls, and that call it. */
  private ownerOf(arg: string, agent: Agent): Agent | undefined {
    const all = [...this.agents.values()];
    const related = new Set([agent]);
    for (const each of related)
      for (const other of all)
        if (other.kind === "flow" && (isCalledBy(other, each) || isCalledBy(each, other))) related.add(other);
    return [...related].find(({ args }) => args.some(({ name }) => name === arg));
  }
}

function isCalledBy(callee: Agent, caller: Agent): boolean {
  return caller.kind !== "ensemble" && calleesOf(caller).some(({ name }) => name === callee.name);
}

/** For each condition that holds, a text of it that the false ones lack. */
function trueConditions(agent: Agent, answer: ValueMap, system: string): string[] {
  const holds = listIn(answer, "holds").map(Number);
  const written = stepsOf(agent)
    .flatMap(testsIn)
    .flatMap((test) => (test.kind === "prose" ? test.text : []))
    .filter((part) => typeof part === "string")
    .toSorted((a, b) => b.length - a.length);
  const texts = conditionsIn(system).map((wording): string[] =>
    wording.startsWith(PROMPTS.claims)
      ? JSON.parse(wording.slice(PROMPTS.claims.length))
      : written.filter((part) => String(JSON.parse(wording)).includes(part)),
  );
  const ofFalse = texts.filter((_, index) => !holds.includes(index + 1)).flat();
  return holds.flatMap((number) => texts[number - 1]?.find((text) => !ofFalse.includes(text)) ?? []);
}

/** The start of each passage that is cited, or all of it if another has that start. */
function quotesOf(answer: ValueMap, passages: readonly string[]): string[] {
  const cited = isList(answer["sources"])
    ? answer["sources"].flatMap((number) => passages[Number(number) - 1] ?? [])
    : passages;
  return cited.map((passage) => {
    const start = Array.from(passage).slice(0, QUOTED_LENGTH).join("");
    return passages.filter((other) => other.includes(start)).length > 1 ? passage : start;
  });
}

function callsIn({ calls }: AssistantMessage): ValueMap[] {
  return calls.map(({ name, arguments: given }) => ({ name, arguments: objectIn(given) ?? {} }));
}

/** The JSON object in what a model wrote, if there is exactly one. */
export function objectIn(text: string, schema: ValueMap = { type: "object" }): ValueMap | undefined {
  try {
    const { value } = readReply(text, schema) ?? {};
    return isMap(value) ? value : undefined;
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}

function textIn(answer: ValueMap, field: string): string {
  const value = answer[field];
  return typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
}

function listIn(answer: ValueMap, field: string): readonly Value[] {
  const value = answer[field];
  return isList(value) ? value : [];
}
