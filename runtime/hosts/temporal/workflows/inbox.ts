import { readAnswer } from "../../../journal/answers.js";
import type { AnswerSignal, Asked, Waiting } from "../protocol.js";

/** They must fit in one Temporal message. The journal has the others, for `--answer`. */
const MAX_POSTPONED = 1000;
const PAYLOAD_NAME = /^parcels\/[\da-f]{32}$/;

/** A run's questions. An answer is kept until the owner has it in the journal, so it survives the owner's death. */
export class Inbox {
  private readonly waiting: Map<string, Waiting>;

  constructor(
    inherited: readonly Waiting[],
    /** Returns false if there is no owner to deliver it to. */
    private readonly tell: (answer: AnswerSignal) => boolean,
  ) {
    this.waiting = new Map(inherited.map((question) => [question.id, question]));
  }

  get all(): Waiting[] {
    return [...this.waiting.values()];
  }

  get unanswered(): Asked[] {
    return this.all.filter(({ answer }) => answer === undefined);
  }

  get hasAnswer(): boolean {
    return this.all.some(isAnswered);
  }

  ask(question: Asked): void {
    const earlier = this.waiting.get(question.id);
    const answer = earlier?.parcel === question.parcel && isAnswered(earlier) ? earlier.answer : undefined;
    this.waiting.set(question.id, { ...question, answer });
    this.deliver(question.id);
  }

  /** Returns the reason if the answer is rejected. Anyone may have sent it, so its types are checked. */
  answer({ id, text, isStored }: Partial<Record<keyof AnswerSignal, unknown>>): string | undefined {
    const question = this.all.find((each) => each.id === id && !isAnswered(each));
    if (!question) return "no question with that id waits for an answer";
    const read = typeof text === "string" ? readAnswer(question, text) : undefined;
    if ((read === undefined && text !== null) || (isStored && !PAYLOAD_NAME.test(read ?? "")))
      return `its text is no answer to ${question.id}`;
    const answer = { id: question.id, text: read ?? null, isStored: Boolean(isStored) };
    // An owner that was told that there is no answer has stopped waiting. The answer is kept until it asks again.
    this.waiting.set(question.id, { ...question, answer });
    this.deliver(question.id);
    return undefined;
  }

  drop(id: string): void {
    this.waiting.delete(id);
  }

  /** Reopens these questions, and drops the others: an answer to one of those would wake the run again and again. */
  pauseFor(ids: readonly string[]): void {
    for (const question of this.all) {
      const { id, about, prompt, parcel } = question;
      if (!ids.includes(id)) this.drop(id);
      else if (!isAnswered(question)) this.waiting.set(id, { id, about, prompt, parcel });
    }
  }

  /** For a move to another owner, which will ask the other questions again. */
  keepAnswered(): void {
    for (const question of this.all) if (!isAnswered(question)) this.drop(question.id);
  }

  deliver(id: string): void {
    const question = this.waiting.get(id);
    if (question?.answer === undefined || question.isPutOff) return;
    if (!this.tell(question.answer)) return;
    if (!isAnswered(question)) this.postpone(question);
    // Permission to repeat a call counts once. If the repeat is interrupted too, the same question needs a new answer.
    else if (question.about === "doubt") this.drop(id);
  }

  private postpone(question: Waiting): void {
    this.waiting.set(question.id, { ...question, isPutOff: true });
    for (const { id } of this.all.filter(({ isPutOff }) => isPutOff).slice(0, -MAX_POSTPONED)) this.drop(id);
  }
}

function isAnswered({ answer }: Waiting): boolean {
  return typeof answer?.text === "string";
}
