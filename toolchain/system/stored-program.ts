/** A loaded program as a server stores it, so that a later server needs neither its source nor its packages. */

import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { importBundle } from "./load.js";

interface Stored {
  readonly hash: string;
  readonly source: string;
  readonly build: string | undefined;
  /** The URL of the folder from which the bundle imports the runtime. */
  readonly runtime: string;
  readonly text: string;
}

export function storedForm({ hash, text }: Pick<Stored, "hash" | "text">, source: string): string {
  const stored: Stored = {
    hash,
    source: resolve(source),
    build: globalThis.SPEXC_BUILD,
    runtime: runtimeUrl(),
    text,
  };
  return JSON.stringify(stored);
}

export async function loadStored<Loaded extends object>(json: string): Promise<Loaded & { source: string }> {
  const { hash, source, build, runtime, text }: Stored = JSON.parse(json);
  // Emitted code and the runtime share no stable interface.
  if (build !== globalThis.SPEXC_BUILD) throw new Error("another version of spexc built it");
  return { ...(await importBundle<Loaded>(text.replaceAll(runtime, runtimeUrl))), hash, source };
}

function runtimeUrl(): string {
  return new URL(".", pathToFileURL(createRequire(import.meta.url).resolve("spexc/runtime"))).href;
}
