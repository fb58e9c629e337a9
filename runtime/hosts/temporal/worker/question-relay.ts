import { setImmediate as nextTurn } from "node:timers/promises";
import { WaitList, type Suspension } from "../../suspension.js";
import type { AnswerSignal } from "../protocol.js";
import type { CallParts } from "./parts.js";

const MAX_PROMPT_LENGTH = 200;
const SUBJECT = "questions";

/** Sends a run's questions to its workflow, where a signal answers them. */
export class QuestionRelay {
  private readonly waiting = new WaitList();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly parts: CallParts) {}

  async wait(suspension: Suspension, signal: AbortSignal | undefined): Promise<string | undefined> {
    const { signals, payloads, commit, lose, isLeaving } = this.parts;
    const { id, question } = suspension;
    if (!question || signal?.aborted) return undefined;
    // Piped answers go to the questions in their order.
    const stored = Promise.all([payloads.send(question).catch(lose), commit(), this.turn]);
    this.turn = stored.catch(() => {});
    const [parcel] = await stored;
    if (signal?.aborted) return undefined;
    const woken = this.waiting.wait(suspension, signal);
    const asked = { id, parcel, about: question.about, prompt: question.prompt.slice(0, MAX_PROMPT_LENGTH) };
    signals.send(SUBJECT, { kind: "question", question: asked });
    const wakeup = await woken;
    if (!wakeup && signal?.aborted && !isLeaving()) signals.send(SUBJECT, { kind: "drop", id });
    return wakeup;
  }

  async answer({ id, text: sent, isStored }: AnswerSignal): Promise<void> {
    const { payloads, commit, lose, signals } = this.parts;
    const text = isStored ? await payloads.fetch<string>(`${sent}`).catch(lose) : sent;
    if (!this.waiting.wake(id, text ?? undefined) || text === null) return;
    await nextTurn();
    await commit();
    signals.send(SUBJECT, { kind: "drop", id });
  }
}
