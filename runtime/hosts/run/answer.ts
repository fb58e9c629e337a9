import { answerTo } from "../../journal/answers.js";
import { keyOf, type Answer } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import { readJournal } from "../../journal/reader.js";
import { JournalWriter, leaseRun } from "../../journal/writer.js";
import type { Store } from "../../storage/store.js";
import { UsageError } from "../exit.js";
import { loadWaits } from "../waits/load.js";
import type { GivenAnswer } from "./options.js";

/**
 * Records an answer in a run that no process is running. Returns the question's id, and how many others wait. `check`
 * may refuse it by throwing, while no other answer can be recorded.
 */
export async function answerRun(
  store: Store,
  runDir: string,
  given: GivenAnswer,
  check?: (history: History) => void,
): Promise<{ id: string; waiting: number }> {
  const lease = await leaseRun(store, runDir);
  try {
    const reading = await readJournal(store, runDir);
    const { history } = reading;
    check?.(history);
    const answer = await acceptAnswer(history, given);
    const writer = await JournalWriter.after(store, runDir, reading);
    try {
      writer.append(answer, history.elapsed);
      await writer.sync();
    } finally {
      await writer.close();
    }
    return { id: keyOf(answer), waiting: history.waiting.length };
  } finally {
    await lease.release();
  }
}

/** Returns the entry to write, which `history` has taken in already. */
export async function acceptAnswer(history: History | undefined, { id, text }: GivenAnswer): Promise<Answer> {
  if (!history) throw new UsageError("only a resumed run has questions to answer");
  const answer = await checkedAnswer(history, id, text);
  if ("problem" in answer) throw new UsageError(answer.problem);
  history.noteAnswer(answer);
  return answer;
}

/** As `answerTo`, but the answer must also come in time and fit its type. */
export async function checkedAnswer(
  history: History,
  id: string | undefined,
  text: string,
): Promise<ReturnType<typeof answerTo>> {
  const answer = answerTo(history, id, text);
  if (globalThis.SPEXC_NO_WAITS || "problem" in answer) return answer;
  const waits = await loadWaits();
  const question = history.questions.get(keyOf(answer)) ?? {};
  const problem = waits?.lateAnswer(question) ?? waits?.answerMismatch(question, text);
  return problem === undefined ? answer : { problem };
}
