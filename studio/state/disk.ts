/** Saving, and following what others do to the files. */

import { Transaction, type Annotation } from "@codemirror/state";
import type { Project, SavedFile } from "../../toolchain/studio/protocol.js";
import { ApiError, get, send } from "../api.js";
import { plainText, savedAs } from "../../toolchain/yaml-edit/line-endings.js";
import { changesBetween } from "../edit/merge.js";
import { askForReport, refreshOutline, textOf, UNWRITTEN } from "./files.js";
import { formerBase, historyWithout } from "./history.js";
import { showError, notify, studio, update, updateScene, withFile } from "./store.js";

const POLL_MS = 1000;
const STOPPED = "The studio’s server has stopped, so nothing can be checked or saved.";

let queue = Promise.resolve();

/** Reads and saves run in order, since a read that overtook a save would look like an outside change. */
function enqueue(work: () => Promise<void>): Promise<void> {
  return (queue = queue.then(work).catch(showError));
}

/** A failed save does not stop the others. Its error is shown last, so that no other notice replaces it. */
export function saveAll(): Promise<void> {
  return enqueue(async () => {
    const failures: unknown[] = [];
    for (const [file, { isDirty, onDisk, saved }] of studio().files) {
      if (onDisk !== undefined) update({ dialog: { kind: "conflict", file } });
      else if (isDirty)
        await save(file, saved.version || undefined).catch((error: unknown) => failures.push(error));
    }
    for (const { label, refusal } of studio().drafts.values())
      if (refusal !== undefined) failures.push(`What you typed in \`${label}\` is not saved. ${refusal}`);
    if (failures.length > 0) showError(failures[0]);
  });
}

/** Replaces just the version that the user was shown. */
export function overwrite(file: string, seen: SavedFile | null): Promise<void> {
  return enqueue(() => save(file, seen?.version));
}

async function save(file: string, version: string | undefined): Promise<void> {
  const open = studio().files.get(file)!;
  try {
    const text = savedAs(textOf(open), open.saved.text);
    const saved = await send<SavedFile>("PUT", "file", { file, text, version });
    update(withFile(file, { saved, onDisk: undefined, isDirty: textOf(open) !== plainText(text) }));
    notify(`Saved ${file}`);
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 409)) throw error;
    const onDisk = await get<SavedFile | null>("file", { file });
    update({ ...withFile(file, { onDisk }), dialog: { kind: "conflict", file } });
  }
}

/** Brings in someone else's changes, which make `text` of the edited text. Undo leaves them alone. */
export function mergeFromDisk(file: string, saved: SavedFile, text: string = plainText(saved.text)): void {
  moveOnTo(file, saved, text, Transaction.remote.of(true));
}

/** Gives up the user's edits for the disk's version. */
export function takeFromDisk(file: string, saved: SavedFile): void {
  moveOnTo(file, saved, plainText(saved.text), formerBase.of(studio().files.get(file)!.saved));
}

function moveOnTo(file: string, saved: SavedFile, text: string, annotations: Annotation<unknown>): void {
  const open = studio().files.get(file)!;
  update(withFile(file, { saved, onDisk: undefined, isDirty: text !== plainText(saved.text) }));
  open.editor.dispatch({ changes: changesBetween(textOf(open), text), annotations });
  refreshOutline(file);
}

/** Closes a file that was deleted from disk. */
export function discard(file: string): void {
  const files = new Map(studio().files);
  files.delete(file);
  const root = studio().root === file ? undefined : studio().root;
  updateScene({ files, history: historyWithout(file), root, shown: root, selected: undefined });
  askForReport();
}

export async function createFile(file: string, text: string): Promise<void> {
  await send("PUT", "file", { file, text });
  update({ project: await get<Project>("project") });
}

export async function watchDisk(): Promise<never> {
  for (let known: number | undefined; ; await new Promise((resolve) => setTimeout(resolve, POLL_MS))) {
    if (document.hidden) continue;
    const [revision, outage] = await get<number>("revision").then(
      (number) => [number, undefined] as const,
      ({ status, message }: ApiError) => [undefined, status === 401 ? message : STOPPED] as const,
    );
    if (studio().outage !== outage) update({ outage });
    if (revision !== undefined && revision !== known) await enqueue(readAgain);
    known = revision;
  }
}

async function readAgain(): Promise<void> {
  update({ project: await get<Project>("project") });
  for (const file of studio().files.keys()) {
    const onDisk = await get<SavedFile | null>("file", { file }).catch(showError);
    const open = studio().files.get(file);
    if (onDisk === undefined || !open) continue;
    if ((onDisk ?? UNWRITTEN).version === open.saved.version) update(withFile(file, { onDisk: undefined }));
    else if (!onDisk || ((open.isDirty || isBeingDrafted(file)) && textOf(open) !== plainText(onDisk.text)))
      update(withFile(file, { onDisk }));
    else {
      mergeFromDisk(file, onDisk);
      notify(`${file} changed on disk, and was read again`);
    }
  }
  askForReport();
}

/** What is typed in a field is not in the text yet, and would replace whatever the disk put there meanwhile. */
function isBeingDrafted(file: string): boolean {
  return [...studio().drafts.values()].some((draft) => draft.file === file);
}
