/** What has been typed and tried for each step. It lasts until the page is closed. */

import { create } from "zustand";
import type { Keeping, Result, Subject } from "../../toolchain/studio/try/protocol.js";
import { entryOf, itemsOf } from "../../compiler/1-parse/yaml.js";
import { send } from "../api.js";
import { changesBetween } from "../edit/merge.js";
import type { Box } from "../graph/scene.js";
import { commitField } from "../state/drafts.js";
import { edit } from "../state/edits.js";
import { load, refreshOutline, textOf, texts, UNWRITTEN } from "../state/files.js";
import { notify, studio, update, useStudio } from "../state/store.js";

/** A browser has few connections to one server, and the page needs some for itself. */
export const MAX_MODELS = 4;

export interface Attempt {
  readonly id: string;
  /** The step's own, if absent. */
  readonly model?: string;
  /** It is under way while it has neither. */
  readonly result?: Result;
  readonly refusal?: string;
}

export interface Sheet extends Pick<Subject, "run" | "visit" | "typed"> {
  /** As typed. */
  readonly models: string;
  /** The latest first. */
  readonly attempts: readonly Attempt[];
}

const BLANK: Sheet = { typed: {}, models: "", attempts: [] };

/** The pane is open in the program `root`. `sheets` is by a box's key. */
export const useTry = create<{ root?: string; sheets: ReadonlyMap<string, Sheet> }>(() => ({
  sheets: new Map(),
}));

export function useIsTrying(): boolean {
  const root = useStudio((state) => state.root);
  return useTry((state) => state.root === root);
}

export function canTry(box: Box | undefined): box is Box {
  return box?.item.role === "step" && (box.item.kind === "task" || box.item.kind === "step");
}

export function setTrying(isOpen: boolean): void {
  useTry.setState({ root: isOpen ? studio().root : undefined });
  if (!isOpen) requestAnimationFrame(() => document.querySelector<HTMLElement>(".try-toggle")?.focus());
}

export function sheetOf(key: string, { sheets } = useTry.getState()): Sheet {
  return sheets.get(key) ?? BLANK;
}

export function change(key: string, changes: Partial<Sheet>): void {
  useTry.setState(({ sheets }) => ({ sheets: new Map(sheets).set(key, { ...sheetOf(key), ...changes }) }));
}

export function modelsOf({ models }: Sheet): string[] {
  return [...new Set(models.split(/[\s,]+/).filter(Boolean))];
}

export function isRunning({ result, refusal }: Attempt): boolean {
  return !result && refusal === undefined;
}

/** The step as the texts have it at this moment. */
export function subjectOf(key: string, model: string | undefined): Subject {
  for (const file of studio().files.keys()) refreshOutline(file);
  const { scene, root } = studio();
  const box = scene?.boxes.get(key);
  if (!box || root === undefined) throw new Error("The step is gone.");
  const { run, visit, typed } = sheetOf(key);
  const step = { file: box.file, id: box.id, from: box.item.from, to: box.item.to };
  return { ...texts(root), step, run, visit, typed, model };
}

export function start(key: string): void {
  const sheet = sheetOf(key);
  if (sheet.attempts.some(isRunning)) return;
  commitField();
  const models = modelsOf(sheet);
  const begun = (models.length > 0 ? models : [undefined]).map((model) => ({
    id: crypto.randomUUID(),
    model,
  }));
  change(key, { attempts: [...begun, ...sheet.attempts] });
  for (const { id, model } of begun) {
    const end = (ending: Partial<Attempt>): void =>
      change(key, {
        attempts: sheetOf(key).attempts.map((each) => (each.id === id ? { ...each, ...ending } : each)),
      });
    const ask = async (): Promise<Result> => await send("POST", "try/run", { ...subjectOf(key, model), id });
    ask().then(
      (result) => end({ result }),
      ({ message }: Error) => end({ refusal: message }),
    );
  }
}

export async function stop({ id }: Attempt): Promise<void> {
  await send("POST", "try/stop", { id });
}

export function dismiss(key: string, attempt: Attempt): void {
  change(key, { attempts: sheetOf(key).attempts.filter((each) => each !== attempt) });
}

/** One step of undo, and unsaved like any edit. */
export async function keep(key: string, { id, model }: Attempt, as: "test" | "example"): Promise<void> {
  const subject = subjectOf(key, model);
  const box = studio().scene!.boxes.get(key)!;
  const node = entryOf(box.item.body.node, "examples")?.node;
  const examples = node?.kind === "scalar" && node.value !== null ? node.text : undefined;
  const keeping = await send<Keeping>("POST", "try/keep", { ...subject, id, as, examples });

  if (keeping.kind === "text") await replaceText(keeping);
  else {
    const [path, { length }] = [[...box.item.body.path, "examples"], itemsOf(node)];
    const isDone =
      length > 0
        ? edit(box, { kind: "insert", path: [...path, length], value: keeping.row })
        : edit(box, { kind: "set", path, value: [keeping.row] });
    if (!isDone) return;
  }
  const masked =
    keeping.masked.length > 0 ? ` Secrets in it are masked as ${keeping.masked.join(", ")}.` : "";
  notify(`Added the ${as} to ${keeping.kind === "text" ? keeping.file : box.file}.${masked}`);
}

async function replaceText({ file, was, text }: Extract<Keeping, { kind: "text" }>): Promise<void> {
  await load(file, UNWRITTEN);
  const open = studio().files.get(file)!;
  if (textOf(open) !== was) throw new Error(`${file} has changed meanwhile, so nothing was done. Try again.`);
  const changes = changesBetween(textOf(open), text);
  open.editor.dispatch({ changes, selection: { anchor: changes[0]?.from ?? 0 }, scrollIntoView: true });
  refreshOutline(file);
  if (!open.isPrompt) update({ shown: file, pane: "yaml" });
}
