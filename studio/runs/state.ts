import { create } from "zustand";
import type { Start } from "../../toolchain/studio/runs/protocol.js";
import { send } from "../api.js";
import { saveAll } from "../state/disk.js";
import { studio } from "../state/store.js";

interface Runs {
  readonly run?: string;
  /** The run that it is compared with. */
  readonly before?: string;
  /** Counts what the user has done to runs, so that all who poll ask again at once. */
  readonly actions: number;
}

function fromAddress(): Pick<Runs, "run" | "before"> {
  const query = new URLSearchParams(location.hash.slice(1));
  return { run: query.get("run") ?? undefined, before: query.get("before") ?? undefined };
}

export const useRuns = create<Runs>(() => ({ ...fromAddress(), actions: 0 }));
addEventListener("popstate", () => useRuns.setState(fromAddress()));

export function openRun(run: string, before?: string): void {
  const query = new URLSearchParams(location.hash.slice(1));
  query.set("run", run);
  if (before === undefined) query.delete("before");
  else query.set("before", before);
  history.replaceState(null, "", `#${query}`);
  useRuns.setState({ run, before });
}

export async function act<Reply>(route: string, body: unknown): Promise<Reply> {
  const reply = await send<Reply>("POST", `runs/${route}`, body);
  useRuns.setState(({ actions }) => ({ actions: actions + 1 }));
  return reply;
}

/** A run is of the files on disk, so they must first be what the editor shows. */
export async function saveForRun(): Promise<void> {
  await saveAll();
  const [unsaved] = [...studio().files].find(([, { isDirty }]) => isDirty) ?? [];
  if (unsaved !== undefined) throw new Error(`${unsaved} could not be saved, so nothing was started.`);
}

export async function startRun(wanted: Start): Promise<void> {
  await saveForRun();
  openRun(await act<string>("start", wanted));
}
