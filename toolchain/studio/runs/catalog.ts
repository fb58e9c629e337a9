import { basename } from "node:path";
import { setImmediate as nextTurn, setTimeout as pause } from "node:timers/promises";
import { HTTPException } from "hono/http-exception";
import pLimit from "p-limit";
import { labelOf, messageOf, valuesOf } from "../../../runtime/core/index.js";
import { failedItemsIn } from "../../../runtime/hosts/failed-items.js";
import { NO_SPEND, type History } from "../../../runtime/journal/index.js";
import { revisionOf } from "./journals.js";
import type { RunPlace } from "./places.js";
import type { Inbox, InboxItem, ListedRun, RunList, RunSummary } from "./protocol.js";
import type { Summaries } from "./summaries.js";

/** The place is searched again only after this many times what the last search took. */
const BACKOFF = 15;
/** How long a request waits for journals to be read, and how long reading goes on between requests. */
const [PATIENCE_MS, SLICE_MS] = [120, 10];
const AT_ONCE = 8;
/** How much of each input, and of the result, a search looks through. */
const MAX_SEARCHED = 2000;

export interface Query {
  /** Each of its words must be in the run's name, workflow, inputs, result, questions or errors. */
  readonly text?: string;
  readonly status?: string;
  readonly workflow?: string;
  readonly limit: number;
}

interface Entry {
  readonly summary: RunSummary;
  readonly revision?: string;
  /** In lower case. */
  readonly text: string;
}

/** A summary of every run. Journals are read in the background, the latest first, so the list opens at once however many there are. */
export class Catalog {
  private readonly entries = new Map<string, Entry>();
  /** The entries, newest first. */
  private sorted: Entry[] | undefined;
  private readonly unread = new Set<string>();
  /** The search of the update that is under way. */
  private searching: Promise<unknown> | undefined;
  private notBefore = 0;

  constructor(
    private readonly place: RunPlace,
    private readonly summaries: Summaries,
  ) {}

  async list(query: Query): Promise<RunList> {
    await this.catchUp();
    await this.refreshUnsettled(this.matching(query).slice(0, query.limit));
    const matching = this.matching(query);
    const all = this.all.map(({ summary }) => summary);
    return {
      runs: matching.slice(0, query.limit).map(listed),
      matching: matching.length,
      total: all.length + this.unread.size,
      unread: this.unread.size,
      workflows: [...new Set(all.map(({ workflow }) => workflow))].toSorted(),
      statuses: [...new Set(all.map(({ status }) => status))].toSorted(),
      waiting: all.reduce(
        (count, each) => count + (each.questions.length || Number(each.isOverBudget ?? 0)),
        0,
      ),
    };
  }

  async inbox(query: Query): Promise<Inbox> {
    await this.catchUp();
    const waiting = (): RunSummary[] =>
      this.matching(query)
        .filter(({ questions, isOverBudget }) => questions.length > 0 || isOverBudget)
        .toReversed();
    await this.refreshUnsettled(waiting().slice(0, query.limit));
    const items = waiting().flatMap((each): InboxItem[] =>
      each.questions.length > 0
        ? each.questions.map((question) => ({ ...listed(each), question }))
        : [{ ...listed(each), message: each.message }],
    );
    return { items: items.slice(0, query.limit), total: items.length, unread: this.unread.size };
  }

  /** Reads a run that is known to have changed. */
  async refresh(run: string): Promise<void> {
    try {
      const { summary, reading } = await this.summaries.of(run);
      this.entries.set(run, {
        summary,
        revision: reading.revision,
        text: searchedText(summary, reading.history),
      });
    } catch (error) {
      const blank = { started: "", label: "", usage: NO_SPEND, milliseconds: 0, questions: [], waits: [] };
      const summary = {
        ...blank,
        run,
        workflow: basename(run),
        status: "unreadable",
        message: messageOf(error),
      };
      if (error instanceof HTTPException && error.status === 404) this.entries.delete(run);
      else this.entries.set(run, { summary, text: run.toLowerCase() });
    }
    this.unread.delete(run);
    this.sorted = undefined;
  }

  private get all(): Entry[] {
    return (this.sorted ??= [...this.entries.values()].toSorted(
      ({ summary: a }, { summary: b }) => Number(a.started < b.started) - Number(a.started > b.started),
    ));
  }

  private matching({ text = "", status, workflow }: Query): RunSummary[] {
    const words = text.toLowerCase().split(/\s+/);
    return this.all
      .filter(
        ({ summary }) =>
          (!status || summary.status === status) && (!workflow || summary.workflow === workflow),
      )
      .filter((entry) => words.every((word) => entry.text.includes(word)))
      .map(({ summary }) => summary);
  }

  /** Those on the page are kept current between searches. */
  private async refreshUnsettled(shown: readonly RunSummary[]): Promise<void> {
    await pLimit(AT_ONCE).map(shown.filter(isUnsettled), ({ run }) => this.refresh(run));
  }

  /** Starts an update if one is due. The request that starts it waits a moment for it. */
  private async catchUp(): Promise<void> {
    if (this.searching && this.entries.size === 0) await this.searching;
    if (this.searching || performance.now() < this.notBefore) return;
    const searched = (this.searching = this.search());
    const done = searched.then((runs) => this.readAll(runs)).finally(() => (this.searching = undefined));
    await Promise.race([done, searched.then(() => pause(PATIENCE_MS, undefined, { ref: false }))]);
  }

  /** Returns the runs that must be read, the latest first. */
  private async search(): Promise<string[]> {
    const [started, known] = [performance.now(), [...this.entries.keys()]];
    const found = await this.place.find();
    this.notBefore = performance.now() + BACKOFF * (performance.now() - started);
    for (const run of known) if (!found.has(run)) this.entries.delete(run);
    this.sorted = undefined;
    const changed = [...found].filter(([run, stats]) => {
      const entry = this.entries.get(run);
      if (!entry) this.unread.add(run);
      return entry?.revision !== revisionOf(stats) || isRunning(entry.summary);
    });
    return changed.toSorted(([, a], [, b]) => b.modifiedAt - a.modifiedAt).map(([run]) => run);
  }

  private async readAll(runs: readonly string[]): Promise<void> {
    const queue = runs.values();
    let turn: Promise<unknown> | undefined;
    let until = performance.now() + SLICE_MS;
    const work = async (): Promise<void> => {
      for (const run of queue) {
        // A folder is read without waiting, so requests would get no turn.
        if (performance.now() > until)
          await (turn ??= nextTurn().then(() => ([turn, until] = [undefined, performance.now() + SLICE_MS])));
        await this.refresh(run);
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
  }
}

function isRunning({ status }: ListedRun): boolean {
  return status === "running" || status === "waiting";
}

/** A process may die, and a server may cancel a run, with no line in its journal. */
function isUnsettled(summary: RunSummary): boolean {
  return isRunning(summary) || (summary.owner === "server" && summary.status === "paused");
}

function listed({
  run,
  workflow,
  status,
  started,
  label,
  usage,
  milliseconds,
  isReplay,
}: RunSummary): ListedRun {
  return { run, workflow, status, started, label, usage, milliseconds, isReplay };
}

function searchedText({ run, workflow, label, message = "" }: RunSummary, history: History): string {
  const { setup, end, waiting } = history;
  const texts = [
    ...[...valuesOf(setup.inputs), end?.result ?? ""].map(labelOf),
    failedItemsIn(history)
      .flatMap(({ item, error }) => [item, error])
      .join("\n"),
    waiting.map(({ prompt }) => prompt).join("\n"),
  ];
  return [run, workflow, label, message, ...texts.map((text) => text.slice(0, MAX_SEARCHED))]
    .join("\n")
    .toLowerCase();
}
