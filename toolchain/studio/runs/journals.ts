import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { HTTPException } from "hono/http-exception";
import { messageOf } from "../../../runtime/core/index.js";
import { questionOf } from "../../../runtime/hosts/library/launch.js";
import { RUNS, runsIn } from "../../../runtime/hosts/run-folders.js";
import {
  isRun,
  JOURNAL,
  JournalError,
  NO_SPEND,
  readWholeRun,
  type History,
} from "../../../runtime/journal/index.js";
import { RESULT } from "../../../runtime/journal/reader.js";
import { describeWait } from "../../../runtime/hosts/suspension.js";
import { localStore } from "../../../runtime/storage/folder.js";
import { summaryOf } from "../../../runtime/hosts/run-summary.js";
import type { Folder } from "../folder.js";
import { keepLatest } from "./latest.js";
import type { RunSummary } from "./protocol.js";

/** Runs outside the usual folder are searched for at this interval, since that walks the whole project. */
const SEARCH_EVERY_MS = 10_000;
/** A journal that keeps growing is read again only after this many times what the last reading took. */
const BACKOFF = 4;
const HISTORIES_KEPT = 4;

export interface Reading {
  readonly history: History;
  readonly size: number;
  readonly notBefore: number;
}

/** The journals under the served folder. Keys in them stay masked. */
export class Journals {
  private readonly readings = new Map<string, Reading>();
  private readonly summaries = new Map<string, { size: number; summary: RunSummary }>();
  private found = { at: -Infinity, runDirs: [] as string[] };

  constructor(private readonly folder: Folder) {}

  async dirOf(run: string): Promise<string> {
    const runDir = this.folder.pathOf(run);
    for (const name of [JOURNAL, RESULT]) this.folder.pathOf(join(runDir, name));
    if (!(await isRun(localStore, runDir)))
      throw new HTTPException(404, { message: `There is no run in ${run}.` });
    return runDir;
  }

  /** Unless it must be `current`, it may lag behind a large journal that is being written. */
  async read(run: string, need: "current" | "recent" = "recent"): Promise<Reading> {
    const runDir = await this.dirOf(run);
    const { size = 0, modifiedAt } = (await localStore.stat(join(runDir, JOURNAL))) ?? {};
    const known = this.readings.get(run);
    const started = performance.now();
    const isGood =
      known &&
      ((known.size === size && known.history.writtenAt === modifiedAt) ||
        (need === "recent" && started < known.notBefore));
    const reading = isGood
      ? known
      : {
          history: await historyIn(runDir),
          size,
          notBefore: performance.now() + BACKOFF * (performance.now() - started),
        };
    keepLatest(this.readings, run, reading, HISTORIES_KEPT);
    return reading;
  }

  /** With the reading that it was computed from. */
  async summary(run: string): Promise<{ summary: RunSummary; reading: Reading }> {
    let reading = await this.read(run);
    let summary = await summaryOf(localStore, await this.dirOf(run), reading.history);
    // A run that has just ended looks the same, until its last line is read.
    if (summary.status === "crashed") {
      reading = await this.read(run, "current");
      summary = await summaryOf(localStore, await this.dirOf(run), reading.history);
    }
    const { runDir: _, ...rest } = summary;
    const waits = summary.waits.map((each) => ({
      step: each.id.replace(/#.*/, ""),
      text: describeWait(each),
      until: each.until,
    }));
    const { waiting, setup } = reading.history;
    return {
      summary: {
        ...rest,
        waits,
        run,
        questions: waiting.map(questionOf),
        isReplay: setup.replay !== undefined,
      },
      reading,
    };
  }

  /** The newest first. */
  async list(): Promise<RunSummary[]> {
    const { root } = this.folder;
    if (performance.now() - this.found.at > SEARCH_EVERY_MS)
      this.found = { at: performance.now(), runDirs: runsUnder(root) };
    const runDirs = [...new Set([...(await runsIn(localStore, join(root, RUNS))), ...this.found.runDirs])];
    const summaries = [];
    for (const runDir of runDirs)
      if ((await isRun(localStore, runDir)) && this.folder.holds(join(runDir, JOURNAL)))
        summaries.push(await this.listed(runDir));
    return summaries.toSorted((a, b) => b.started.localeCompare(a.started));
  }

  private async listed(runDir: string): Promise<RunSummary> {
    const run = this.folder.nameOf(runDir);
    const known = this.summaries.get(run);
    try {
      const stats = await localStore.stat(join(runDir, JOURNAL));
      if (known && known.size === stats?.size && known.summary.status !== "running") return known.summary;
      const { summary, reading } = await this.summary(run);
      this.summaries.set(run, { size: reading.size, summary });
      return summary;
    } catch (error) {
      const blank = { started: "", usage: NO_SPEND, milliseconds: 0, questions: [] };
      return { ...blank, run, workflow: basename(runDir), status: "unreadable", message: messageOf(error) };
    }
  }
}

async function historyIn(runDir: string): Promise<History> {
  try {
    return await readWholeRun(localStore, runDir);
  } catch (error) {
    throw error instanceof JournalError ? new HTTPException(422, { message: error.message }) : error;
  }
}

/** Links are not followed, and neither is a run's own workspace. */
function runsUnder(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    if (entries.some(({ name }) => name === JOURNAL)) return [folder];
    return entries
      .filter((entry) => entry.isDirectory() && !/^(\.(?!spexc$)|node_modules$)/.test(entry.name))
      .flatMap(({ name }) => runsUnder(join(folder, name)));
  } catch {
    // An unreadable folder must not hide the others.
    return [];
  }
}
