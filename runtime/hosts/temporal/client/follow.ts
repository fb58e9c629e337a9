import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, WorkflowHandle } from "@temporalio/client";
import { messageOf } from "../../../core/index.js";
import type { Question } from "../../../journal/entries.js";
import type { RunOptions } from "../../run/index.js";
import { progressName } from "../run-request.js";
import { NAMES, type AnswerSignal, type Asked, type Ending, type Refusal, type Status } from "../protocol.js";
import type { Payloads } from "../store/payloads.js";

const POLL_MS = 200;
const WARN_AFTER_MS = 10_000;
const QUERY_MS = 5000;

/** How a workflow ended or paused. It is `cut` if it ended without a report from its owner. */
export type FinalState =
  Ending | Refusal | { kind: "cut"; status: "failed" | "interrupted"; message: string };

/** Shows a run's progress and asks its questions, until it ends or pauses. */
export class Follower {
  private readonly handle: WorkflowHandle;
  private readonly over = new AbortController();
  /** The questions that are being asked, by payload name. */
  private readonly asking = new Map<string, AbortController>();
  private readonly answered: string[] = [];
  private progress = { lease: "", read: 0 };

  constructor(
    private readonly client: Client,
    run: string,
    private readonly payloads: Payloads,
    private readonly options: Pick<RunOptions, "wait" | "onEvent" | "signal">,
  ) {
    this.handle = client.workflow.getHandle(run);
    setMaxListeners(0, this.over.signal);
  }

  /** Undefined while no worker answers the query. */
  status(): Promise<Status | undefined> {
    const { client, handle, over } = this;
    const query = (): Promise<Status> =>
      client.withDeadline(Date.now() + QUERY_MS, () => handle.query(NAMES.status));
    // The SDK leaves a listener on the signal of each call, so each has its own.
    return client.withAbortSignal(AbortSignal.any([over.signal]), query).catch(() => undefined);
  }

  async answer({ id, about }: Asked, given: string | undefined): Promise<void> {
    const isStored = about === "input" && given !== undefined;
    const text = isStored ? await this.payloads.send(given) : (given ?? null);
    await this.handle.signal(NAMES.answer, { id, text, isStored } satisfies AnswerSignal);
  }

  async stop(): Promise<void> {
    await this.handle.cancel();
    await this.handle.result().catch(() => {});
  }

  async follow(): Promise<FinalState> {
    const { signal } = this.options;
    const cancel = (): void => {
      this.say("Stopping the run. A second Ctrl-C leaves that to the workers.");
      // It may have ended already.
      this.handle.cancel().catch(() => {});
    };
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    const watching = this.watch();
    const ended = this.client.withAbortSignal(this.over.signal, () => this.handle.result()).catch(stateAfter);
    const finalState = await Promise.race([watching, ended]).finally(async () => {
      this.over.abort();
      signal?.removeEventListener("abort", cancel);
      await watching.catch(() => {});
      for (const asking of this.asking.values()) asking.abort();
    });
    await this.showProgress(finalState.kind === "ended" ? finalState.stay : this.progress.lease);
    return finalState;
  }

  private async watch(): Promise<FinalState> {
    let warnAt = performance.now() + WARN_AFTER_MS;
    for (;;) {
      // A status that was asked for before an answer was sent may still list its question.
      for (const parcel of this.answered.splice(0)) this.asking.delete(parcel);
      const status = await this.status();
      if (status?.pause && !this.options.signal?.aborted) return status.pause;
      if (status?.stay !== undefined) {
        warnAt = performance.now() + 6 * WARN_AFTER_MS;
        await this.showProgress(status.stay);
        this.ask(status.questions);
      } else if (performance.now() > warnAt) {
        warnAt = Infinity;
        this.say(
          "Waiting for a worker that has exactly this program and version of spexc. Start one with `spexc worker`.",
        );
      }
      await sleep(POLL_MS, undefined, { signal: this.over.signal });
    }
  }

  private ask(questions: readonly Asked[]): void {
    const open = new Set(questions.map(({ parcel }) => parcel));
    for (const [parcel, asking] of this.asking) if (!open.has(parcel)) asking.abort();
    let turn: Promise<unknown> = Promise.resolve();
    for (const asked of questions.filter((each) => !this.asking.has(each.parcel))) {
      const { id, parcel } = asked;
      const asking = new AbortController();
      this.asking.set(parcel, asking);
      const fetched = turn.then(() => this.payloads.fetch<Question>(parcel));
      turn = fetched;
      void fetched
        .then((question) => this.options.wait?.({ id, question }, asking.signal))
        .then((text) => (asking.signal.aborted ? undefined : this.answer(asked, text)))
        .catch((error: unknown) => this.say(`warning: the answer to ${id} was not sent: ${messageOf(error)}`))
        .finally(() => this.answered.push(parcel));
    }
  }

  private async showProgress(lease: string): Promise<void> {
    if (this.progress.lease !== lease && this.progress.lease !== "") {
      await this.showProgress(this.progress.lease);
      this.say("A worker resumes the run from its journal. Shell sessions and open pages are not restored.");
    }
    if (this.progress.lease !== lease) this.progress = { lease, read: 0 };
    for (;;) {
      // Progress is only displayed, so a brief outage of the store is ignored.
      const lines = await this.payloads
        .find<string>(progressName(lease, this.progress.read + 1))
        .catch(() => undefined);
      if (lines === undefined) return;
      this.progress.read += 1;
      this.say(lines);
    }
  }

  say(message: string): void {
    this.options.onEvent?.({ kind: "notice", message });
  }
}

function stateAfter(error: unknown): FinalState {
  if (!(error instanceof Error && error.name === "WorkflowFailedError"))
    throw new Error(
      `lost the connection to Temporal: ${messageOf(error)}. The run continues there. Follow it with --resume`,
    );
  const { name, message, details }: Partial<Error> & { details?: FinalState[] } = error.cause ?? {};
  if (name === "ApplicationFailure")
    return details?.[0] ?? { kind: "cut", status: "failed", message: `${message}` };
  const isCancelled = name === "CancelledFailure";
  return {
    kind: "cut",
    status: isCancelled ? "interrupted" : "failed",
    message: isCancelled ? "the run was stopped" : `Temporal ended the workflow: ${message}`,
  };
}
