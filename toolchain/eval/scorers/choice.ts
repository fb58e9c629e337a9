import { collectionIn, isList, show, type Value } from "../../../runtime/core/index.js";
import type { ChoiceScorer } from "../reader.js";
import { statementsIn, undecorated } from "./stated.js";
import { NO_ANSWER, verdictOn, type Verdict } from "./verdict.js";

/** Letters at the start of a text: `B`, `(B)`, `A, C and D`, `ACD`. */
const LEADING =
  /^(?:(?:[Oo]ptions?|[Cc]hoices?) )?((?:\(?[A-Z]+\b\)?(?: ?[,;&、] ?(?:and )?| and | (?=\(?[A-Z]\b(?! [a-z])))?)+)/;
/** `A` and `I` also start sentences. */
const SENTENCE = /^[AI](?: (?!and |because |since |is |as )[a-z]|['’])/;

/** After a comma, a pronoun, an article or an acronym that starts a remark: `B, I think`, `B, ACE inhibitors`. */
const REMARK =
  /(?<=[A-Z)])[,;] (?:and )?(?:[AI]|[A-Z]{2,})(?: (?!(?:and|or|because|since|are|as)\b)[a-z]|['’]).*/s;

/** All the right options must be chosen, and no other. */
export function scoreChoice({ expected }: ChoiceScorer, result: Value): Verdict {
  const chosen = chosenIn(result);
  return chosen === undefined ? NO_ANSWER : verdictOn(chosen, chosen === chosenIn(expected));
}

/** The letters that a value chooses, in order. */
export function chosenIn(value: Value): string | undefined {
  const reply = show(value);
  const statements = statementsIn(reply);
  if (statements.length === 0) return lettersIn(value) ?? leadingLetters(reply, false);
  return statements.map((stated) => leadingLetters(stated, true)).find(Boolean);
}

/** The letters in order, if the value holds letters and nothing else. */
function lettersIn(value: Value): string | undefined {
  const held = (typeof value === "string" && collectionIn(value)) || value;
  const text = undecorated(isList(held) ? held.map(show).join() : show(held));
  const words = text.split(/(?:[\s,;&、().]|\band\b)+/).filter((word) => word !== "");
  const isLetters = (word: string): boolean =>
    /^[a-z]$/.test(word) || (/^[A-Z]+$/.test(word) && (/^[A-H]+$/.test(word) || inOrder(word) === word));
  return words.length > 0 && words.every(isLetters) ? inOrder(words.join("").toUpperCase()) : undefined;
}

function leadingLetters(written: string, isStated: boolean): string | undefined {
  const text = undecorated(written).replace(REMARK, ".");
  const [head = "", letters = ""] = LEADING.exec(text.slice(0, 200)) ?? [];
  const rest = text.slice(head.length);
  const isHedged = /^\s*(?:or\b|\/)/.test(rest);
  // With no "answer is", only the form of an option counts, as in `B) Paris`, and not a list of them.
  const isOption = /^\(?[A-Z][).:]/.test(text) && !/\s\(?[A-Z]\)|\n[A-Z][.:]/.test(rest);
  if (isHedged || SENTENCE.test(text) || (!isStated && !isOption)) return undefined;
  return lettersIn(text) ?? lettersIn(letters);
}

function inOrder(letters: string): string {
  return [...new Set(letters)].toSorted().join("");
}
