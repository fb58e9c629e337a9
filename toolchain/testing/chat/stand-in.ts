import type { Agent } from "../../../compiler/3-ir/chatbot/index.js";
import { PROMPTS, textOf, toJson, type Message, type ValueMap } from "../../../runtime/core/index.js";

/** What the model makes of a message, as one agent. */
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

/** The name under which a fallback's or an exit's words are written. */
export const POLICY = "policy";

/**
 * Answers a chatbot's requests from what a test says of each agent. How the work is split into requests, and the form
 * of their answers, depend on the orchestration method, and a test has to know neither.
 */
export class StandIn {
  readonly used = new Set<Understanding>();

  /** The script's order is that in which the agents are to have the message. */
  constructor(
    private readonly agents: ReadonlyMap<string, Agent>,
    private readonly script: ReadonlyMap<string, Understanding>,
    private readonly message: string,
  ) {}

  /** A reply as `scriptedModel` takes one. Nothing if a policy's words are wanted, and the script has none. */
  answer(name: string, messages: readonly Message[]): ValueMap | undefined {
    const system = messages[0] ? textOf(messages[0]) : "";
    if (system.includes(PROMPTS.policy)) return this.use(POLICY) && { bot: this.use(POLICY)?.bot ?? "" };
    const agent = this.agents.get(name);
    const judges = this.judgesIn(name, system);
    const isJudge = judges.length > 0 && (!agent || judges.includes(name));
    const objector = judges.find((each) => this.script.get(each)?.refusal !== undefined);
    const verdict = { blocked: objector !== undefined, refusal: this.use(objector)?.refusal ?? "" };
    if (objector !== undefined && !isJudge) return verdict;

    const own = this.use(isJudge ? name.split("+").find((each) => this.script.has(each)) : name);
    if (own?.fail !== undefined) throw new Error(own.fail);
    const call = own?.calls?.[roundsIn(messages)];
    if (call && (isJudge || system.includes(PROMPTS.reply))) return { call };
    if (isJudge || !agent) return verdict;
    if (system.includes(PROMPTS.best))
      return { best: namesIn(system).indexOf(this.choose(name, system)[0] ?? "") + 1 };
    if (system.includes(PROMPTS.router)) return { ...verdict, ...this.ballot(name, system) };
    const more = this.takers.some((each) => each !== name && !this.contains(name, each));
    const next = system.includes(PROMPTS.handOver) && { next: this.ballot(name, system) };
    return {
      ...verdict,
      ...(own ? this.spoken(agent, own, system) : { status: "quit", bot: "" }),
      ...next,
      more,
    };
  }

  /** The guardrails whose rules the request holds: its own, or those that were merged into it. */
  private judgesIn(name: string, system: string): string[] {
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

  private spoken({ kind }: Agent, own: Understanding, system: string): ValueMap {
    const { bot = "", data = {}, status = "running" } = own;
    const sources = kind === "kb" ? passageWith(own.from ?? "", system) : [];
    return {
      bot: kind === "kb" && sources.length === 0 ? "" : bot,
      data,
      status: system.includes(PROMPTS.relevance) && status !== "quit" ? "running" : status,
      sources,
      holds: this.holding(own, system),
    };
  }

  /** A message that is one of an intent's examples needs no word from the test. */
  private holding({ holds = [] }: Understanding, system: string): number[] {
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

  /** Who should have the message after `asker`. */
  private ballot(asker: string, system: string): ValueMap {
    const [chosen, second] = this.choose(asker, system);
    const agent = this.agents.get(chosen ?? "");
    if (agent) {
      const own = this.use(agent.name);
      const isReady = own && !own.calls?.length && own.fail === undefined && own.status !== "exit";
      const answer = isReady ? this.spoken(agent, own, system) : { data: own?.data ?? {} };
      return { ...answer, action: "agent", agent: agent.name, more: second !== undefined };
    }
    const ensemble = this.use(
      [...this.script.keys()].find((name) => this.agents.get(name)?.kind === "ensemble"),
    );
    if (ensemble?.status === "exit") return { action: "exit" };
    if (ensemble?.bot) return { action: "clarify", bot: ensemble.bot };
    return this.takers.length > 0
      ? { action: "none" }
      : { action: "fallback", bot: this.use(POLICY)?.bot ?? "" };
  }

  /** Those on the request's list that the script names, or that contain an agent that it names. */
  private choose(asker: string, system: string): string[] {
    const listed = namesIn(system);
    const chosen = this.takers
      .filter((name) => name !== asker)
      .flatMap((name) =>
        listed.includes(name) ? name : (listed.find((each) => this.contains(each, name)) ?? []),
      );
    return [...new Set(chosen)];
  }

  private get takers(): string[] {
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

  /** An ensemble has a part in the turn if one of its members has. */
  private use(name: string | undefined): Understanding | undefined {
    if (name === undefined) return undefined;
    const own = this.script.get(name);
    if (own) this.used.add(own);
    return own ?? (this.takers.some((taker) => this.contains(name, taker)) ? {} : undefined);
  }
}

/** How many times the model has called functions since the user's message. */
function roundsIn(messages: readonly Message[]): number {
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
