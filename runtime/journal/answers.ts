import { keyOf, type Answer, type EffectEntry, type Question } from "./entries.js";
import type { History } from "./history.js";

/** The words that answer each kind of question. An `input` takes any text. */
export const CHOICES = {
  approval: ["yes", "no"],
  doubt: ["repeat", "unknown"],
  repeat: ["repeat", "keep", "skip"],
} as const;

/** The full answer, or undefined if the text is not a valid one. A choice may be shortened to its first letter. */
export function readAnswer({ about }: Pick<Question, "about">, text: string): string | undefined {
  if (about === "input") return text;
  const word = text.trim().toLowerCase();
  return CHOICES[about].find((choice) => word === choice || word === choice[0]);
}

/** Whether an effect's result is what a person said. */
export function isAnswer(entry: EffectEntry): boolean {
  return entry.kind === "input" || (entry.kind === "tool" && entry.declined === true);
}

/** The entry that answers a waiting question, or the problem. A step's id is enough if the step has one question. */
export function answerTo(
  history: History,
  id: string | undefined,
  text: string,
): Answer | { problem: string } {
  const all = [...history.questions.values()];
  const named = (id === undefined ? history.waiting : all).filter(
    (each) => id === undefined || id === keyOf(each) || id === each.step,
  );
  const question = onlyOf(named, id, history.waiting.map(keyOf));
  if ("problem" in question) return question;
  const answer = readAnswer(question, text);
  if (answer !== undefined)
    return { kind: "answer", step: question.step, turn: question.turn, hash: question.hash, text: answer };
  return { problem: `the answer to ${keyOf(question)} must be ${choicesOf(question)}, but it is "${text}"` };
}

/** The only question that `id` matches, or a message for the user. `waiting` lists the ids of all waiting questions. */
export function onlyOf<Meant>(
  [question, another]: readonly Meant[],
  id: string | undefined,
  waiting: readonly string[],
): Meant | { problem: string } {
  if (question && !another) return question;
  if (!question && waiting.length === 0)
    return { problem: "the run has no question that waits for an answer" };
  const problem = question ? "say which question is meant" : `no question ${id} waits`;
  return { problem: `${problem}. Waiting: ${waiting.join(", ")}` };
}

export function choicesOf({ about }: Pick<Question, "about">): string {
  return about === "input" ? "TEXT" : CHOICES[about].join("|");
}
