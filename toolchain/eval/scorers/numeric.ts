import { show, type Value } from "../../../runtime/core/index.js";
import type { NumericScorer } from "../reader.js";
import { statementsIn, undecorated } from "./stated.js";
import { NO_ANSWER, verdictOn, type Verdict } from "./verdict.js";

const DECIMAL = /(?:(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?/.source;
const NUMBER = new RegExp(`(?<![\\w.])([-+]?${DECIMAL})(?: ?/ ?(${DECIMAL}))?`, "gi");
const FRACTION = new RegExp(`\\\\frac\\{(-?${DECIMAL})\\}\\{(${DECIMAL})\\}|\\\\frac(\\d)(\\d)`, "gi");
const EXPONENT = /\s*\^\s*[{(]?\s*([-+]?\d+)\s*[})]?/.source;

/** What, next to a number, makes it part of a formula, a range or a hedge. */
const JOINED_BEFORE =
  /(?:\d ?(?:or|to|[-+*×/^])|\d[,:](?! )|[√^{]|sqrt ?\(|\\times|\\cdot|\b(?:between \S+ and|(?:less|more|greater) than)) ?$/;
const JOINED_AFTER =
  /^(?:,\d| ?(?:(?:or|to|[-+*×/^]|\\times|\\cdot) ?[-\d{(]|\/? ?(?:\\?(?:pi|sqrt|frac)\b|[π√])))/;

/** Where a stated answer ends, and a remark on it starts. */
const REMARK =
  /[,.;] (?!or\b)(?=[a-z]{3}|(?:at|if|as|so) )|\b(?:because|since)\b|(?<=\d[^=(]{0,40}) (?:\((?=[a-z]{2,} )|(?:at|for|when|if) )/i;
/** A denial, a bound or a range, or two numbers with their units to choose from. */
const HEDGED =
  /^(?:not|between|either|(?:less|more|greater) than|at (?:least|most))\b|^[<>≤≥]|\d[^=(]{0,20} or -?\d/i;

const POWERS: Readonly<Record<string, number>> = { "%": -2, thousand: 3, million: 6, billion: 9 };

/** Sums of binary fractions are off by about this share. */
const ROUNDING = 1e-12;

export function scoreNumeric(
  { expected, absolute = 0, relative = 0 }: NumericScorer,
  result: Value,
): Verdict {
  // The question may have asked for millions, or for per cent, so both readings count.
  const replies = typeof result === "number" ? [] : [show(result), multipliedOut(show(result))];
  const answers = typeof result === "number" ? [result] : replies.map(answerIn);
  const [first] = answers;
  if (first === undefined || !Number.isFinite(first)) return NO_ANSWER;
  const size = Math.abs(expected);
  const allowed = Math.max(absolute, relative * size);
  const slack = allowed > 0 || !Number.isInteger(expected) ? ROUNDING * size : 0;
  const right = answers.find((each) => each !== undefined && Math.abs(each - expected) <= allowed + slack);
  return verdictOn(show(right ?? first), right !== undefined);
}

/** Writes `1.5 million` as `1.5e6`. */
function multipliedOut(reply: string): string {
  return reply.replace(
    /(?<=\d) ?(?:\\?(%)|(thousand|million|billion)\b)/g,
    (_, sign?: string, word?: string) => `e${POWERS[sign ?? word ?? ""]}`,
  );
}

/** The number, if the text is one and no more. */
export function wholeNumberIn(text: string): number | undefined {
  const plain = inPlainNotation(text);
  const [match] = plain.matchAll(NUMBER);
  return match?.[0] === plain ? valueOf(match) : undefined;
}

/** The first number of the stated answer, or else the reply's last. */
function answerIn(reply: string): number | undefined {
  const statements = statementsIn(reply);
  if (statements.length === 0) return numberOf(reply, undefined);
  return statements.map((stated) => numberOf(reply, stated)).find((number) => number !== undefined);
}

function numberOf(reply: string, stated: string | undefined): number | undefined {
  const claim = stated
    ?.split(REMARK, 1)[0]
    ?.split(/=|≈|\\approx/)
    .at(-1);
  const text = inPlainNotation(claim ?? reply);
  if (claim !== undefined && HEDGED.test(text)) return undefined;
  const match = [...text.matchAll(NUMBER)].at(claim === undefined ? -1 : 0);
  if (!match) return undefined;
  const [before, after] = [text.slice(0, match.index).slice(-30), text.slice(match.index + match[0].length)];
  return JOINED_BEFORE.test(before) || JOINED_AFTER.test(after) ? undefined : valueOf(match);
}

function valueOf([, top = "", bottom = "1"]: RegExpMatchArray): number {
  return Number(top.replaceAll(",", "")) / Number(bottom.replaceAll(",", ""));
}

/** Writes powers of ten as `e`, and fractions with `/`. The exponents and subscripts of units go. */
function inPlainNotation(text: string): string {
  return undecorated(text)
    .replace(/\s+/g, " ")
    .replace(/[⁻⁺⁰¹²³⁴-⁹]+/g, (raised) => `^${raised.normalize("NFKC").replace("−", "-")}`)
    .replace(/(?<![\d.,])\d{1,3}(?: \d{3})+(?!\d)/g, (grouped) => grouped.replaceAll(" ", ""))
    .replace(/(?<=\d)(?=\\frac)/g, " ")
    .replace(FRACTION, "$1$3/$2$4")
    .replace(
      /(?<![\d./])(\d+) (\d+)\/(\d+)/g,
      (_, whole, top, bottom) => `${Number(whole) * Number(bottom) + Number(top)}/${bottom}`,
    )
    .replace(new RegExp(`(?<=\\d) ?(?:\\\\times|\\\\cdot|[×x*·]) ?10${EXPONENT}`, "g"), "e$1")
    .replace(new RegExp(`(?<![\\d.])10${EXPONENT}`, "g"), "1e$1")
    .replace(new RegExp(`(?<=[a-df-z]|[a-z]e)${EXPONENT}|(?<=[a-z])_\\{?\\w+\\}?`, "gi"), "")
    .replace(/(?<![\w)] ?)- (?=\d)|(?:\bnegative|(?<=^|\bis |: )minus) (?=\d)/gi, "-");
}
