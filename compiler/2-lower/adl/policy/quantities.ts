import { lookUp } from "../../../../runtime/core/index.js";

const UNITS =
  "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split(" ");
const REPEATS = ["once", "twice", "thrice"];
const SECONDS_IN: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400 };

const NUMBER = `\\d+(?:\\.\\d+)?|(?:${TENS.join("|")})(?:[ -](?:${UNITS.slice(0, 9).join("|")}))?|${UNITS.join("|")}`;
const TIME = `(?<![\\w.,-])(${NUMBER}|half an?|an?|another|every|each)(?: (?:more|further|additional))?[ -]?(seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|(?<=\\d ?)[smh])\\b`;
const EVENT =
  "times?|tr(?:y|ies)|attempts?|miss(?:es)?|fail(?:ure)?s?|fall-?backs?|retr(?:y|ies)|reminders?|prompts?|messages?|misunderstandings?|turns?|rounds?|errors?";
const QUALITY =
  "(?: (?:consecutive|successive|straight|failed|unsuccessful|unanswered|unclear|more|such)){0,3}";
const COUNT = new RegExp(
  `(?<![\\w.,-])(?:(${NUMBER}|(?<=the )(?:${ORDINALS.join("|")}|\\d+(?:st|nd|rd|th)))${QUALITY} (?:${EVENT})|(twice|thrice|(?<=than |only |up to )once))\\b`,
  "i",
);
/** "1 minute and 30 seconds" is one delay. */
const DELAY = new RegExp(`${TIME}(?:(?: and)? ${TIME})?`, "i");
/** These say what a reply is to be like. */
const SIZE = new RegExp(
  `\\b(?:${NUMBER}|few|several) (?:\\w+ )?(?:words|sentences|lines|options|examples|suggestions|topics)`,
  "gi",
);
const VAGUE = new RegExp(
  `\\d+|\\b(?:(?!one\\b)(?:${NUMBER})|few|several|many|multiple|couple|dozen|hundred|half|quarter|(?:${ORDINALS.join("|")}) time|a while|some time|too long|long time|repeated(?:ly)?|again and again|keeps? \\w+ing|seconds|minutes|hours|weeks?)\\b`,
  "i",
);

export interface Quantities {
  readonly count?: number;
  /** Seconds. */
  readonly delay?: number;
  /** What looks like a count or a delay, and is neither of those. */
  readonly unread?: string;
}

export function quantitiesIn(text: string): Quantities {
  const counted = COUNT.exec(text);
  const rest = text.replace(COUNT, " ");
  const [, first, unit = "", second, secondUnit = ""] = DELAY.exec(rest) ?? [];
  const secondsOf = (amount: string | undefined, name: string): number =>
    amount === undefined ? 0 : numberIn(amount) * (lookUp(SECONDS_IN, name.charAt(0).toLowerCase()) ?? 1);
  const isTwoDelays = second !== undefined && secondsOf("1", secondUnit) >= secondsOf("1", unit);
  return {
    count: counted ? numberIn(counted[1] ?? counted[2] ?? "") : undefined,
    delay: first === undefined ? undefined : secondsOf(first, unit) + secondsOf(second, secondUnit),
    unread: isTwoDelays
      ? `${second} ${secondUnit}`
      : VAGUE.exec(rest.replace(DELAY, " ").replace(SIZE, " "))?.[0],
  };
}

export function hasQuantity(text: string): boolean {
  return COUNT.test(text) || DELAY.test(text);
}

function numberIn(written: string): number {
  if (/^\d/.test(written)) return Number.parseFloat(written);
  if (/^half/i.test(written)) return 0.5;
  const worth = (word: string): number => {
    const tens = TENS.indexOf(word);
    return tens >= 0
      ? (tens + 2) * 10
      : Math.max(0, ...[UNITS, ORDINALS, REPEATS].map((words) => words.indexOf(word))) + 1;
  };
  return written
    .toLowerCase()
    .split(/[ -]/)
    .reduce((sum, word) => sum + worth(word), 0);
}
