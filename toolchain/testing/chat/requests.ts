/** Reads what a chatbot's request asks, from its system prompt. */

import type { Agent } from "../../../compiler/3-ir/chatbot/index.js";
import { PROMPTS, textOf, type Message } from "../../../runtime/core/index.js";

export function systemOf([first]: readonly Message[]): string {
  return first ? textOf(first) : "";
}

/** The other requests are those of a workflow that the chatbot calls. */
export function isChatbotRequest(messages: readonly Message[]): boolean {
  return systemOf(messages).endsWith(PROMPTS.jsonOnly);
}

/** The guardrails whose rules the request holds: its own, or those that were merged into it. */
export function guardrailsIn(agents: ReadonlyMap<string, Agent>, name: string, system: string): string[] {
  const side = system.includes(PROMPTS.guardReply)
    ? "after"
    : system.includes(PROMPTS.guardMessage) && "before";
  if (!side) return [];
  const all = [...agents.values()]
    .flatMap((agent) => (agent.kind === "ensemble" ? agent.guardrails[side] : []))
    .map((guardrail) => guardrail.name);
  const own = all.filter((each) => `+${name}+`.includes(`+${each}+`));
  return own.length > 0 ? own : all;
}

/** The agents that the request offers. */
export function namesIn(system: string): string[] {
  return Array.from(system.matchAll(/^(?:\d+\. )?\{"name": ("(?:[^"\\]|\\.)*")/gm), ([, name = ""]) =>
    JSON.parse(name),
  );
}

/** The wording of each condition that the request asks about. The first has the number 1. */
export function conditionsIn(system: string): string[] {
  const [statements = ""] = system.split(PROMPTS.tests)[1]?.split("\n\n") ?? [];
  return Array.from(statements.matchAll(/^\d+\. (.*)$/gm), ([, wording = ""]) => wording);
}

/** The passages that the request shows of a KB, with single spaces. The first has the number 1. */
export function passagesIn(system: string, agent: string): string[] {
  const lines = system.split("\n");
  const offer = lines.find((line) => namesIn(line)[0] === agent);
  const own = system.split(`${PROMPTS.knowledge}\n`)[1]?.split("\n")[0];
  const passages: Record<string, string> = offer
    ? (JSON.parse(offer).passages ?? {})
    : JSON.parse(own ?? "{}");
  return Object.values(passages).map(singleSpaced);
}

export function singleSpaced(text: string): string {
  return text.replace(/\s+/g, " ");
}

export function linesToTranslate(messages: readonly Message[]): string[] {
  const { lines }: { lines: string[] } = JSON.parse(systemOf(messages.slice(1)));
  return lines;
}
