import { join } from "node:path";
import type { Env } from "../files/env.js";
import type { Store } from "../storage/store.js";
import { Codec, type Stored } from "./codec.js";
import type { Entry } from "./entries.js";
import { markedIn, withMarksFilled } from "./format-1.js";
import { History } from "./history.js";
import { JournalError, splitLines } from "./lines.js";
import { applyMove } from "./moves.js";
import { unpackValue } from "./values.js";

export const JOURNAL = "journal.jsonl";
/** Holds the result of a run that is done, if its last line does not. */
export const RESULT = "result.json";

export async function isRun(store: Store, runDir: string): Promise<boolean> {
  return (await store.stat(join(runDir, JOURNAL))) !== undefined;
}

/**
 * Reads the journal of a run, finished or not, and changes nothing. Throws a `JournalError` if there is none or it is
 * damaged. `env` fills in the marks of format 1, which otherwise read as `${NAME}`.
 */
export async function readRun(store: Store, runDir: string, env?: Env): Promise<History> {
  return (await readJournal(store, runDir, env)).history;
}

export async function readRunIfAny(store: Store, runDir: string, env?: Env): Promise<History | undefined> {
  return (await isRun(store, runDir)) ? await readRun(store, runDir, env) : undefined;
}

/** A journal with all that a writer needs to continue from its end. */
export interface Reading {
  readonly history: History;
  readonly codec: Codec;
  readonly sum: number;
  readonly size: number;
}

export async function readJournal(store: Store, runDir: string, env: Env = {}): Promise<Reading> {
  const key = join(runDir, JOURNAL);
  const [stats, bytes] = await Promise.all([store.stat(key), store.load(key)]);
  if (!stats || !bytes) throw new JournalError(`there is no run in ${runDir}`);
  const reading = parseJournal(bytes, key, env);
  const { history } = reading;
  history.writtenAt = stats.modifiedAt;
  if (history.end?.status === "done" && history.end.result === undefined) {
    // spexc 0.1.0 named the result in a Temporal store by the journal's size.
    const result =
      (await store.load(join(runDir, RESULT))) ?? (await store.load(join(runDir, `results/${reading.size}`)));
    history.end.result = result && unpackValue(JSON.parse(withMarksFilled(result.toString(), env)));
  }
  return reading;
}

/** `key` names the journal in errors. */
export function parseJournal(bytes: Buffer, key: string, env: Env = {}): Reading {
  const { format, texts, sum, size } = splitLines(bytes, key);
  const codec = new Codec();
  const entries = texts.map((text, index) => {
    const { sum: _, ...stored }: Stored & { sum: string } = JSON.parse(withMarksFilled(text, env));
    const entry: Entry | undefined = codec.decode(stored, index + 1);
    if (entry) return entry;
    throw new JournalError(`${key} has a \`${stored.kind}\` at line ${index + 1}, which needs a newer spexc`);
  });
  for (const entry of entries) if (entry.kind === "move") applyMove(entries.slice(0, entry.line), entry);
  const history = new History(entries);
  if (format === 1) history.setup.marks = [...new Set(texts.flatMap(markedIn))];
  return { history, codec, sum, size };
}
