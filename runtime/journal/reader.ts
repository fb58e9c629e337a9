import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../core/index.js";
import type { Env } from "../files/env.js";
import { Codec, type Stored } from "./codec.js";
import { markedIn, withMarksFilled } from "./format-1.js";
import { History } from "./history.js";
import { JournalError, splitLines } from "./lines.js";
import { unpackValue } from "./values.js";

export const JOURNAL = "journal.jsonl";
/** Holds the result of a run that is done, if its last line does not. */
export const RESULT = "result.json";

/**
 * Reads the journal of a run, finished or not, and changes nothing. Throws a `JournalError` if there is none or it is
 * damaged. `env` fills in the marks of format 1, which otherwise read as `${NAME}`.
 */
export function readRun(runDir: string, env?: Env): History {
  return readJournal(runDir, env).history;
}

/** A journal with all that a writer needs to go on from its end. */
export interface Reading {
  readonly history: History;
  readonly codec: Codec;
  readonly sum: number;
  readonly size: number;
}

export function readJournal(runDir: string, env: Env = {}): Reading {
  const path = join(runDir, JOURNAL);
  const { format, texts, sum, size } = splitLines(readBytes(path, runDir), path);
  const codec = new Codec();
  const entries = texts.map((text, index) => {
    const { sum: _, ...stored }: Stored & { sum: string } = JSON.parse(withMarksFilled(text, env));
    return codec.decode(stored, index + 1);
  });
  const last = entries.at(-1);
  if (
    last?.kind === "end" &&
    last.status === "done" &&
    last.result === undefined &&
    existsSync(join(runDir, RESULT))
  )
    last.result = unpackValue(JSON.parse(withMarksFilled(readFileSync(join(runDir, RESULT), "utf8"), env)));
  const history = new History(entries);
  if (format === 1) history.setup.marks = [...new Set(texts.flatMap(markedIn))];
  return { history, codec, sum, size };
}

function readBytes(path: string, runDir: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) throw new JournalError(`there is no run in ${runDir}`);
    throw error;
  }
}
