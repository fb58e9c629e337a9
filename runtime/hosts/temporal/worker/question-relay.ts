import { setImmediate as nextTurn } from "node:timers/promises";
import { keyOf, type Question } from "../../../journal/entries.js";
import type { AnswerSignal } from "../protocol.js";
import type { CallParts } from "./parts.js";

const LONGEST_PROMPT = 200;
const SUBJECT = "questions";

/** Sends a run's questions to its workflow, where a signal answers them. */
export class QuestionRelay {
  private readonly waiting = new Map<string, (text: string | undefined) => void>();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly parts: CallParts) {}

  async ask(question: Question, signal: AbortSignal | undefined): Promise<string | undefined> {
    const { signals, payloads, commit, lose, isLeaving } = this.parts;
    const id = keyOf(question);
    // Piped answers go to the questions in their order.
    const stored = Promise.all([payloads.send(question).catch(lose), commit(), this.turn]);
    this.turn = stored.catch(() => {});
    const [parcel] = await stored;
    if (signal?.aborted) return undefined;
    return await new Promise((resolve) => {
      const settle = (text: string | undefined): void => {
        this.waiting.delete(id);
        signal?.removeEventListener("abort", withdraw);
        resolve(text);
      };
      const withdraw = (): void => {
        if (!isLeaving()) signals.send(SUBJECT, { kind: "drop", id });
        settle(undefined);
      };
      signal?.addEventListener("abort", withdraw);
      this.waiting.set(id, settle);
      const asked = { id, parcel, about: question.about, prompt: question.prompt.slice(0, LONGEST_PROMPT) };
      signals.send(SUBJECT, { kind: "question", question: asked });
    });
  }

  async answer({ id, text: sent, isStored }: AnswerSignal): Promise<void> {
    const { payloads, commit, lose, signals } = this.parts;
    const text = isStored ? await payloads.fetch<string>(`${sent}`).catch(lose) : sent;
    const settle = this.waiting.get(id);
    settle?.(text ?? undefined);
    if (!settle || text === null) return;
    await nextTurn();
    await commit();
    signals.send(SUBJECT, { kind: "drop", id });
  }
}
