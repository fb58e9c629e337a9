/** The handlers of the effects that wait or read the clock. A bundle whose program has none leaves this folder out. */

import { asksOutside, keyOf, type EffectEntry, type Question } from "../../journal/entries.js";
import { localStore } from "../../storage/folder.js";
import type { Call, Handler, RunState } from "../run/effects/handler.js";
import { resolve, reusedAnswer } from "../run/effects/resolve.js";
import type { Written } from "../run/log.js";
import { areConcurrent } from "../run/positions.js";
import { Inbox, type StoredEvent } from "./inbox.js";
import { Sleepers } from "./sleepers.js";
import { dateTimeNow, instantOf, pass, realTime, type Time } from "./time.js";
import { UnreadEvents, type WithdrawnWait } from "./unread.js";

export { Inbox };
export { answerMismatch, lateAnswer } from "./typed.js";

type Reused = EffectEntry["reused"];

export class Waits {
  private readonly time: Time;
  private readonly sleepers: Sleepers;
  private unread: UnreadEvents | undefined;

  constructor(private readonly run: RunState) {
    this.time = run.options.time ?? realTime();
    this.sleepers = new Sleepers(run, this.time, async () => await this.unread?.refresh());
  }

  readonly now: Handler<"now"> = {
    perform: async (call) => {
      const write = (result: string, reused?: Reused): Written<string> => ({
        result,
        line: this.run.log.append({ kind: "now", ...call.subject, request: null, result, reused }),
      });
      const { result } = await resolve(this.run, call, {
        reuse: async () => {
          const found = await reusedAnswer(this.run, "now", call);
          return found && write(found.entry.result, found.reused);
        },
        execute: async () => write(dateTimeNow(this.time)),
      });
      return result;
    },
  };

  readonly wait: Handler<"wait"> = {
    perform: async (call) => {
      const { log, failures } = this.run;
      const { subject, effect } = call;
      const { request, step } = effect;
      const write = (result: string | null, number?: number, reused?: Reused): Written<string | null> => ({
        result,
        line: log.append({ kind: "wait", ...subject, name: step.name, request, result, number, reused }),
      });
      const { result, line } = await resolve(this.run, call, {
        reuse: async () => {
          const { entry, reused } = (await reusedAnswer(this.run, "wait", call)) ?? {};
          // The number of an event means nothing in another run.
          return entry && write(entry.result, reused?.isOwn && entry.number, reused);
        },
        execute: async () => {
          const event = await this.sleep(call);
          return write(event?.json ?? null, event?.number);
        },
      });
      // If the step fails the run, a resumed run waits anew.
      failures.noteRepeatable(subject.step);
      failures.noteResult(subject.step, line);
      return result;
    },
  };

  /** The answer to an `input` with a `timeout`, or nothing if none came in time. */
  async answerWithin(seconds: number, asked: Question, { context }: Call): Promise<string | undefined> {
    const { suspensions } = this.run;
    const until = suspensions.recorded(asked)?.until ?? this.after(seconds);
    const question = { ...asked, until };
    const answer = await this.before(until, context.signal, (signal) => suspensions.ask(question, signal));
    if (answer !== undefined) return answer;
    const suspension = suspensions.suspensionFor(question);
    await this.sleepers.wait({ suspension, context, line: 0 });
    // A host that keeps answers may have been given one in the meantime.
    return await suspensions.wait(suspension, AbortSignal.abort());
  }

  private async sleep(call: Call<"wait">): Promise<{ json: string; number?: number } | undefined> {
    const { subject, effect, context } = call;
    const { log, recall, reporter, options } = this.run;
    const { seconds, until: moment, event, schema } = effect.request;
    const id = keyOf(subject);
    const known = recall.history.waits.get(id);
    const begun = known?.hash === subject.hash ? known : undefined;
    const planned = moment
      ? instantOf(moment, this.time)
      : seconds === undefined
        ? undefined
        : this.after(seconds);
    const until = begun ? begun.until : planned;
    const begin = (after?: number): number =>
      begun?.line ?? log.append({ kind: "waiting", ...subject, name: effect.step.name, event, until, after });
    const suspension = { id, event, until };
    if (!globalThis.SPEXC_NO_CHILDREN && options.parent) {
      const json = options.parent.sleep(suspension, begin(), schema);
      return json === null ? undefined : { json };
    }
    if (event === undefined)
      return await this.sleepers.wait<StoredEvent>({ suspension, context, line: begin() });

    const unread = (this.unread ??= new UnreadEvents(
      new Inbox(options.store ?? localStore, options.runDir),
      recall,
    ));
    const earlier = begun ? undefined : unread.beginAgain(event);
    const after = earlier && (await this.hasWorkedSince(earlier, call)) ? earlier.sent : undefined;
    unread.discard(event, after);
    return await this.sleepers.wait({
      suspension,
      context,
      line: begin(after),
      take: () => unread.take(event, until, schema, (message) => reporter.warn(subject.step, message)),
    });
  }

  /** Whether a call was made anew before this wait. In a retry, the calls of other items are not its concern. */
  private async hasWorkedSince(
    { line, reason }: WithdrawnWait,
    { subject, context }: Call,
  ): Promise<boolean> {
    const { recall, scheduler } = this.run;
    await scheduler.idle("question");
    const recorded = recall.history.entries
      .slice(line)
      .flatMap((each) => ("request" in each && asksOutside(each) && !each.reused ? each.step : []));
    return [...recorded, ...recall.called].some(
      (step) => reason === "changed" || !areConcurrent(subject.step, step, context.stepPattern),
    );
  }

  private after(seconds: number): number {
    return this.time.now() + Math.ceil(seconds * 1000);
  }

  /** Passes the action a signal that also fires at a time. */
  private async before<T>(
    until: number,
    outer: AbortSignal | undefined,
    action: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const over = new AbortController();
    const { signal } = over;
    void (async () => {
      while (this.time.now() < until && !signal.aborted) await pass(until - this.time.now(), signal);
      over.abort();
    })();
    return await action(outer ? AbortSignal.any([outer, signal]) : signal).finally(() => over.abort());
  }
}
