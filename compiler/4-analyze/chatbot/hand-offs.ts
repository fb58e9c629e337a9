import type { Span } from "../../1-parse/source.js";
import type { Agent, Chatbot, LlmAgent } from "../../3-ir/chatbot/index.js";
import { calleesOf } from "../../3-ir/chatbot/walk.js";
import { isNegated, sentencesOf } from "./sentences.js";

interface HandOff {
  readonly from: Agent;
  readonly to: Agent;
  readonly span: Span;
}

const VERB =
  /\b(?:enter|go|switch|dispatch|call|invoke|transfer|hand|route|redirect|direct|forward|send|pass|move|jump|proceed|return|delegate|escalate|refer|activate|trigger|start|launch|use|take|connect|continue)(?:s|es|ed|d|ing|ring|red)?\b/gi;
const WORD = /[\p{L}\p{N}]+/gu;
const MAX_WORDS_IN_A_NAME = 6;

/** Where a prompt tells the model to send the user to another agent. One that only describes that agent is not seen. */
export function handOffsIn({ agents }: Chatbot): HandOff[] {
  const byName = new Map([...agents.values()].map((agent) => [keyOf(agent.name), agent]));
  return [...agents.values()].flatMap((agent) => (agent.kind === "llm" ? handOffsOf(agent, byName) : []));
}

/** A verb of handing off, and later in the sentence an agent's name that is marked as a name. */
function handOffsOf(from: LlmAgent, byName: ReadonlyMap<string, Agent>): HandOff[] {
  return (from.promptSource ? sentencesOf(from.promptSource) : []).flatMap((sentence) => {
    const { text } = sentence;
    const verbs = [...text.matchAll(VERB)];
    return (verbs.length > 0 ? mentionsIn(text, byName) : []).flatMap(({ agent: to, start, end }) => {
      const verb = verbs.findLast((each) => each.index + each[0].length < start);
      const isReturn =
        /\b(?:back|return)/i.test(text) && calleesOf(to).some(({ name }) => name === from.name);
      const isOwn =
        [...from.args, ...from.uses].some(({ name }) => name === text.slice(start, end)) &&
        !/^\W* agent/i.test(text.slice(end));
      if (!verb || to === from || isReturn || isOwn || isNegated(text, verb.index)) return [];
      return [{ from, to, span: sentence.spanOf(verb.index, end) }];
    });
  });
}

function mentionsIn(
  text: string,
  byName: ReadonlyMap<string, Agent>,
): { agent: Agent; start: number; end: number }[] {
  const words = [...text.matchAll(WORD)];
  return words.flatMap(({ index: start }, first) =>
    words.slice(first, first + MAX_WORDS_IN_A_NAME).flatMap((last) => {
      const end = last.index + last[0].length;
      const written = text.slice(start, end);
      const agent = /^[\p{L}\p{N} _-]+$/u.test(written) ? byName.get(keyOf(written)) : undefined;
      return agent && isMarked(text.slice(Math.max(0, start - 8), start), written, text.slice(end, end + 12))
        ? [{ agent, start, end }]
        : [];
    }),
  );
}

/** `action_add_payee` is no mention of `add_payee`, and neither is the plain word "order" one of `order`. */
function isMarked(before: string, written: string, after: string): boolean {
  if (/[\p{L}\p{N}][_-]$|\$\{$/u.test(before) || /^[_.-][\p{L}\p{N}]/u.test(after)) return false;
  const isQuoted = /["'`“”‘*[]$/.test(before) && /^[.,]?["'`”’*\]]/.test(after);
  const isCalledAgent =
    /^\W{0,2} (?:agent|flow)\b/i.test(after) || /\bagent \W?$/i.test(before) || /agent$/i.test(written);
  return isQuoted || isCalledAgent || /_|\p{Ll}\p{Lu}/u.test(written);
}

function keyOf(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}
