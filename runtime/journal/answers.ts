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

/** Whether an effect's result is what a person said, an event or a time, all of which belong to what came before. */
export function isAnswer(entry: EffectEntry): boolean {
  return entry.kind === "tool" ? entry.declined === true : /^(input|wait|now)$/.test(entry.kind);
}

type Problem = { problem: string };

/** The entry that answers a waiting question, or the problem. With an id, it may replace an earlier answer. */
export function answerTo(history: History, id: string | undefined, text: string): Answer | Problem {
  const all = [...history.questions.values()].map((each) => ({ ...each, id: keyOf(each) }));
  const waiting = all.filter(({ answer }) => answer === undefined);
  const question = findQuestion(id, waiting, all);
  if ("problem" in question) return question;
  const answer = readAnswer(question, text);
  if (answer === undefined) return { problem: invalidAnswer(question, text) };
  return { kind: "answer", step: question.step, turn: question.turn, hash: question.hash, text: answer };
}

/** The question that `id` names, or the only one that waits. A step's id is enough if the step has one question. */
export function findQuestion<Asked extends { id: string }>(
  id: string | undefined,
  waiting: readonly Asked[],
  all: readonly Asked[] = waiting,
): Asked | Problem {
  const [question, another] =
    id === undefined ? waiting : all.filter((each) => each.id === id || each.id.startsWith(`${id}#`));
  if (question && !another) return question;
  if (!question && waiting.length === 0)
    return { problem: "the run has no question that waits for an answer" };
  const problem = question ? "say which question is meant" : `no question ${id} waits`;
  return { problem: `${problem}. Waiting: ${waiting.map((each) => each.id).join(", ")}` };
}

export function invalidAnswer(question: Pick<Question, "about"> & { id: string }, text: string): string {
  return `the answer to ${question.id} must be ${choicesOf(question)}, but it is "${text}"`;
}

export function choicesOf({ about }: Pick<Question, "about">): string {
  return about === "input" ? "TEXT" : CHOICES[about].join("|");
}
