import { isWithin, outwardsFrom, withoutTries, type Usage } from "../core/index.js";
import {
  firstKeyOf,
  isRetry,
  keyOf,
  type Answer,
  type Draft,
  type EffectEntry,
  type Entry,
  type EntryOf,
  type FileChanges,
  type ItemReport,
  type Setup,
  type Subject,
  type Warning,
} from "./entries.js";

/** What was paid for. `usd` is absent once a call's price is unknown. */
export interface Spend extends Usage {
  calls: number;
}

export const NO_SPEND: Spend = { calls: 0, inputTokens: 0, outputTokens: 0, usd: 0 };

/** A `sign` of -1 takes the call back. */
export function addCall(spend: Spend, usage: Usage | undefined, sign: 1 | -1 = 1): Spend {
  const sum = (key: keyof Usage): number => (spend[key] ?? 0) + sign * (usage?.[key] ?? 0);
  const [cacheReadTokens, cacheWriteTokens] = [sum("cacheReadTokens"), sum("cacheWriteTokens")];
  return {
    calls: spend.calls + sign,
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    ...(cacheReadTokens > 0 && { cacheReadTokens }),
    ...(cacheWriteTokens > 0 && { cacheWriteTokens }),
    usd: spend.usd === undefined || usage?.usd === undefined ? undefined : sum("usd"),
  };
}

export function addSpend(spend: Spend, more: Spend, sign: 1 | -1 = 1): Spend {
  return { ...addCall(spend, more, sign), calls: spend.calls + sign * more.calls };
}

/** Adds what the entry cost its run, if anything. */
export function addEntry(spend: Spend, entry: Entry): Spend {
  if (!globalThis.SPEXC_NO_CHILDREN && entry.kind === "fork" && entry.stop)
    return addSpend(spend, entry.stop.spend);
  if (entry.kind === "batch") {
    const usage = entry.usage ?? entry.refund;
    return usage ? addCall(spend, usage, entry.refund ? -1 : 1) : spend;
  }
  const isCall = entry.kind === "model" || (entry.kind === "tool" && entry.result.usage);
  return isCall && !entry.reused ? addCall(spend, entry.result.usage) : spend;
}

/** Nothing if the entry is not an item's failure. */
export function itemReportOf(entry: Draft): ItemReport | undefined {
  if (entry.kind !== "failure" || !entry.item) return undefined;
  const [, step = "", number] = /^(.*)\.(\d+)$/.exec(entry.step) ?? [];
  return { step, index: Number(number) - 1, item: entry.item.label, error: entry.result };
}

/** The same for every try at one call. */
export function callOf({ step, hash }: Subject): string {
  return `${withoutTries(step)} ${hash}`;
}

/** The state of a run after the entries of its journal. */
export class History {
  readonly setup: Setup;
  /** When the run began. */
  readonly date: string;
  /** The effects that count, by key, in the order in which they finished. */
  readonly effects = new Map<string, EffectEntry>();
  /** Results that a change to the program set aside. A request that is the same again may reuse one. */
  readonly reusable = new Map<number, EffectEntry>();
  /** The names of the module calls, by step id. */
  readonly calls = new Map<string, EntryOf<"call">>();
  readonly variables = new Map<string, EntryOf<"env">>();
  readonly windows = new Map<string, number>();
  /** The tool calls that began and have no result, by key. */
  readonly unknownOutcomes = new Map<string, EntryOf<"begin">>();
  /** The questions whose effects are still to be done, by key, each with its answer if it has one. */
  readonly questions = new Map<string, EntryOf<"question"> & { answer?: string }>();
  /** The `wait` steps that have begun and not ended, by key. */
  readonly waits = new Map<string, EntryOf<"waiting">>();
  /** The last line of each child run that has not returned, by key. */
  readonly forks = new Map<string, EntryOf<"fork">>();
  /** How many questions have been asked under each id. */
  readonly asked = new Map<string, number>();
  /** The calls whose outcome a person said to leave unknown, by `callOf`. */
  readonly leftUnknown = new Set<string>();
  /** Every change to the workspace, in order. */
  readonly files: FileChanges[] = [];
  readonly warnings: Warning[] = [];
  /** Absent if the last process is still running, or died. */
  end: EntryOf<"end"> | undefined;
  spend: Spend = NO_SPEND;
  /** Milliseconds of running time. */
  readonly elapsed: number;
  /** When the stored journal was last written, in milliseconds since 1970. */
  writtenAt = 0;

  constructor(readonly entries: readonly Entry[]) {
    const sessions = entries.filter((entry) => entry.kind === "session");
    const [first, last] = [sessions[0], sessions.at(-1)];
    if (!first || !last) throw new Error("a journal starts with a session");
    this.date = first.date;
    this.setup = last.setup;
    this.elapsed = entries.at(-1)?.at ?? 0;
    for (const entry of entries) this.follow(entry);
  }

  /** The questions that wait for an answer. */
  get waiting(): EntryOf<"question">[] {
    return [...this.questions.values()].filter(({ answer }) => answer === undefined);
  }

  noteAnswer(answer: Answer): void {
    const question = this.questions.get(keyOf(answer));
    if (question) this.questions.set(keyOf(answer), { ...question, answer: answer.text });
    if (question?.about === "doubt" && answer.text === "unknown") this.leftUnknown.add(callOf(answer));
  }

  follow(entry: Entry): void {
    switch (entry.kind) {
      case "session":
      case "end":
        this.end = entry.kind === "end" ? entry : undefined;
        if (this.end?.status === "done") this.questions.clear();
        return;
      case "env":
        return void this.variables.set(entry.name, entry);
      case "window":
        return void this.windows.set(entry.model, entry.tokens);
      case "call":
        return void this.calls.set(entry.step, entry);
      case "move":
        return this.calls.clear();
      case "warning":
        return void this.warnings.push({ step: entry.step, message: entry.message });
      case "files":
        return void this.files.push(entry.files);
      case "begin":
        this.leftUnknown.delete(callOf(entry));
        this.questions.delete(keyOf(entry));
        return void this.unknownOutcomes.set(keyOf(entry), entry);
      case "inherited":
        return;
      case "batch":
        return void (this.spend = addEntry(this.spend, entry));
      case "question":
        this.asked.set(firstKeyOf(entry), (this.asked.get(firstKeyOf(entry)) ?? 0) + 1);
        return void this.questions.set(keyOf(entry), entry);
      case "waiting":
        return void this.waits.set(keyOf(entry), entry);
      case "fork":
        return globalThis.SPEXC_NO_CHILDREN ? undefined : followFork(this, entry);
      case "answer":
        return this.noteAnswer(entry);
      case "withdrawal": {
        const reusable = new Set(
          isRetry(entry) ? entry.reusable : entry.reason === "changed" ? entry.lines : [],
        );
        for (const line of entry.lines) this.withdraw(this.entries[line - 1], reusable.has(line));
        return;
      }
      case "model":
      case "tool":
      case "toolbox":
      case "input":
      case "wait":
      case "now":
      case "child":
      case "failure":
        return this.followEffect(entry);
    }
  }

  private followEffect(entry: EffectEntry): void {
    for (const subject of [entry, ...(entry.kind === "failure" ? entry.unfinished : [])]) {
      this.unknownOutcomes.delete(keyOf(subject));
      this.questions.delete(keyOf(subject));
      this.waits.delete(keyOf(subject));
      if (!globalThis.SPEXC_NO_CHILDREN) endFork(this, subject);
    }
    this.effects.delete(keyOf(entry));
    this.effects.set(keyOf(entry), entry);
    if (entry.reused?.isOwn) this.reusable.delete(entry.reused.line);
    this.spend = addEntry(this.spend, entry);
    if (entry.kind === "tool" && entry.files) this.files.push(entry.files);
  }

  private withdraw(entry: Entry | undefined, isReusable: boolean): void {
    if (!entry || !("hash" in entry)) return;
    const key = keyOf(entry);
    if (entry.kind === "question") return void this.questions.delete(key);
    if (entry.kind === "waiting") return void this.waits.delete(key);
    if (!globalThis.SPEXC_NO_CHILDREN && entry.kind === "fork") return void this.forks.delete(key);
    const effect = this.effects.get(key);
    if (effect !== entry) return;
    this.effects.delete(key);
    if (isReusable) this.reusable.set(effect.line, effect);
  }
}

/** The child that has not returned, on whose behalf the run asks or waits in this step. */
export function forkAround({ forks }: History, { step }: Subject): EntryOf<"fork"> | undefined {
  return [...outwardsFrom(step)].slice(1).flatMap((id) => forks.get(`${id}#1`) ?? [])[0];
}

function followFork(history: History, fork: EntryOf<"fork">): void {
  const { forks, questions } = history;
  history.spend = addEntry(history.spend, fork);
  if (fork.stop && forks.get(keyOf(fork))?.folder !== fork.folder) return;
  forks.set(keyOf(fork), fork);
  const open = fork.stop?.needs?.map(({ id }) => `${fork.folder} ${id}`);
  for (const [key, { of = "" }] of open ? questions : [])
    if (of.startsWith(`${fork.folder} `) && !open?.includes(of)) questions.delete(key);
}

/** What the run has asked and waited for on behalf of a child is over with that child. */
function endFork({ forks, questions, waits, effects }: History, subject: Subject): void {
  const fork = forks.get(keyOf(subject));
  if (!fork) return;
  forks.delete(keyOf(subject));
  for (const entries of fork.round > 1 ? [questions, waits, effects] : [questions, waits])
    for (const [key, { step, kind }] of entries)
      if (kind !== "failure" && isWithin(step, fork.step)) entries.delete(key);
}
