import { partOf, type LocatedText } from "../../1-parse/scalar-text.js";

const NEGATION = /\b(?:not|never|no|without|avoid|instead of|rather than|cannot)\b|n['’]t\b/i;
/** What precedes one of these is another clause: "If it is not there, enter ..." forbids nothing. */
const CLAUSE_BREAK = /[,:]|\b(?:then|but|otherwise)\b/gi;

export function sentencesOf(prompt: LocatedText): LocatedText[] {
  return Array.from(
    prompt.text.matchAll(/\S.*?(?:[.!?;](?=\s|$)|[。！？；]|$)/gm),
    ({ 0: sentence, index }) => partOf(prompt, index, index + sentence.length),
  );
}

/** Whether the clause that leads up to an offset says not to. */
export function isNegated(sentence: string, offset: number): boolean {
  const clause =
    sentence
      .slice(Math.max(0, offset - 200), offset)
      .split(CLAUSE_BREAK)
      .at(-1) ?? "";
  // With no comma after an "if" clause, only a negation right before the verb counts.
  const isCondition = /^\W*(?:\d+\w?\W+)?(?:if|when|unless)\b/i.test(clause);
  return isCondition ? /(?:\bnot|\bnever|n['’]t)\W+(?:ever\W+)?$/i.test(clause) : NEGATION.test(clause);
}
