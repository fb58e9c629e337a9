import { Paused } from "../../core/index.js";
import { readAnswer } from "../../journal/answers.js";
import { keyOf, type Question } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import { withoutDigests } from "../../journal/references.js";
import type { Secrets } from "../../journal/secrets.js";
import type { Clock } from "./clock.js";
import type { RunState } from "./effects/handler.js";
import { byPosition } from "./positions.js";

/** Puts questions to a person, who may answer now or days later. Each has the id of the effect that waits for it. */
export class Questions {
  /** Those that paused a branch. */
  readonly open: Question[] = [];

  constructor(
    private readonly history: History,
    private readonly run: Pick<RunState, "options" | "log" | "scheduler">,
    private readonly clock: Clock,
    private readonly secrets: Secrets,
  ) {}

  /** The answer, if there is one to be had now. */
  async ask(question: Question, signal: AbortSignal | undefined): Promise<string | undefined> {
    const { options, log, scheduler } = this.run;
    const { step, turn, hash, about } = question;
    const known = this.recorded(question);
    if (known?.answer !== undefined) return known.answer;
    const put = this.numbered(question);
    if (!known) log.append(put);
    const text = await scheduler.blocked(async () => {
      await log.sync();
      return await this.clock.during(
        "asking",
        async () => await options.ask?.(shownQuestion(put, this.secrets), signal),
      );
    });
    const answer = text === undefined ? undefined : readAnswer(question, text);
    // The answer to an `input` is its result, which is recorded next.
    if (answer !== undefined && about !== "input")
      log.append({ kind: "answer", step, turn, hash, text: answer });
    return answer;
  }

  /** Pauses the branch if there is no answer. */
  async require(question: Question, signal: AbortSignal | undefined): Promise<string> {
    const answer = await this.ask(question, signal);
    if (answer !== undefined) return answer;
    signal?.throwIfAborted();
    this.open.push(this.numbered(question));
    throw new Paused("the run waits for an answer");
  }

  private recorded(question: Question): (Question & { answer?: string }) | undefined {
    const known = this.history.questions.get(keyOf(question));
    return known?.hash === question.hash && known.about === question.about ? known : undefined;
  }

  /** A host that keeps answers outside the journal must be able to tell a question from the same one asked again. */
  private numbered(question: Question): Question {
    const known = this.recorded(question);
    return { ...question, earlier: known ? known.earlier : this.history.asked.get(keyOf(question)) };
  }
}

/** A call that waits for a person is shown without its secrets. */
function shownQuestion(question: Question, secrets: Secrets): Question {
  if (question.about === "input") return question;
  return { ...question, prompt: secrets.mask(withoutDigests(question.prompt)) };
}

/** As an outcome lists them: in the order of the program. */
export function listQuestions(questions: readonly Question[], secrets: Secrets): Question[] {
  return questions
    .map((question) => shownQuestion(question, secrets))
    .toSorted((a, b) => byPosition(keyOf(a), keyOf(b)));
}
