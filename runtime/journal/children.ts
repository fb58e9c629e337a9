/** Reads the journals of a run's children, which are in folders below its own. */

import { join } from "node:path";
import type { Store } from "../storage/store.js";
import type { Entry, EntryOf } from "./entries.js";
import { History, NO_SPEND, type Spend } from "./history.js";
import { readRun, readRunIfAny } from "./reader.js";

/** A child's lines of these kinds are about its own process or workspace, or are in its parent's journal too. */
const OWN_KINDS = /^(session|end|env|window|files|toolbox|move|warning|question|answer|waiting|wait)$/;

export function forksIn({ entries }: History): EntryOf<"fork">[] {
  return entries.filter((entry) => entry.kind === "fork");
}

/** For display: a run with the steps of its children, as if their calls were plain ones. */
export async function readWholeRun(store: Store, runDir: string): Promise<History> {
  return await withChildren(store, runDir, await readRun(store, runDir));
}

/** What a child and those below it have spent, and whether any has had a side effect outside its workspace. */
export async function totalsOf(store: Store, runDir: string): Promise<{ spend: Spend; hasActed: boolean }> {
  const own = await readRunIfAny(store, runDir);
  if (!own) return { spend: NO_SPEND, hasActed: false };
  const { spend, entries } = await withChildren(store, runDir, own);
  const hasActed = entries.some((each) => (each.kind === "begin" || each.kind === "inherited") && each.tool);
  return { spend, hasActed };
}

export async function withChildren(store: Store, runDir: string, history: History): Promise<History> {
  const forks = new Map(
    forksIn(history).flatMap((fork) => (fork.round === 1 && !fork.stop ? [[fork.folder, fork]] : [])),
  );
  if (forks.size === 0) return history;
  const entries = history.entries.map((entry) => (entry.kind === "fork" ? blank(entry) : entry));
  for (const { folder, at } of forks.values()) {
    const own = await readRunIfAny(store, join(runDir, folder));
    const offset = entries.length;
    for (const entry of own ? (await withChildren(store, join(runDir, folder), own)).entries : [])
      entries.push(moved(OWN_KINDS.test(entry.kind) ? blank(entry) : entry, offset, at));
  }
  entries.push(blank({ line: entries.length + 1, at: history.elapsed }));
  const { writtenAt, questions, waits } = history;
  return Object.assign(new History(entries), { writtenAt, questions, waits });
}

/** An entry that says nothing, and keeps the numbers of the others. */
function blank({ line, at }: Pick<Entry, "line" | "at">): Entry {
  return { kind: "files", files: [], line, at };
}

/** In place, since a copy would build each request. */
function moved(entry: Entry, lines: number, milliseconds: number): Entry {
  entry.line += lines;
  entry.at += milliseconds;
  if (entry.kind === "withdrawal") entry.lines = entry.lines.map((line) => line + lines);
  if ("reused" in entry && entry.reused?.isOwn) entry.reused.line += lines;
  return entry;
}
