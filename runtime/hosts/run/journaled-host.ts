import { setImmediate as nextTurn } from "node:timers/promises";
import {
  DEFAULTS,
  Interruption,
  type Budget,
  type Config,
  type Effect,
  type EffectKind,
  type EffectResult,
  type Host,
  type Message,
  type RunEvent,
  type ToolSpec,
} from "../../core/index.js";
import type { Env } from "../../files/env.js";
import type { Draft, Setup, Subject } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import type { Secrets } from "../../journal/secrets.js";
import type { Snapshots } from "../../journal/snapshots.js";
import type { Model } from "../../model/model.js";
import type { Toolbox } from "../../tools/toolbox.js";
import { Account } from "./budget.js";
import type { Clock } from "./clock.js";
import { SurvivedFailures, Troubles } from "./failures.js";
import type { Log, Written } from "./log.js";
import type { HostEvent, RunOptions, Source } from "./options.js";
import { PaidCalls } from "./paid-calls.js";
import { outwardsFrom } from "./positions.js";
import { Questions } from "./questions.js";
import { Recall } from "./recall.js";
import type { Redaction } from "./redaction.js";
import { Replay } from "./replay.js";
import { RequestMatcher } from "./request-matcher.js";
import { ToolCalls } from "./tool-calls.js";
import type { Changes, Variables } from "./variables.js";
import { Warnings } from "./warnings.js";

const SOURCES: readonly Source[] = ["journal", "replay", "live"];

export interface HostParts {
  readonly options: RunOptions;
  readonly setup: Setup;
  /** Whether the setup leads to other requests than the journal's did. */
  readonly isChanged: boolean;
  readonly history: History;
  readonly replayed: History | undefined;
  readonly budget: Budget;
  readonly model: Model;
  readonly toolbox: Toolbox | undefined;
  /** The listener gets each warning of the tools, and at once those that they have given so far. */
  readonly listenToTools: (listener: (message: string) => void) => void;
  readonly snapshots: Snapshots;
  readonly variables: Variables;
  readonly changes: Changes;
  readonly redaction: Redaction;
  readonly env: Env;
  readonly secrets: Secrets;
  readonly log: Log;
  readonly clock: Clock;
  readonly emit: (event: HostEvent) => void;
}

type Call = Effect<"model" | "tool" | "input">;
type Result = EffectResult<EffectKind>;

/** Answers each effect from the run's own journal, or else from a replayed one, or else for real. */
export class JournaledHost implements Host {
  readonly overrides: Config;
  readonly concurrency: number;
  readonly account: Account;
  readonly questions: Questions;
  readonly recall: Recall;
  readonly warnings: Warnings;
  readonly troubles = new Troubles();
  /** The model and tool calls that were not made again. */
  reused = 0;
  private readonly matcher: RequestMatcher;
  private readonly replay: Replay;
  private readonly survived: SurvivedFailures;
  private readonly tools: ToolCalls;
  private readonly paid: PaidCalls;
  private readonly sources = new Map<string, Source>();
  private failing = 0;
  private listing: Promise<unknown> | undefined;

  constructor(private readonly parts: HostParts) {
    const { options, setup, history, log, clock, emit } = parts;
    const idle = (): Promise<void> => this.idle();
    this.overrides = setup.overrides;
    this.account = new Account(parts.budget, history.spend, clock, parts.model, setup.replies !== undefined);
    this.questions = new Questions(history, log, clock, options);
    this.replay = new Replay(options, setup, history, parts.replayed);
    this.recall = new Recall(history, parts.isChanged, log, {
      idle,
      setAside: (entries) => this.replay.setAside(entries),
      notify: (message) => emit({ kind: "notice", message }),
    });
    const journals = { history, replayed: parts.replayed, isOffline: options.offline === true };
    this.matcher = new RequestMatcher(journals, this.recall, parts.redaction);
    this.warnings = new Warnings(history.warnings, log, parts.redaction);
    this.survived = new SurvivedFailures(history.effects.values());
    this.concurrency = options.concurrency ?? DEFAULTS.concurrency;
    this.paid = new PaidCalls({
      ...parts,
      account: this.account,
      concurrency: this.concurrency,
      report: (event) => this.report(event),
    });
    this.tools = new ToolCalls({
      ...parts,
      replay: this.replay,
      questions: this.questions,
      // A branch that is about to fail again may go on to the call that is next in the recorded order.
      idle: async () => {
        do await idle();
        while (this.failing > 0);
      },
      paid: this.paid,
    });
  }

  perform<K extends EffectKind>(effect: Effect<K>, signal?: AbortSignal): Promise<EffectResult<K>>;
  async perform(given: Effect, signal?: AbortSignal): Promise<Result> {
    const effect = this.parts.redaction.outgoing(given);
    const { key, step } = effect;
    const subject = { step: step.id, turn: key.slice(step.id.length + 1), hash: this.matcher.hashOf(effect) };
    if (effect.kind === "toolbox") return await (this.listing = this.listTools(subject));
    if (effect.kind === "failure") return await this.survive(effect, subject);
    try {
      const { result, line, readOnly } = await this.call(effect, subject, signal);
      if (readOnly || effect.kind === "input") this.troubles.noteHarmless(step.id);
      if (effect.kind === "tool" && step.kind !== "tool") this.troubles.noteToolUse(step.id);
      else this.troubles.noteResult(step.id, line, effect.kind === "model" && followsTools(effect));
      return result;
    } catch (error) {
      // Each client has its own way of saying that it was stopped.
      const cause: unknown = signal?.aborted && !(error instanceof Interruption) ? signal.reason : error;
      this.troubles.noteUnfinished(subject);
      throw cause;
    }
  }

  recordedFailure(key: string): string | undefined {
    const own = this.recall.isExact ? this.survived.pass(key) : undefined;
    if (own) return (this.recall.take(own, "failure"), own.result);
    const old = this.replay.failures.pass(key);
    if (!old) return undefined;
    const { kind, step, turn, hash, request, result, unfinished } = old;
    return this.write({ kind, step, turn, hash, request, result, unfinished }).result;
  }

  recordedMessages(key: string): readonly Message[] | undefined {
    return this.matcher.messagesAt(key);
  }

  env(name: string): string | undefined {
    return this.parts.variables.optionalEnv(name);
  }

  /** The window decides where a conversation is compacted, so a run keeps the one that it began with. */
  contextWindow(model: string): number {
    const { history, log } = this.parts;
    const kept = history.windows.get(model);
    if (kept) return kept;
    const tokens = this.matcher.windowOf(model) ?? this.parts.model.contextWindow(model);
    history.windows.set(model, tokens);
    log.append({ kind: "window", model, tokens });
    return tokens;
  }

  report(event: RunEvent): void {
    const { history, log, emit } = this.parts;
    if (event.kind === "start" && event.step.kind === "call") {
      const { id: step, name } = event.step;
      if (history.calls.get(step)?.name !== name) log.append({ kind: "call", step, name });
    }
    if (event.kind === "warning") this.warnings.add(event.stepId, event.message);
    if (event.kind !== "end") return emit(event);
    if (event.failedTry !== undefined) this.troubles.noteFailed(event.failedTry);
    emit({ ...event, source: this.sources.get(event.step.id) });
    this.sources.delete(event.step.id);
  }

  private async call(
    effect: Call,
    subject: Subject,
    signal: AbortSignal | undefined,
  ): Promise<Written<Result>> {
    const recorded = (await this.recall.isOutdatedAnswer(effect))
      ? undefined
      : this.recall.take(subject, effect.kind);
    if (recorded) return this.from("journal", effect, recorded);
    const { options } = this.parts;
    const failed = this.failureAround(subject.step);
    if (failed !== undefined) return await this.failAgain(failed);
    await this.recall.clear();

    const failedBefore = this.replay.failures.of(subject);
    if (failedBefore !== undefined) {
      this.tools.failedAgain.add(subject.hash);
      return await this.failAgain(failedBefore);
    }
    const reused = this.replay.isActive && !effect.isHeld ? await this.reuse(effect, subject) : undefined;
    if (reused) return this.from("replay", effect, reused);
    if (options.offline) {
      const failedAround = this.replay.failures.around(subject.step);
      if (failedAround !== undefined) return await this.failAgain(failedAround);
      const { id, name } = effect.step;
      const what =
        effect.kind === "tool"
          ? `call of ${effect.request.name} on this workspace`
          : `${effect.kind} request`;
      throw new Interruption(
        `the run is offline, and no recorded result fits the ${what} in step ${id}${name ? ` (${name})` : ""}`,
      );
    }
    if (effect.kind === "model") this.replay.newWork.add(subject.step);
    const written = await this.live(effect, subject, signal);
    if (!written.isKept) this.replay.newWork.add(subject.step);
    return this.from(written.isKept ? "replay" : "live", effect, written);
  }

  private async reuse(effect: Call, subject: Subject): Promise<Written<Result> | undefined> {
    if (effect.kind === "tool") return await this.tools.reuse(effect, subject);
    const facts = { ...subject, name: effect.step.name };
    // The other branches first show whether they do anything again.
    if (effect.kind === "input") await this.tools.idle();
    const sample = this.replay.find(effect.kind, facts);
    if (!sample || (effect.kind === "input" && !this.replay.keepsAnswer(sample, effect))) return undefined;
    const { entry } = sample;
    if (entry.hash !== subject.hash)
      this.report({
        kind: "warning",
        stepId: subject.step,
        message: "its request has changed, but it is taken as recorded",
      });
    const reused = this.replay.use(sample);
    if (effect.kind === "model" && entry.kind === "model")
      return this.write({ kind: "model", ...facts, request: effect.request, result: entry.result, reused });
    if (effect.kind === "input" && entry.kind === "input")
      return this.write({ kind: "input", ...facts, request: effect.request, result: entry.result, reused });
    return undefined;
  }

  private async live(
    effect: Call,
    subject: Subject,
    signal: AbortSignal | undefined,
  ): Promise<Written<Result>> {
    this.account.checkTime();
    if (effect.kind === "tool") return await this.tools.run(effect, subject, signal);
    if (effect.kind === "model") return await this.paid.askModel(effect, subject, signal);
    const { request, step } = effect;
    const question = { kind: "question", ...subject, about: "input", prompt: request.prompt } as const;
    const answer = await (request.hasDefault
      ? this.questions.ask(question, signal)
      : this.questions.require(question, signal));
    if (answer === undefined) signal?.throwIfAborted();
    return this.write({ kind: "input", ...subject, name: step.name, request, result: answer ?? null });
  }

  /** A changed program may have other tools, so only an unchanged one takes the recorded list. */
  private async listTools(subject: Subject): Promise<readonly ToolSpec[]> {
    const { history, replayed, options, isChanged } = this.parts;
    const [own, old] = [history, replayed].map((each) => {
      const entry = each?.effects.get("#toolbox");
      return entry?.kind === "toolbox" ? entry.result : undefined;
    });
    if (own && (!isChanged || options.offline)) return own;
    const result = options.offline ? (old ?? []) : await this.tools.list();
    return this.write({ kind: "toolbox", ...subject, request: null, result }).result;
  }

  private async survive({ key, request, step }: Effect<"failure">, subject: Subject): Promise<string> {
    const unfinished = this.troubles.settle(step.id);
    const recorded = this.recall.take(subject, "failure");
    this.survived.pass(key);
    this.replay.failures.pass(key);
    if (recorded?.kind === "failure") return recorded.request.message;
    // A step around this one failed first, as by a timeout, so this `retry` or `on_error` never had its turn.
    const failed = this.failureAround(step.id);
    if (failed !== undefined) return await this.failAgain(failed);
    await this.recall.clear();
    return this.write({ kind: "failure", ...subject, request, result: request.message, unfinished }).result;
  }

  private failureAround(stepId: string): string | undefined {
    return this.recall.isExact ? this.survived.around(stepId) : undefined;
  }

  /** The other branches first get the results that they had by then. */
  private async failAgain(message: string): Promise<never> {
    this.failing += 1;
    await this.idle();
    this.failing -= 1;
    throw new Error(message);
  }

  /** Waits until no branch can go further on recorded results alone. Those take no turn of the event loop. */
  private async idle(): Promise<void> {
    await nextTurn();
    const { listing } = this;
    if (!listing) return;
    await listing.catch(() => {});
    await nextTurn();
    this.listing = undefined;
  }

  private write<D extends Extract<Draft, { request: unknown }>>(draft: D): Written<D["result"]> {
    return { result: draft.result, line: this.parts.log.append(draft) };
  }

  private from(source: Source, { kind, step }: Call, written: Written<Result>): Written<Result> {
    if (source !== "live" && kind !== "input") this.reused += 1;
    for (const id of outwardsFrom(step.id))
      if (SOURCES.indexOf(source) >= SOURCES.indexOf(this.sources.get(id) ?? "journal"))
        this.sources.set(id, source);
    return written;
  }
}

function followsTools({ request }: Effect<"model">): boolean {
  return request.messages.slice(request.continues?.length).some(({ role }) => role === "tool");
}
