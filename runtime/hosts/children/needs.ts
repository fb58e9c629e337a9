import { Paused, Sleeping, type EffectContext, type Host } from "../../core/index.js";
import { keyOf, type Fork, type Need, type Question } from "../../journal/entries.js";
import type { Call, RunState } from "../run/effects/handler.js";
import type { Waits } from "../waits/index.js";
import { needOf } from "./advance.js";

type Replies = NonNullable<Fork["replies"]>;

/**
 * Waits for what one child needs. Its questions, events and times become the parent's own, so that every host serves
 * them under the parent's id, and no two children take one event.
 */
export class Needs {
  private readonly pending = new Map<string, Promise<Replies>>();
  /** The questions that the host has been asked in vain. */
  private readonly unanswered = new Set<string>();
  private readonly ended = new AbortController();
  private readonly context: EffectContext;

  constructor(
    private readonly run: RunState,
    private readonly waits: Waits | undefined,
    private readonly host: Host,
    private readonly call: Call<"child">,
    private readonly folder: string,
  ) {
    const { context } = call;
    const signal = AbortSignal.any([this.ended.signal, ...(context.signal ? [context.signal] : [])]);
    const throwIfCancelled = (): void => (context.throwIfCancelled(), signal.throwIfAborted());
    this.context = { config: context.config, stepPattern: context.stepPattern, signal, throwIfCancelled };
  }

  /** For a child that is running in this process. */
  async ask(question: Question, signal: AbortSignal | undefined): Promise<string | undefined> {
    const { scheduler, suspensions } = this.run;
    const own = this.asOwn(question);
    const answer = this.note(own, await scheduler.run(() => suspensions.ask(own, signal)));
    if (answer === undefined) this.unanswered.add(needOf(question).id);
    return answer;
  }

  /** The replies to one or more of them. Pauses the branch if this process gets none. */
  async settle(needs: readonly Need[]): Promise<Replies> {
    const { scheduler } = this.run;
    const replies: Record<string, string | null> = {};
    const all = needs.map(async (need) => {
      const reply = this.pending.get(need.id) ?? this.replyTo(need);
      this.pending.set(need.id, reply);
      Object.assign(replies, await reply);
    });
    // The call only waits for the effects that it has begun, so it must not keep the run awake.
    scheduler.unfinished -= 1;
    await scheduler
      .blocked(() => Promise.any(all))
      .finally(() => (scheduler.unfinished += 1))
      .catch(({ errors }: AggregateError) => {
        const failure: unknown = errors.find((error) => !(error instanceof Paused));
        throw failure ?? errors.find((error) => !(error instanceof Sleeping)) ?? errors[0];
      });
    return replies;
  }

  /** The child has ended, and needs nothing more. */
  close(): void {
    this.ended.abort(new Paused("the child has ended"));
  }

  private async replyTo(need: Need): Promise<Replies> {
    const { context, waits } = this;
    const { scheduler, suspensions } = this.run;
    if (!need.question) {
      const { id: key, event, until, schema } = need;
      const step = { id: key.replace(/#.*/, ""), kind: "wait" } as const;
      const request = {
        event,
        schema,
        until: until === undefined ? undefined : new Date(until).toISOString(),
      };
      return { [key]: await this.host.perform<"wait">({ kind: "wait", key, step, request }, context) };
    }
    const question = this.asOwn(need.question);
    const answer = await scheduler.run(async () => {
      if (question.until !== undefined)
        return await waits?.answerWithin(0, question, { ...this.call, context });
      if (this.unanswered.has(need.id)) suspensions.pause(suspensions.suspensionFor(question));
      return await suspensions.require(question, context.signal);
    });
    return { [need.id]: this.note(question, answer) ?? null };
  }

  /** Journals the question, unless this very one is there. */
  private asOwn(asked: Question): Question {
    const { log, recall } = this.run;
    const { questions, asked: counts } = recall.history;
    const [key, of] = [keyOf(asked), `${this.folder} ${needOf(asked).id}`];
    const question = { ...asked, of, firstStep: undefined, earlier: counts.get(key) };
    if (questions.get(key)?.of === of) return question;
    questions.set(key, { ...question, line: log.append(question), at: 0 });
    counts.set(key, (question.earlier ?? 0) + 1);
    return question;
  }

  /** The result of an `input` is in the child's journal, so the parent's has to say that it is answered. */
  private note({ step, turn, hash, about }: Question, text: string | undefined): string | undefined {
    const { log, recall } = this.run;
    if (text === undefined) return undefined;
    const answer = { kind: "answer", step, turn, hash, text } as const;
    if (about === "input" && recall.history.questions.get(keyOf(answer))?.answer === undefined)
      log.append(answer);
    recall.history.noteAnswer(answer);
    return text;
  }
}
