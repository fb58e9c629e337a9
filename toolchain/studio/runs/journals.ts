import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { HTTPException } from "hono/http-exception";
import { messageOf } from "../../../runtime/core/index.js";
import { questionOf } from "../../../runtime/hosts/library/launch.js";
import { isRun, RUNS, runsIn } from "../../../runtime/hosts/run-folders.js";
import { JOURNAL, JournalError, NO_SPEND, readRun, type History } from "../../../runtime/journal/index.js";
import { RESULT } from "../../../runtime/journal/reader.js";
import { summaryOf } from "../../system/run-summary.js";
import type { Folder } from "../folder.js";
import { keepLatest } from "./latest.js";
import type { RunSummary } from "./protocol.js";

/** Runs outside the usual folder are looked for this seldom, since that walks the whole project. */
const SEARCH_EVERY_MS = 10_000;
/** A journal that keeps growing is read again only after this many times what the last reading took. */
const REST = 4;
const HISTORIES_KEPT = 4;

export interface Reading {
  readonly history: History;
  readonly size: number;
  /** When the journal was last written, in milliseconds since 1970. */
  readonly writtenAt: number;
  readonly restsUntil: number;
}

/** The journals under the served folder. Keys in them stay masked. */
export class Journals {
  private readonly readings = new Map<string, Reading>();
  private readonly summaries = new Map<string, { size: number; summary: RunSummary }>();
  private found = { at: -Infinity, runDirs: [] as string[] };

  constructor(private readonly folder: Folder) {}

  dirOf(run: string): string {
    const runDir = this.folder.pathOf(run);
    for (const name of [JOURNAL, RESULT]) this.folder.pathOf(join(runDir, name));
    if (!isRun(runDir)) throw new HTTPException(404, { message: `There is no run in ${run}.` });
    return runDir;
  }

  /** Unless it must be `current`, it may lag behind a large journal that is being written. */
  read(run: string, need: "current" | "recent" = "recent"): Reading {
    const runDir = this.dirOf(run);
    const { size, mtimeMs } = statSync(join(runDir, JOURNAL));
    const known = this.readings.get(run);
    const started = performance.now();
    const isGood =
      known &&
      ((known.size === size && known.writtenAt === mtimeMs) ||
        (need === "recent" && started < known.restsUntil));
    const reading = isGood
      ? known
      : {
          history: historyIn(runDir),
          size,
          writtenAt: mtimeMs,
          restsUntil: performance.now() + REST * (performance.now() - started),
        };
    keepLatest(this.readings, run, reading, HISTORIES_KEPT);
    return reading;
  }

  /** With the reading that it is true of. */
  async summary(run: string): Promise<{ summary: RunSummary; reading: Reading }> {
    let reading = this.read(run);
    let summary = await summaryOf(this.dirOf(run), reading.history);
    // A run that has just ended looks the same, until its last line is read.
    if (summary.status === "crashed") {
      reading = this.read(run, "current");
      summary = await summaryOf(this.dirOf(run), reading.history);
    }
    const { runDir: _, ...rest } = summary;
    const { waiting, setup } = reading.history;
    return {
      summary: { ...rest, run, questions: waiting.map(questionOf), isReplay: setup.replay !== undefined },
      reading,
    };
  }

  /** The newest first. */
  async list(): Promise<RunSummary[]> {
    const { root } = this.folder;
    if (performance.now() - this.found.at > SEARCH_EVERY_MS)
      this.found = { at: performance.now(), runDirs: runsUnder(root) };
    const runDirs = [...new Set([...runsIn(join(root, RUNS)), ...this.found.runDirs.filter(isRun)])];
    const summaries = [];
    for (const runDir of runDirs)
      if (this.folder.holds(join(runDir, JOURNAL))) summaries.push(await this.listed(runDir));
    return summaries.toSorted((a, b) => b.started.localeCompare(a.started));
  }

  private async listed(runDir: string): Promise<RunSummary> {
    const run = this.folder.nameOf(runDir);
    const known = this.summaries.get(run);
    try {
      const { size } = statSync(join(runDir, JOURNAL));
      if (known?.size === size && known.summary.status !== "running") return known.summary;
      const { summary, reading } = await this.summary(run);
      this.summaries.set(run, { size: reading.size, summary });
      return summary;
    } catch (error) {
      const blank = { started: "", usage: NO_SPEND, milliseconds: 0, questions: [] };
      return {
        ...blank,
        run,
        workflow: run.split("/").at(-1) ?? run,
        status: "unreadable",
        message: messageOf(error),
      };
    }
  }
}

function historyIn(runDir: string): History {
  try {
    return readRun(runDir);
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
    // One folder that may not be read hides no other.
    return [];
  }
}
