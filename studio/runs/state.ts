import type { Start } from "../../toolchain/studio/runs/protocol.js";
import { send } from "../api.js";
import { saveAll } from "../state/disk.js";
import { studio, update } from "../state/store.js";

export function openRun(run: string, before?: string): void {
  update({ run, before });
}

export async function act<Reply>(route: string, body: unknown): Promise<Reply> {
  const reply = await send<Reply>("POST", `runs/${route}`, body);
  update({ runActions: studio().runActions + 1 });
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
