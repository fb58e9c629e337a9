import { lookUp } from "../../../../runtime/core/index.js";
import { partOf, type LocatedText } from "../../../1-parse/scalar-text.js";
import type { Range } from "../../../1-parse/tokens.js";
import {
  BEFORE_NUMBER,
  BEFORE_VERB,
  BOT_VERBS,
  CONTROL_WORDS,
  MESSAGE_OPENERS,
  NUMBERS,
  ORDER_OPENERS,
  ORDER_PHRASES,
  ORDER_VERBS,
  RULES,
  SPOKEN_WORDS,
} from "./grammar.js";

type Rule = keyof typeof RULES | "number" | "quoted" | "clause" | "message";

/** Indexes of tokens. */
interface TokenRange {
  readonly from: number;
  readonly to: number;
}

export interface Match extends TokenRange {
  readonly symbol: string;
  readonly children: readonly Match[];
}

interface Token extends Range {
  /** In lower case. */
  readonly text: string;
  readonly kind: "quoted" | "number" | "word" | "stop" | "other";
}

const TOKEN =
  /(?<quoted>"[^"]*"|“[^“”]*”)|(?<number>\d+(?:\.\d+)?)|(?<word>\$\{[^{}]*\}|\p{L}[\p{L}\p{M}\p{N}_'’-]*)|(?<stop>[.!?;。！？]+)|\S/gu;

/** The first match of a rule in a tree. */
export function find(match: Match, rule: Rule): Match | undefined {
  if (match.symbol === `<${rule}>`) return match;
  return match.children.map((child) => find(child, rule)).find((found) => found !== undefined);
}

/** Parses a policy by `RULES`. Of several alternatives, the longest match wins. */
export class PolicyParser {
  private readonly tokens: readonly Token[];

  constructor(
    private readonly source: LocatedText,
    private readonly isAgent: (name: string) => boolean,
  ) {
    this.tokens = Array.from(source.text.matchAll(TOKEN), ({ 0: text, groups, index }) => ({
      text: text.toLowerCase().replace("’", "'"),
      kind: (["quoted", "number", "word", "stop"] as const).find((kind) => groups?.[kind]) ?? "other",
      start: index,
      end: index + text.length,
    }));
  }

  /** The sentences up to the first that is not in the grammar, which is `unknown`. */
  parse(rule: "fallback" | "exit"): { sentences: Match[]; unknown?: LocatedText } {
    const sentences: Match[] = [];
    for (let from = 0; from < this.tokens.length;) {
      const sentence = this.match(`<${rule}>`, from);
      if (!sentence) return { sentences, unknown: this.textOf({ from, to: this.sentenceEnd(from) }) };
      sentences.push(sentence);
      from = sentence.to;
    }
    return { sentences };
  }

  /** Includes the full stop that follows, if there is one. */
  textOf({ from, to }: TokenRange): LocatedText {
    const last = this.tokens[to]?.kind === "stop" ? to : to - 1;
    return partOf(this.source, this.tokens[from]?.start ?? 0, this.tokens[last]?.end ?? 0);
  }

  insideQuotes({ from }: Match): LocatedText {
    const { start = 0, end = 0 } = this.tokens[from] ?? {};
    return partOf(this.source, start + 1, end - 1);
  }

  numberAt({ from }: Match): number {
    const text = this.tokens[from]?.text ?? "";
    return NUMBERS.indexOf(text) + 1 || Number(text);
  }

  /** Whether each sentence is a question or in the bot's own voice, and has nothing that an order would need. */
  isClearlyMessage({ from, to }: TokenRange): boolean {
    if (from >= to) return true;
    const end = this.sentenceEnd(from);
    const tokens = this.tokens.slice(from, end);
    const isSpoken = MESSAGE_OPENERS.has(tokens[0]?.text ?? "") || /[?？]/.test(tokens.at(-1)?.text ?? "");
    const isPlain = tokens.every(
      ({ kind, text }) => kind !== "number" && kind !== "quoted" && text !== ":" && !NUMBERS.includes(text),
    );
    return isSpoken && isPlain && this.isClearlyMessage({ from: end, to });
  }

  private match(symbol: string, at: number): Match | undefined {
    const from = this.tokens[at]?.text === "," ? at + 1 : at;
    const alternatives = lookUp<readonly string[]>(RULES, symbol.slice(1, -1));
    if (!symbol.startsWith("<") || !alternatives) {
      const to = this.endOfTerminal(symbol, from);
      return to === undefined ? undefined : { symbol, from, to, children: [] };
    }
    const best = longest(alternatives.map((alternative) => this.sequence(alternative, from)));
    return best && { ...best, symbol };
  }

  private sequence(symbols: string, from: number): Match | undefined {
    const children: Match[] = [];
    let to = from;
    for (const symbol of symbols.split(" ")) {
      const choices = symbol.replace(/\?$/, "").split("|");
      const child = longest(choices.map((choice) => this.match(choice, to)));
      if (child) {
        children.push(child);
        to = child.to;
      } else if (!symbol.endsWith("?")) return undefined;
    }
    return { symbol: symbols, from, to, children };
  }

  private endOfTerminal(symbol: string, from: number): number | undefined {
    const [previous, token] = [this.tokens[from - 1], this.tokens[from]];
    let to = from;
    switch (symbol) {
      case ".":
        if (token?.kind === "stop") return from + 1;
        return !token || previous?.kind === "stop" || previous?.kind === "quoted" ? from : undefined;
      case "<quoted>":
        return token?.kind === "quoted" ? from + 1 : undefined;
      case "<number>":
        return token?.kind === "number" || NUMBERS.includes(token?.text ?? "") ? from + 1 : undefined;
      case "<clause>":
        while (this.isFreeWord(this.tokens[to])) to += 1;
        return to > from ? to : undefined;
      case "<message>":
        while (to < this.tokens.length && !this.isOrder(to)) to = this.sentenceEnd(to);
        return to > from ? to : undefined;
      default:
        return token?.text === symbol ? from + 1 : undefined;
    }
  }

  private isFreeWord(token: Token | undefined): boolean {
    return token?.kind === "word" && !CONTROL_WORDS.has(token.text) && !this.isAgent(token.text);
  }

  private isOrder(from: number): boolean {
    const sentence = this.tokens.slice(from, this.sentenceEnd(from)).map(({ text }) => text);
    const words = sentence.filter((text) => /^\p{L}/u.test(text));
    const leadsToVerb = (text: string): boolean =>
      BEFORE_VERB.has(text) || text.endsWith("ly") || !/^\p{L}/u.test(text);
    if (ORDER_OPENERS.has(words[0] ?? "") || BOT_VERBS.has(words.find((text) => !leadsToVerb(text)) ?? ""))
      return true;
    const isSpoken = sentence.some((text) => SPOKEN_WORDS.has(text));
    return sentence.some((text, index) => {
      const previous = sentence[index - 1] ?? "";
      if (this.isAgent(text) || ORDER_PHRASES.has(`${previous}_${text}`)) return true;
      const isVerb = (ORDER_VERBS.has(text) || BOT_VERBS.has(text)) && leadsToVerb(previous);
      const isCount = (/^[^$"“]*\d/.test(text) || NUMBERS.includes(text)) && !BEFORE_NUMBER.has(previous);
      return !isSpoken && (isVerb || isCount);
    });
  }

  private sentenceEnd(from: number): number {
    const stop = this.tokens.findIndex(({ kind }, index) => index >= from && kind === "stop");
    return stop < 0 ? this.tokens.length : stop + 1;
  }
}

function longest(matches: readonly (Match | undefined)[]): Match | undefined {
  return matches.reduce((best, match) => (match && (!best || match.to > best.to) ? match : best), undefined);
}
