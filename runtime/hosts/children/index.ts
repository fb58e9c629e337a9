/** The handler of isolated calls. A bundle whose program has none leaves this folder out. */

import { join } from "node:path";
import {
  DEFAULTS,
  filesIn,
  Interruption,
  messageOf,
  Paused,
  type ChildBody,
  type Value,
} from "../../core/index.js";
import type { EntryOf, FileChanges, Fork } from "../../journal/entries.js";
import { Stopped } from "../run/drain.js";
import type { Call, Handler, RunState } from "../run/effects/handler.js";
import { resolve, type Resolver } from "../run/effects/resolve.js";
import type { Written } from "../run/log.js";
import type { HostEvent } from "../run/options.js";
import type { PaidCalls } from "../run/paid-calls.js";
import { ownLine } from "../run/samples.js";
import type { Waits } from "../waits/index.js";
import { accountForChildren } from "./account.js";
import { advance, FIRST_FILES, type Round } from "./advance.js";
import { Forks } from "./forks.js";
import { Needs } from "./needs.js";
import { RemoteChildren } from "./remote.js";
import { isSameResult, rerun, type Surroundings } from "./rerun.js";
import { Slots } from "./slots.js";

type ChildCall = Call<"child"> & { readonly body: ChildBody };

/** The other parts of the parent. */
export interface Parts extends Pick<Surroundings, "definition" | "env" | "secrets"> {
  readonly paid: PaidCalls;
  readonly waits: Waits | undefined;
  /** What the workspace holds. */
  files(): Promise<FileChanges> | undefined;
}

export class Children implements Handler<"child">, Resolver<"child"> {
  readonly remote: RemoteChildren;
  private readonly forks: Forks;
  private readonly slots: Slots;
  readonly around: Surroundings;
  /** The calls under way whose modules this process has run, which has passed their labels on. */
  private readonly haveRun = new Set<Call["subject"]>();

  private constructor(
    private readonly run: RunState,
    private readonly parts: Parts,
  ) {
    const { options, setup, redaction } = run;
    this.forks = new Forks(run);
    this.remote = new RemoteChildren(run, this.forks.store);
    this.slots = new Slots(
      options.parent?.slots ?? { free: options.concurrency ?? DEFAULTS.concurrency, queue: [] },
    );
    this.around = { ...parts, options, setup, variables: redaction.variables };
  }

  static async open(run: RunState, parts: Parts): Promise<Children> {
    const children = new Children(run, parts);
    await children.forks.catchUp();
    return children;
  }

  async perform(call: Call<"child">): Promise<Value> {
    const { recall, options, files } = this.run;
    const { subject, effect } = call;
    const { body } = withBody(call);
    const entry = recall.peek(effect.key);
    const recorded = entry?.kind === "child" && entry.hash === subject.hash ? entry : undefined;
    const again = (folder: string): Promise<Value | undefined> =>
      rerun(this.around, join(options.runDir, folder), body);
    if (recorded && recall.hasNewSetup && !isSameResult(await again(recorded.folder), recorded.result)) {
      // The request is the recorded one, but its result is outdated.
      recall.isChanged = true;
      recall.missed.set(effect.key, subject.hash);
      await recall.review();
    }
    let folder: string | undefined;
    try {
      const written: Written<Value> & { folder?: string } = await resolve(this.run, call, this);
      folder = written.folder;
      await files?.gather(filesIn(written.result), new Map(), folder && join(options.runDir, folder));
      return written.result;
    } finally {
      const hasRun = this.haveRun.delete(subject);
      const earlier = body.hasLabels && !hasRun && (folder ?? this.forks.folderAt(subject.step));
      if (earlier) await again(earlier);
    }
  }

  /** A replayed child runs too, as a replay of the old one, and so reuses what still holds of that. */
  async reuse(call: Call<"child">): Promise<Written<Value> | undefined> {
    const { replay } = this.run;
    const kept = replay.kept?.take("child", call.subject);
    if (kept) return this.record(call, kept, ownLine(kept));
    return replay.old && (await this.execute(call));
  }

  /** Takes a child from round to round, until it ends or the branch pauses. */
  async execute(given: Call<"child">): Promise<Written<Value>> {
    const call = withBody(given);
    if (call.context.config.batch)
      throw new Interruption(
        "an isolated call cannot be part of a provider's batch. Run the program without --batch",
      );
    const { forks } = this;
    const { recall, reporter, replay, account } = this.run;
    let fork = forks.open(call.subject) ?? (await this.create(call));
    const needs = new Needs(this.run, this.parts.waits, call.body.caller, call, fork.folder);
    // A changed program may need something else.
    let wanted = recall.hasNewSetup ? undefined : fork.stop?.needs;
    let isNew = !fork.replay;
    try {
      for (;;) {
        if (fork.stop || !fork.isHandedOver || !this.mayHandOver(call))
          fork = await forks.start(fork, wanted && (await needs.settle(wanted)), this.mayHandOver(call));
        const { ending, warnings, reused } = await (fork.isHandedOver
          ? this.remote.ending(fork).catch(interrupt)
          : this.advance(call, fork, needs));
        wanted = "needs" in ending ? ending.needs : undefined;
        fork = await forks.stop(fork, wanted, fork.isHandedOver === true);
        if (fork.isHandedOver) {
          for (const { step, message } of warnings) reporter.warn(step, message);
          reporter.emit({ kind: "spend", spend: account.spend });
        }
        reporter.reused += reused;
        isNew ||= fork.stop?.spend.calls !== 0;
        if (isNew) replay.newWork.add(call.subject.step);
        if ("error" in ending)
          throw (ending.error instanceof Stopped && call.context.signal?.reason) || ending.error;
        if ("value" in ending) {
          const sample = isNew ? undefined : replay.find("child", call.subject);
          const isSame =
            sample?.entry.hash === call.subject.hash && isSameResult(ending.value, sample.entry.result);
          const entry = { result: ending.value, folder: fork.folder, hasActed: fork.stop?.hasActed };
          return this.record(call, entry, isSame ? replay.use(sample, call.subject) : undefined);
        }
      }
    } finally {
      needs.close();
    }
  }

  private async create({ subject }: ChildCall): Promise<Fork> {
    const fork = await this.forks.create(subject);
    const files = await this.parts.files();
    if (files)
      await this.forks.store.put(
        join(this.run.options.runDir, fork.folder, FIRST_FILES),
        JSON.stringify(files),
      );
    return fork;
  }

  /** An account, labels and a `timeout` exist only in this process. */
  private mayHandOver({ body, context }: ChildCall): boolean {
    const { options, account, drain } = this.run;
    const hasBudget =
      options.sharedAccount !== undefined ||
      Object.values(account.budget).some((limit) => limit !== undefined);
    return (
      options.handsOverChildren === true && !hasBudget && !body.hasLabels && context.signal === drain.signal
    );
  }

  private async advance(call: ChildCall, fork: Fork, needs: Needs): Promise<Round> {
    const { scheduler, drain, options } = this.run;
    const { context, effect, body } = call;
    const round = async (): Promise<Round> => {
      context.throwIfCancelled();
      this.haveRun.add(call.subject);
      return await advance({ ...this.around, input: effect.request.input, body }, fork, {
        host: body.caller,
        model: this.parts.paid.model,
        slots: this.slots.shared,
        signal: AbortSignal.any([options.signal ?? [], context.signal ?? []].flat()),
        deadline: context.signal,
        sharedAccount: accountForChildren(this.run, this.parts.paid),
        onEvent: (event) => this.forward(event),
        ask: (question, signal) => needs.ask(question, signal),
      }).catch(interrupt);
    };
    return await scheduler
      .blocked(() => this.slots.run(() => drain.call(round)))
      .catch((error: unknown) => ({ ending: { error }, warnings: [], reused: 0 }));
  }

  private forward(event: HostEvent): void {
    const { reporter, account, loops } = this.run;
    if (event.kind === "start") loops?.announce();
    if (event.kind === "warning") reporter.warn(event.stepId, event.message);
    else if (event.kind === "spend") reporter.emit({ kind: "spend", spend: account.spend });
    else if (event.kind !== "progress") reporter.emit(event);
  }

  private record(
    { subject, effect: { request, step } }: Call<"child">,
    { result, folder, hasActed }: Pick<EntryOf<"child">, "result" | "folder" | "hasActed">,
    reused: EntryOf<"child">["reused"],
  ): Written<Value> & { folder: string } {
    // The arguments may hold secrets, and a resumed run computes them again.
    const entry = {
      ...subject,
      name: step.name,
      request: { ...request, input: {} },
      result,
      folder,
      hasActed,
      reused,
    };
    return { result, folder, line: this.run.log.append({ kind: "child", ...entry }) };
  }
}

function withBody(call: Call<"child">): ChildCall {
  const { child: body } = call.context;
  if (!body) throw new Error("an isolated call has no module");
  return { ...call, body };
}

/** A child that cannot be opened says nothing about its step, so no `on_error` may take that for a failure. */
function interrupt(error: unknown): never {
  throw error instanceof Paused || error instanceof Stopped
    ? error
    : new Interruption(messageOf(error), { cause: error });
}
