import type { MouseEvent } from "react";
import type { Start } from "../../toolchain/studio/runs/protocol.js";
import { send } from "../api.js";
import { saveAll } from "../state/disk.js";
import { studio, unsavedFiles, update } from "../state/store.js";

/** Stands for the inbox where a run's name would. No folder has it. */
export const INBOX = "/inbox";

export function openRun(run: string, before?: string): void {
  update({ run, before });
}

export async function act<Reply>(route: string, body: unknown): Promise<Reply> {
  // A refusal means that the page is behind, so it too has the pollers ask again.
  return await send<Reply>("POST", `runs/${route}`, body).finally(() =>
    update({ runActions: studio().runActions + 1 }),
  );
}

/** A run is of the files on disk, so they must first be what the editor shows. */
export async function saveForRun(): Promise<void> {
  await saveAll();
  const [unsaved] = unsavedFiles(studio());
  if (unsaved !== undefined) throw new Error(`${unsaved} could not be saved, so nothing was started.`);
}

export async function startRun(wanted: Start): Promise<void> {
  await saveForRun();
  openRun(await act<string>("start", wanted));
}

/** The second click of a double click may land on a button that the first one has put there. */
export function onFirstClick(action: () => void): (event: MouseEvent) => void {
  return ({ detail }) => void (detail < 2 && action());
}
