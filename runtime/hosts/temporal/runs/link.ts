import { join } from "node:path";
import type { Env } from "../../../files/env.js";
import type { FileChanges, Setup } from "../../../journal/entries.js";
import { localStore } from "../../../storage/folder.js";
import { openStore } from "../../../storage/open.js";
import type { Store } from "../../../storage/store.js";

export const LINK = "temporal.json";

/** Links a run folder to a workflow. */
export interface WorkflowLink {
  readonly run: string;
  /** The location of the workers' store, without its password. */
  readonly store?: string;
  /** The folder of `--workspace-dir`. */
  readonly workspace?: string;
  /** What the workspace held at first. */
  readonly files: FileChanges;
  readonly paths?: Setup["paths"];
  readonly proofs?: Setup["proofs"];
  /** How many of the journal's changes have been applied to the local workspace. */
  readonly applied: number;
}

/** Undefined if the run has not been on Temporal. */
export async function readLink(runDir: string): Promise<WorkflowLink | undefined> {
  const bytes = await localStore.load(join(runDir, LINK));
  return bytes && JSON.parse(bytes.toString());
}

export function openWorkersStore(
  flag: string | undefined,
  env: Env,
  fallback: string = ".spexc/store",
): Promise<Store> {
  return openStore(flag || env["SPEXC_STORE"] || fallback, { env });
}
