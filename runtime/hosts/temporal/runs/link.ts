import { join } from "node:path";
import type { FileChanges, Setup } from "../../../journal/entries.js";
import { localStore } from "../../../storage/folder.js";

export const LINK = "temporal.json";

/** Links a run folder to a workflow. */
export interface WorkflowLink {
  readonly run: string;
  /** Of Temporal, for `spexc runs send`. */
  readonly address?: string;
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
