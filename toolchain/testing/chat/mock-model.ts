import type { Agent } from "../../../compiler/3-ir/chatbot/index.js";
import { PROMPTS, textOf, toJson, type Message, type ValueMap } from "../../../runtime/core/index.js";

/** How the model understands a message, as one agent. */
export interface Understanding {
  readonly bot?: string;
  readonly data?: ValueMap;
  readonly holds?: readonly string[];
  readonly status?: string;
  readonly calls?: readonly ValueMap[];
  readonly from?: string;
  readonly refusal?: string;
  readonly fail?: string;
}

/** The key under which a test scripts the reply that a fallback or an exit has the model write. */
export const POLICY = "policy";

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
  answer(name: string, messages: readonly Message[]): ValueMap | undefined {
    const system = messages[0] ? textOf(messages[0]) : "";
    if (system.includes(PROMPTS.policy)) return this.use(POLICY) && { bot: this.use(POLICY)?.bot ?? "" };
    const agent = this.agents.get(name);
    const guardrails = this.guardrailsIn(name, system);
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
    if (system.includes(PROMPTS.router)) return { ...verdict, ...this.route(name, system) };
    const more = this.handlers.some((each) => each !== name && !this.contains(name, each));
    const next = system.includes(PROMPTS.handOver) && { next: this.route(name, system) };
    return {
      ...verdict,
      ...(own ? this.answerOf(agent, own, system) : { status: "quit", bot: "" }),
      ...next,
      more,
    };
  }

  /** The guardrails whose rules the request holds: its own, or those that were merged into it. */
  private guardrailsIn(name: string, system: string): string[] {
    const side = system.includes(PROMPTS.guardReply)
      ? "after"
      : system.includes(PROMPTS.guardMessage) && "before";
    if (!side) return [];
    const all = [...this.agents.values()]
      .flatMap((agent) => (agent.kind === "ensemble" ? agent.guardrails[side] : []))
      .map((guardrail) => guardrail.name);
    const own = all.filter((each) => `+${name}+`.includes(`+${each}+`));
    return own.length > 0 ? own : all;
  }

  private answerOf({ kind }: Agent, own: Understanding, system: string): ValueMap {
    const { bot = "", data = {}, status = "running" } = own;
    const sources = kind === "kb" ? passageWith(own.from ?? "", system) : [];
    return {
      bot: kind === "kb" && sources.length === 0 ? "" : bot,
      data,
      status: system.includes(PROMPTS.relevance) && status !== "quit" ? "running" : status,
      sources,
      holds: this.trueConditions(own, system),
    };
  }

  /** An intent is also true if the message is one of its examples. */
  private trueConditions({ holds = [] }: Understanding, system: string): number[] {
    const [statements = ""] = system.split(PROMPTS.tests)[1]?.split("\n\n") ?? [];
    const examples = [...holds, this.message].map((text) =>
      toJson(text, { ensureAscii: false }).toLowerCase(),
    );
    return Array.from(statements.matchAll(/^(\d+)\. (.*)$/gm))
      .filter(([, , wording = ""]) =>
        wording.startsWith(PROMPTS.claims)
          ? examples.some((example) => wording.toLowerCase().includes(example))
          : holds.some((part) => String(JSON.parse(wording)).includes(part)),
      )
      .map(([, number]) => Number(number));
  }

  /** Chooses the agent that gets the message after `asker`. */
  private route(asker: string, system: string): ValueMap {
    const [chosen, second] = this.choose(asker, system);
    const agent = this.agents.get(chosen ?? "");
    if (agent) {
      const own = this.use(agent.name);
      const isReady = own && !own.calls?.length && own.fail === undefined && own.status !== "exit";
      const answer = isReady ? this.answerOf(agent, own, system) : { data: own?.data ?? {} };
      return { ...answer, action: "agent", agent: agent.name, more: second !== undefined };
    }
    const ensemble = this.use(
      [...this.script.keys()].find((name) => this.agents.get(name)?.kind === "ensemble"),
    );
    if (ensemble?.status === "exit") return { action: "exit" };
    if (ensemble?.bot) return { action: "clarify", bot: ensemble.bot };
    return this.handlers.length > 0
      ? { action: "none" }
      : { action: "fallback", bot: this.use(POLICY)?.bot ?? "" };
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

function namesIn(system: string): string[] {
  return Array.from(system.matchAll(/^(?:\d+\. )?\{"name": ("(?:[^"\\]|\\.)*")/gm), ([, name = ""]) =>
    JSON.parse(name),
  );
}

function passageWith(part: string, system: string): number[] {
  const plain = (text: string): string => text.replace(/\s+/g, " ");
  return Array.from(system.matchAll(/"(\d+)": ("(?:[^"\\]|\\.)*")/g))
    .filter(([, , text = ""]) => plain(JSON.parse(text)).includes(plain(part)))
    .slice(0, 1)
    .map(([, number]) => Number(number));
}
