import { setImmediate as nextTurn } from "node:timers/promises";
import { createContext, Script } from "node:vm";
import picomatch from "picomatch/posix.js";
import type { Call } from "./define.js";

const SKIPPED_FOLDERS = new Set([".git", "node_modules", "__pycache__", ".venv"]);
const MATCH_SECONDS = 2;

/** Picks, from texts, the positions of those that match. */
export type Matcher = (texts: readonly string[]) => number[];

export function textMatcher(query: string, { isRegex = false, ignoresCase = false }): Matcher {
  const source = isRegex ? query : query.replaceAll(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = new RegExp(source, ignoresCase ? "i" : "");
  return timeLimited((text) => pattern.test(text));
}

/** A wildcard with no `/` in it is matched against a path's last name. */
export function wildcardMatcher(wildcard: string): Matcher {
  const matches = picomatch(wildcard, { dot: true, basename: !wildcard.includes("/") });
  return timeLimited((path) => matches(path));
}

/** A model's pattern can backtrack for hours, and only `vm` can stop a match that has begun. */
function timeLimited(matches: (text: string) => boolean): Matcher {
  const script = new Script("work()");
  const context = createContext();
  return (texts) => {
    let found: number[] = [];
    context["work"] = () => (found = texts.flatMap((text, index) => (matches(text) ? [index] : [])));
    try {
      script.runInContext(context, { timeout: MATCH_SECONDS * 1000 });
    } catch {
      throw new Error(`the pattern took more than ${MATCH_SECONDS} s to match. Write a simpler one`);
    }
    return found;
  };
}

/** The files below a folder, in order, by their paths from it. Links are not followed. */
export async function filesBelow(call: Call, folder: string): Promise<string[]> {
  await pause(call);
  const files: string[][] = [];
  for (const { name, kind } of call.workspace.list(folder)) {
    if (kind === "file") files.push([name]);
    if (kind === "folder" && !SKIPPED_FOLDERS.has(name))
      files.push((await filesBelow(call, `${folder}/${name}`)).map((path) => `${name}/${path}`));
  }
  return files.flat();
}

/** Lets the rest of the run go on during a long search, or end it. */
export async function pause({ signal }: Call): Promise<void> {
  await nextTurn();
  signal.throwIfAborted();
}
