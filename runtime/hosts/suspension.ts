/** The one model of waiting, for a run's questions, approvals, events and times. */

import type { Question } from "../journal/entries.js";

/** Something that cannot continue until a message comes for `id`, or until a time, whichever is first. */
export interface Suspension {
  readonly id: string;
  /** What a person is asked, if the message is an answer. */
  readonly question?: Question;
  /** The name of the event, if the message is one. */
  readonly event?: string;
  /** In milliseconds since 1970. */
  readonly until?: number;
}

/** A suspension that an event or a time can end, as callers see it. */
export type Waiting = {
  readonly id: string;
  readonly for: "time" | "event" | "answer";
  readonly event?: string;
  /** A datetime in UTC. */
  readonly until?: string;
};

export function waitingOf({ id, question, event, until }: Suspension): Waiting {
  return {
    id,
    for: question ? "answer" : event === undefined ? "time" : "event",
    ...(event !== undefined && { event }),
    ...(until !== undefined && { until: new Date(until).toISOString() }),
  };
}

/** Completes "The run waits". */
export function describeWait({ for: kind, event, until }: Waiting): string {
  const what = { time: undefined, answer: "for an answer", event: `for the event \`${event}\`` }[kind];
  return [what, until && `until ${shownTime(until)}`].filter(Boolean).join(" ");
}

/** Rounded up to a second, so that a run is due by then. */
export function shownTime(until: string): string {
  return new Date(Math.ceil(Date.parse(until) / 1000) * 1000).toISOString().replace(".000", "");
}

/** Whether a run could go on from this wait. Only the run can tell whether an event has come. */
export function mayBeOver({ event, until }: Waiting): boolean {
  return event !== undefined || (until !== undefined && Date.parse(until) <= Date.now());
}

/** The earliest deadline. */
export function wakeTimeOf(waits: readonly Waiting[]): string | undefined {
  return waits.flatMap(({ until }) => until ?? []).toSorted()[0];
}

/**
 * How a host waits for an answer. It returns nothing if this process cannot wait any longer, and the run then pauses.
 * With a signal that has fired, it asks nobody, and returns only an answer that it has already.
 */
export type Wait = (suspension: Suspension, signal?: AbortSignal) => Promise<string | undefined>;

/** For a host that can only ask a person. */
export function byAsking(
  ask: (question: Question, signal?: AbortSignal) => string | undefined | Promise<string | undefined>,
): Wait {
  return async ({ question }, signal) =>
    question && !signal?.aborted ? await ask(question, signal) : undefined;
}

/** The questions that wait in this process. Whoever adds one has stored it first, so a crash loses none. */
export class WaitList {
  private readonly waiting = new Map<string, (answer: string | undefined) => void>();

  /** Replaces an earlier wait with the same id. */
  readonly wait: Wait = ({ id }, signal) =>
    new Promise((resolve) => {
      this.wake(id);
      if (signal?.aborted) return resolve(undefined);
      const cancel = (): void => void this.wake(id);
      this.waiting.set(id, (answer) => {
        signal?.removeEventListener("abort", cancel);
        resolve(answer);
      });
      signal?.addEventListener("abort", cancel);
    });

  /** With no `answer`, the wait is cancelled. Returns whether anything was waiting under this id. */
  wake(id: string, answer?: string): boolean {
    this.waiting.get(id)?.(answer);
    return this.waiting.delete(id);
  }
}
