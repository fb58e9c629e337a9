/** What a run depends on outside its program and inputs, in a form that changes when it does. */

import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import type { Env } from "../../runtime/files/env.js";
import { shortHash } from "../../runtime/journal/hash.js";
import { realPathOf, type Mount } from "../../runtime/sandbox/mounts.js";

/** A larger file is identified by its size and time, so that starting an evaluation does not read a whole corpus. */
const MAX_BYTES_READ = 16 * 2 ** 20;

/** An editor rewrites the rest of a repository's folder on its own, which would have every run paid for again. */
const GIT_HISTORY = ["HEAD", "refs/heads", "packed-refs"];

/** The variables that set the addresses of the services behind the built-in tools. */
const SERVICE_ADDRESS = /_API_URL$|^(SEARXNG_URL|OPENAI_BASE_URL)$/;

export function serviceAddressesIn(env: Env): string[] {
  return Object.entries(env)
    .flatMap(([name, value]) => (value && SERVICE_ADDRESS.test(name) ? `${name}=${value}` : []))
    .toSorted();
}

/** A hash of all that the mounts show, except what is at the `hidden` paths. */
export function contentsOf(mounts: readonly Mount[], hidden: readonly string[]): string {
  const unseen = new Set(hidden.map(realPathOf));
  return shortHash(JSON.stringify(mounts.map(({ source, name }) => [name, stampOf(source, unseen)])));
}

function stampOf(path: string, unseen: ReadonlySet<string>): unknown {
  try {
    const entry = lstatSync(path);
    if (entry.isSymbolicLink()) return { link: readlinkSync(path) };
    if (entry.isDirectory())
      return (basename(path) === ".git" ? GIT_HISTORY : readdirSync(path))
        .filter((name) => !unseen.has(join(path, name)))
        .toSorted()
        .map((name) => [name, stampOf(join(path, name), unseen)]);
    if (!entry.isFile()) return null;
    return [
      entry.mode,
      entry.size,
      entry.size > MAX_BYTES_READ ? entry.mtimeMs : shortHash(readFileSync(path)),
    ];
  } catch {
    // What cannot be read here cannot be read by a tool either.
    return null;
  }
}
