import { answerTo } from "../../journal/answers.js";
import { keyOf, type Answer } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import { lockRun } from "../../journal/lock.js";
import { readJournal } from "../../journal/reader.js";
import { JournalWriter } from "../../journal/writer.js";
import { UsageError } from "../exit.js";
import type { GivenAnswer } from "./options.js";

/** Records an answer in a run that no process is running. Gives the question's id, and how many others wait. */
export async function answerRun(
  runDir: string,
  given: GivenAnswer,
): Promise<{ id: string; waiting: number }> {
  const unlock = await lockRun(runDir);
  try {
    const reading = readJournal(runDir);
    const { history } = reading;
    const answer = acceptAnswer(history, given);
    const writer = JournalWriter.after(runDir, reading);
    try {
      writer.append(answer, history.elapsed);
      await writer.sync();
    } finally {
      await writer.close();
    }
    return { id: keyOf(answer), waiting: history.waiting.length };
  } finally {
    unlock();
  }
}

/** Gives the entry to write, which `history` has taken in already. */
export function acceptAnswer(history: History | undefined, { id, text }: GivenAnswer): Answer {
  if (!history) throw new UsageError("only a resumed run has questions to answer");
  const answer = answerTo(history, id, text);
  if ("problem" in answer) throw new UsageError(answer.problem);
  history.noteAnswer(answer);
  return answer;
}
