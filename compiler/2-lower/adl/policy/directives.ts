import { partOf, type LocatedText } from "../../../1-parse/scalar-text.js";
import type { Range } from "../../../1-parse/tokens.js";
import type { Scope } from "../scope.js";
import { hasQuantity, quantitiesIn, type Quantities } from "./quantities.js";
import {
  endsChat,
  forbidsEnd,
  isInstruction,
  isOrder,
  isWhenOrEnd,
  ORDER,
  QUOTED,
  TO_THE_USER,
  withoutContent,
} from "./wording.js";

/** One thing that a policy in prose asks for. */
export interface Directive extends Quantities {
  readonly source: LocatedText;
  /** Its words about when and what, without those that are for the user. Empty for a plain message. */
  readonly words: string;
  /** What to say, if the prose spells it out. */
  readonly text?: LocatedText;
  readonly speaks: boolean;
  readonly ends: boolean;
  /** It says not to end the conversation. */
  readonly stays: boolean;
}

const MOST_CHARACTERS = 4000;

/** Cuts prose into directives. Nothing if it is too long to be a policy. */
export function directivesIn({ directory }: Scope, source: LocatedText): Directive[] | undefined {
  if (source.text.length > MOST_CHARACTERS) return undefined;
  // Quoted text is masked, so that its stops and numbers are not taken for the policy's.
  const masked = source.text
    .replace(QUOTED, (quoted) => `"${"_".repeat(quoted.length - 2)}"`)
    .replace(/\$\{[^{}]*\}/g, (slot) => "_".repeat(slot.length));
  const drafts: { order?: Range; text?: Range }[] = [];
  for (const sentence of sentencesIn(masked)) {
    const words = masked.slice(sentence.start, sentence.end);
    const colon = words.search(/[:：](?!\d|\/\/)/);
    const last = drafts.at(-1);
    const head = colon < 0 ? words : words.slice(0, colon);
    const namesAgent = head.match(/\w+_\w+/g)?.some((name) => directory.agents.has(name));
    if (namesAgent || isInstruction(head, source.text.slice(sentence.start, sentence.end))) {
      const tail = words.slice(colon + 1).trim();
      const isIntroduction = colon >= 0 && !/^(?:"_*"|\d+ ?\w+\.?$)/.test(tail) && !isOrder(tail);
      const end = isIntroduction ? sentence.start + colon : sentence.end;
      drafts.push(
        ...clausesIn(masked, { start: sentence.start, end }).map((order) => ({
          order,
          text: quotedIn(masked, order),
        })),
      );
      const introduced = drafts.at(-1);
      if (isIntroduction && introduced) introduced.text = { start: end + 1, end: sentence.end };
    } else if (last?.text && masked[last.text.end] !== '"') last.text = { ...last.text, end: sentence.end };
    else if (last?.order && !last.text && !TO_THE_USER.test(words))
      last.order = { ...last.order, end: sentence.end };
    else if (last && !last.text) last.text = sentence;
    else drafts.push({ text: sentence });
  }
  return drafts.map(({ order, text }) => {
    const words = order ? masked.slice(order.start, order.end).replace(/\s+/g, " ").trim() : "";
    const own = withoutContent(words);
    return {
      source: trimmed(source, order ?? text ?? { start: 0, end: 0 }),
      words,
      text: text && trimmed(source, text),
      speaks: text !== undefined || ORDER.test(words) || /\b(?:goodbye|farewell|apology)/i.test(words),
      ends: endsChat(own),
      stays: forbidsEnd(own),
      ...quantitiesIn(own),
    };
  });
}

export function reportUnclear({ report }: Scope, source: LocatedText, problem: string, keys: string): void {
  report(
    "policy-unclear",
    source.spanOf(0, source.text.length),
    `This policy cannot be compiled: ${problem}.`,
    {
      help: `Put it more plainly, or spell it out as a map with ${keys}. Text under \`say\` is said as it stands.`,
    },
  );
}

function sentencesIn(masked: string): Range[] {
  const pattern =
    /(?:(?<=^|\n)[ \t]*(?:[-*•]|\d+[.)])[ \t]+)?(\S.*?(?:[.!?;]+(?=\s|$)|[。！？；]|"(?=\s+[A-Z])|(?=\n\s*(?:[-*•]|\d+[.)]|[A-Z][a-z]))|$))/dgs;
  return [...masked.matchAll(pattern)].flatMap(({ indices }) =>
    indices?.[1] ? [{ start: indices[1][0], end: indices[1][1] }] : [],
  );
}

/** "Remind them after a minute, and close after three" asks for two things, and "After a minute, remind them" for one. */
function clausesIn(masked: string, { start, end }: Range): Range[] {
  for (const { 0: joint, index } of masked.slice(start, end).matchAll(/,? (?:and then|then|and|but) |, /g)) {
    const [before, after] = [
      masked.slice(start, start + index),
      masked.slice(start + index + joint.length, end),
    ];
    const hasAction = (words: string): boolean => ORDER.test(words) || endsChat(words);
    const isSecond = hasQuantity(before) || (endsChat(after) && !endsChat(before));
    if (
      hasAction(before) &&
      hasAction(after) &&
      (hasQuantity(after) || /^(?:if|when)\b/i.test(after)) &&
      isSecond &&
      !/^(?:up to|at most)/i.test(after)
    )
      return [
        { start, end: start + index },
        ...clausesIn(masked, { start: start + index + joint.length, end }),
      ];
  }
  return [{ start, end }];
}

/** The quoted text that a verb of speaking leads up to, which is not that of "if the user says". */
function quotedIn(masked: string, { start, end }: Range): Range | undefined {
  const lead =
    /(?:^|\b(?:say|saying|send|reply|respond|answer|output|ask|show|display|with|message|reminder|prompt|text|farewell|greeting|question|(?:tell|ask|remind|inform|prompt) (?:the \w+|them))|:)[,:]?\s*"(_*)"/di;
  const words = masked.slice(start, end);
  const found = lead.exec(words);
  const inside = found?.indices?.[1];
  if (found && /(?:\bnot|\bnever|\bwithout|n['’]t) $/i.test(words.slice(0, found.index))) return undefined;
  // Anything more that is asked of the reply needs a model.
  if (!inside || !isWhenOrEnd(masked.slice(start + inside[1] + 1, end))) return undefined;
  return { start: start + inside[0], end: start + inside[1] };
}

function trimmed(source: LocatedText, { start, end }: Range): LocatedText {
  const text = source.text.slice(start, end);
  return partOf(source, start + text.length - text.trimStart().length, start + text.trimEnd().length);
}
