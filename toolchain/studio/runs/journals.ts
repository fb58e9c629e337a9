import { join } from "node:path";
import { HTTPException } from "hono/http-exception";
import { JOURNAL, JournalError, readWholeRun, type History } from "../../../runtime/journal/index.js";
import { RESULT } from "../../../runtime/journal/reader.js";
import { keepLatest } from "./latest.js";
import type { JournalStats, RunPlace } from "./places.js";

/** A journal that keeps growing is read again only after this many times what the last reading took. */
const BACKOFF = 4;
const HISTORIES_KEPT = 4;
/** A smaller journal is quick to read again, so that listing many does not push out the one that is on the page. */
const MIN_KEPT_BYTES = 50_000;

export interface Reading {
  readonly runDir: string;
  readonly history: History;
  /** Changes when the journal does. */
  readonly revision: string;
  readonly notBefore: number;
}

export function revisionOf({ size, modifiedAt }: JournalStats): string {
  return `${size}-${modifiedAt}`;
}

/** Reads the journals of a place. Keys in them stay masked. */
export class Journals {
  private readonly readings = new Map<string, Reading>();

  constructor(readonly place: RunPlace) {}

  /** Unless it must be `current`, it may lag behind a large journal that is being written. */
  async read(run: string, need: "current" | "recent" = "recent"): Promise<Reading> {
    const { place } = this;
    const runDir = place.keyOf(run);
    const stats = await place.store.stat(place.keyOf(join(run, JOURNAL)));
    if (!stats) throw new HTTPException(404, { message: `There is no run in ${run}.` });
    const [known, revision, started] = [this.readings.get(run), revisionOf(stats), performance.now()];
    let reading = known;
    if (!reading || (reading.revision !== revision && (need === "current" || started >= reading.notBefore))) {
      place.keyOf(join(run, RESULT));
      const history = await readWholeRun(place.store, runDir).catch((error: unknown) => {
        throw error instanceof JournalError ? new HTTPException(422, { message: error.message }) : error;
      });
      const notBefore = performance.now() + BACKOFF * (performance.now() - started);
      reading = { runDir, history, revision, notBefore };
    }
    if (known || stats.size >= MIN_KEPT_BYTES) keepLatest(this.readings, run, reading, HISTORIES_KEPT);
    return reading;
  }
}
