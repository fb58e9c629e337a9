import { Paused } from "../../core/index.js";
import { readAnswer } from "../../journal/answers.js";
import { keyOf, type Question } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import { withoutDigests } from "../../journal/references.js";
import type { Secrets } from "../../journal/secrets.js";
import { waitingOf, type Suspension, type Waiting } from "../suspension.js";
import type { RunState } from "./effects/handler.js";
import { byPosition } from "./positions.js";

/** Suspends a branch of a run, which may continue at once or days later. A suspension has the key of its effect as its id. */
export class Suspensions {
  /** Those that paused a branch. */
  readonly open: Suspension[] = [];

  constructor(
    private readonly history: History,
    private readonly run: Pick<RunState, "options" | "log" | "clock" | "scheduler">,
    private readonly secrets: Secrets,
  ) {}

  /** Lets the host wait, once the journal is durable. That time does not count as running time. */
  wait(suspension: Suspension, signal: AbortSignal | undefined): Promise<string | undefined> {
    const { options, log, clock, scheduler } = this.run;
    return scheduler.blocked(async () => {
      await log.sync();
      return await clock.during("suspended", async () => await options.wait?.(suspension, signal));
    });
  }

  /** Ends the branch for this process. The other branches continue, and then the run pauses. */
  pause(suspension: Suspension): never {
    this.open.push(suspension);
    throw new Paused("the run waits for an answer");
  }

  /** The answer, if the journal or the host has one. */
  async ask(question: Question, signal: AbortSignal | undefined): Promise<string | undefined> {
    const { log } = this.run;
    const { step, turn, hash, about } = question;
    const known = this.recorded(question);
    if (known?.answer !== undefined) return known.answer;
    if (!known) log.append(this.numbered(question));
    const text = await this.wait(this.suspensionFor(question), signal);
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
    return this.pause(this.suspensionFor(question));
  }

  suspensionFor(question: Question): Suspension {
    return {
      id: keyOf(question),
      question: shownQuestion(this.numbered(question), this.secrets),
      until: question.until,
    };
  }

  recorded(question: Question): (Question & { answer?: string }) | undefined {
    const known = this.history.questions.get(keyOf(question));
    return known?.hash === question.hash && known.about === question.about ? known : undefined;
  }

  /** A host that keeps answers outside the journal must be able to tell a question from the same one asked again. */
  private numbered(question: Question): Question {
    const known = this.recorded(question);
    if (known) return { ...question, earlier: known.earlier, firstStep: known.firstStep };
    return { ...question, earlier: this.history.asked.get(keyOf(question)) };
  }
}

/** A call that waits for a person is shown without its secrets. */
export function shownQuestion(question: Question, secrets: Secrets): Question {
  if (question.about === "input") return question;
  return { ...question, prompt: secrets.mask(withoutDigests(question.prompt)) };
}

/** As an outcome lists them: in the order of the program. */
export function listQuestions(questions: readonly Question[]): Question[] {
  return questions.toSorted((a, b) => byPosition(keyOf(a), keyOf(b)));
}

/** Those that an event or a time can end, in the order of the program. */
export function listWaits(suspensions: readonly Suspension[]): Waiting[] {
  return suspensions
    .filter(({ event, until }) => (event ?? until) !== undefined)
    .toSorted((a, b) => byPosition(a.id, b.id))
    .map(waitingOf);
}

/** What a run that has not finished waits for, by its journal. */
export function waitsIn({ end, waits, waiting }: History): Waiting[] {
  if (end?.status === "done" || end?.status === "failed") return [];
  return listWaits([
    ...Array.from(waits, ([id, { event, until }]) => ({ id, event, until })),
    ...waiting.map((question) => ({ id: keyOf(question), question, until: question.until })),
  ]);
}
