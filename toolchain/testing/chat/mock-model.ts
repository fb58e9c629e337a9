import type { Agent } from "../../../compiler/3-ir/chatbot/index.js";
import { stepsOf } from "../../../compiler/3-ir/chatbot/walk.js";
import { lookUp, PROMPTS, toJson, type Message, type ValueMap } from "../../../runtime/core/index.js";
import {
  conditionsIn,
  guardrailsIn,
  linesToTranslate,
  namesIn,
  passagesIn,
  singleSpaced,
  systemOf,
} from "./requests.js";

/** How the model understands a message, as one agent. */
export interface Understanding {
  readonly bot?: string;
  readonly data?: ValueMap;
  readonly holds?: readonly string[];
  readonly status?: string;
  readonly calls?: readonly ValueMap[];
  readonly from?: readonly string[];
  readonly aside?: string;
  readonly refusal?: string;
  readonly fail?: string;
  readonly language?: string;
  readonly lines?: ValueMap;
}

/** A planted call of one of an agent's functions, which a routing answer makes before the scripted ones. */
type Plant = (agent: string, functions: readonly string[]) => ValueMap | undefined;

/** The key under which a test scripts the reply that a fallback or an exit has the model write. */
export const POLICY = "policy";
/** The key under which it gives the user's language, and the scripted lines in that. */
export const TRANSLATION = "translation";

/** The statuses that are about the whole conversation. */
export const ACTIONS: readonly string[] = ["exit", "person", "amend", "fallback"];

/**
 * Answers a chatbot's requests from what a test says of each agent. How the work is split into requests, and the form
 * of their answers, depend on the orchestration method, and a test has to know neither.
 */
export class MockModel {
  /** The agents get the message in the order of the script. */
  constructor(
    private readonly agents: ReadonlyMap<string, Agent>,
    private readonly script: ReadonlyMap<string, Understanding>,
    private readonly message: string,
    private readonly used: Set<object> = new Set(),
  ) {}

  /** A reply as `scriptedModel` takes one. Undefined if a policy needs a reply and the script has none. */
  answer(name: string, messages: readonly Message[], plant?: Plant): ValueMap | undefined {
    const system = systemOf(messages);
    if (system.includes(PROMPTS.policy)) return this.use(POLICY) && { bot: this.use(POLICY)?.bot ?? "" };
    if (system.includes(PROMPTS.translate)) return this.translate(messages);
    const agent = this.agents.get(name);
    const guardrails = guardrailsIn(this.agents, name, system);
    const isGuardrail = guardrails.length > 0 && (!agent || guardrails.includes(name));
    const blocker = guardrails.find((each) => this.script.get(each)?.refusal !== undefined);
    const verdict = { blocked: blocker !== undefined, refusal: this.use(blocker)?.refusal ?? "" };
    if (blocker !== undefined && !isGuardrail) return verdict;

    const own = this.use(isGuardrail ? name.split("+").find((each) => this.script.has(each)) : name);
    if (own?.fail !== undefined) throw new Error(own.fail);
    const call = own?.calls?.[toolTurnsIn(messages)];
    if (call && (isGuardrail || system.includes(PROMPTS.reply))) return { call };
    if (isGuardrail || !agent) return verdict;
    if (system.includes(PROMPTS.best))
      return { best: namesIn(system).indexOf(this.choose(name, system)[0] ?? "") + 1 };
    const language = system.includes(PROMPTS.language) ? this.use(TRANSLATION)?.language : undefined;
    const routing = system.includes(PROMPTS.action) ? this.route(agent, system, plant) : {};
    const answer = system.includes(PROMPTS.router) ? {} : this.answerOf(agent, own, system);
    return { ...verdict, ...answer, ...routing, ...(language && { language }) };
  }

  private translate(messages: readonly Message[]): ValueMap {
    const lines = linesToTranslate(messages);
    return { lines: lines.map((line) => lookUp(this.use(TRANSLATION)?.lines ?? {}, line) ?? line) };
  }

  private answerOf(agent: Agent, own: Understanding | undefined, system: string): ValueMap {
    const { bot = "", from = [""] } = own ?? {};
    const sources = agent.kind === "kb" ? passagesWith(from, passagesIn(system, agent.name)) : [];
    return {
      bot: agent.kind === "kb" && sources.length === 0 ? "" : bot,
      data: this.dataFor(agent, own, system),
      status: this.statusOf(agent, own, system),
      sources,
      holds: this.trueConditions(own ?? {}, system),
      ...(system.includes(PROMPTS.greets) && { greets: Boolean(own?.holds?.length) }),
    };
  }

  private statusOf(agent: Agent, own: Understanding | undefined, system: string): string {
    const { status = "running" } = own ?? {};
    if (system.includes(PROMPTS.relevance)) return own && status !== "quit" ? "running" : "quit";
    const isAction = ACTIONS.includes(status);
    if (!system.includes(PROMPTS.answerStatus)) return !own ? "quit" : isAction ? "running" : status;
    if (own) return isAction ? "neither" : Object.hasOwn(PROMPTS.answerStatuses, status) ? status : "answer";
    // A script that nothing can interrupt needs no entry.
    const hasEnsemble = [...this.agents.values()].some(({ kind }) => kind === "ensemble");
    const canBeLeft = agent.kind === "flow" && (hasEnsemble || agent.args.length > 0 || agent.fallback);
    return canBeLeft || this.script.size > 0 ? "neither" : "answer";
  }

  /** A request for a flow's args also asks for those of the flows that call it, and that it calls. */
  private dataFor(agent: Agent, own: Understanding | undefined, system: string): ValueMap {
    const listed = namesIn(system);
    const others = [...this.script]
      .filter(
        ([name]) =>
          stepsOf(agent).length > 0 && this.agents.get(name)?.kind === "flow" && !listed.includes(name),
      )
      .flatMap(([name, { data = {} }]) =>
        Object.entries(data).filter(
          ([arg]) =>
            !agent.args.some((each) => each.name === arg) && system.includes(`"${arg}":`) && this.use(name),
        ),
      );
    return { ...Object.fromEntries(others), ...own?.data };
  }

  /** An intent is also true if the message is one of its examples. */
  private trueConditions({ holds = [] }: Understanding, system: string): number[] {
    const examples = [...holds, this.message].map((text) =>
      toJson(text, { ensureAscii: false }).toLowerCase(),
    );
    const isTrue = (wording: string): boolean =>
      wording.startsWith(PROMPTS.claims)
        ? examples.some((example) => wording.toLowerCase().includes(example))
        : holds.some((part) => String(JSON.parse(wording)).includes(part));
    return conditionsIn(system).flatMap((wording, index) => (isTrue(wording) ? index + 1 : []));
  }

  /** What the message wants, apart from the asker's own task. */
  private route(asker: Agent, system: string, plant?: Plant): ValueMap {
    const requests = this.choose(asker.name, system).flatMap((name) => {
      const [agent, own] = [this.agents.get(name), this.use(name)];
      if (!agent) return [];
      const isReady = !own?.calls?.length && own?.fail === undefined && !ACTIONS.includes(own?.status ?? "");
      const mayCall = agent.kind === "llm" && own?.fail === undefined && system.includes(PROMPTS.calls);
      const calls = mayCall
        ? [
            plant?.(
              name,
              agent.uses.map((each) => each.name),
            ),
            own?.calls?.[0],
          ].filter((call) => call !== undefined)
        : [];
      const early = isReady ? this.answerOf(agent, own, system) : { data: this.dataFor(agent, own, system) };
      return { ...early, ...(calls.length > 0 && { calls }), agent: name };
    });
    const ensemble = [...this.script.keys()].find((name) => this.agents.get(name)?.kind === "ensemble");
    const said = [this.script.get(asker.name), this.use(ensemble)];
    const withdraws = system.includes(PROMPTS.withdraw) && said[1]?.status === "quit";
    const action = withdraws
      ? "withdraw"
      : said.map((each) => each?.status ?? "").find((status) => ACTIONS.includes(status));
    const isReader = system.includes(PROMPTS.answerStatus);
    const general = isReader || requests.length === 0 ? said[1]?.bot : undefined;
    const reply = said[0]?.aside ?? (isReader ? said[0]?.bot : undefined) ?? general;
    const cancelled = namesIn(system).filter(
      (name) =>
        system.includes(PROMPTS.cancelled) && this.script.get(name)?.status === "quit" && this.use(name),
    );
    const isUnderstood = this.handlers.length > 0 || cancelled.length > 0 || reply !== undefined;
    if (action || isUnderstood || (isReader && this.script.has(asker.name)))
      return { requests, cancelled, action: action ?? "none", reply: reply ?? "" };
    // A user who leaves an LLM agent has been understood, if the test says so.
    if (this.script.get(asker.name)?.status === "quit") return { action: "none" };
    return { action: "fallback", reply: asker.kind === "ensemble" ? (this.use(POLICY)?.bot ?? "") : "" };
  }

  /** The request's candidates that the script names, directly or through a member. */
  private choose(asker: string, system: string): string[] {
    const listed = namesIn(system);
    const chosen = this.handlers
      .filter((name) => name !== asker)
      .flatMap((name) =>
        listed.includes(name) ? name : (listed.find((each) => this.contains(each, name)) ?? []),
      );
    return [...new Set(chosen)];
  }

  private get handlers(): string[] {
    return [...this.script]
      .filter(
        ([name, { status, refusal }]) => this.agents.has(name) && status !== "quit" && refusal === undefined,
      )
      .map(([name]) => name)
      .filter((name) => this.agents.get(name)?.kind !== "ensemble");
  }

  private contains(outer: string, name: string): boolean {
    const agent = this.agents.get(outer);
    return (
      agent?.kind === "ensemble" &&
      agent.members.some((each) => each.name === name || this.contains(each.name, name))
    );
  }

  /** An ensemble takes part in the turn if one of its members does. */
  private use(name: string | undefined): Understanding | undefined {
    if (name === undefined) return undefined;
    const own = this.script.get(name);
    if (own) this.used.add(own);
    return own ?? (this.handlers.some((handler) => this.contains(name, handler)) ? {} : undefined);
  }
}

/** How many times the model has called functions since the user's message. */
function toolTurnsIn(messages: readonly Message[]): number {
  const since = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
  return since.filter(({ role }) => role === "assistant").length;
}

function passagesWith(parts: readonly string[], passages: readonly string[]): number[] {
  const numbers = parts.map((part) => passages.findIndex((text) => text.includes(singleSpaced(part))) + 1);
  return numbers.filter((number) => number > 0);
}
