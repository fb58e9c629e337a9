import { setImmediate as nextTurn } from "node:timers/promises";
import picomatch from "picomatch/posix.js";
import { literally, messageOf } from "../core/index.js";
import type { Entry } from "../sandbox/workspace.js";
import type { Call } from "./define.js";
import { watched } from "./watchdog.js";

const SKIPPED_FOLDERS = new Set([".git", "node_modules", "__pycache__", ".venv"]);

type Found = Entry & { readonly path: string };

/** Picks, from texts, the positions of those that match. */
export type Matcher = (texts: readonly string[]) => number[];

export function textMatcher(query: string, { isRegex = false, ignoresCase = false }): Matcher {
  const source = isRegex ? query : literally(query);
  const pattern = new RegExp(source, ignoresCase ? "i" : "");
  return timeLimited((text) => pattern.test(text));
}

/** A wildcard with no `/` in it is matched against a path's last name. */
export function wildcardMatcher(wildcard: string): Matcher {
  const matches = picomatch(wildcard, { dot: true, basename: !wildcard.includes("/") });
  return timeLimited((path) => matches(path));
}

function timeLimited(matches: (text: string) => boolean): Matcher {
  return (texts) => watched(() => texts.flatMap((text, index) => (matches(text) ? [index] : [])));
}

/** The files below a folder, in order, by their paths from it. Links are not followed. What is skipped is added to `notes`. */
export async function filesBelow(call: Call, folder: string, notes: string[]): Promise<string[]> {
  return (await entriesBelow(call, folder, notes)).flatMap(({ path, kind }) => (kind === "file" ? path : []));
}

/** The same for all that is not a folder. */
export async function entriesBelow(call: Call, folder: string, notes: string[]): Promise<Found[]> {
  const found: Found[] = [];
  const walk = async (prefix: string, entries: readonly Entry[] = []): Promise<void> => {
    await pause(call);
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (entry.kind !== "folder") found.push({ ...entry, path });
      if (entry.kind !== "folder" || SKIPPED_FOLDERS.has(entry.name)) continue;
      const inner = unlessUnreadable(() => call.workspace.list(`${folder}/${path}`), notes);
      await walk(`${path}/`, inner);
    }
  };
  await walk("", call.workspace.list(folder));
  return found;
}

/** One file or folder that cannot be read must not fail the whole search. */
export function unlessUnreadable<T>(read: () => T, notes: string[]): T | undefined {
  try {
    return read();
  } catch (error) {
    return void notes.push(`Not searched: ${messageOf(error)}`);
  }
}

/** Lets the rest of the run continue during a long search, or end it. */
export async function pause({ signal }: Call): Promise<void> {
  await nextTurn();
  signal.throwIfAborted();
}
