import type { ChangeDesc } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import { create } from "zustand";
import type {
  Problem,
  Project,
  Report,
  SavedFile,
  Variable,
  Vocabulary,
} from "../../toolchain/studio/protocol.js";
import { sceneOf, type Box, type Scene } from "../graph/scene.js";
import type { Outline } from "../outline/outline.js";
import type { Draft } from "./drafts.js";
import type { Target } from "./edits.js";
import type { History } from "./history.js";

export interface OpenFile {
  /** Holds the text, which is the one source of truth. */
  readonly editor: EditorView;
  /** A prompt file is plain text, and has no outline. */
  readonly isPrompt: boolean;
  /** The file as it was last read or saved. */
  readonly saved: SavedFile;
  readonly isDirty: boolean;
  /** What the disk holds now, if it changed under unsaved edits. `null` if the file is gone. */
  readonly onDisk?: SavedFile | null;
  /** Of the last text that was well-formed. */
  readonly outline?: Outline;
  /** The changes since that text. */
  readonly since?: ChangeDesc;
  readonly isBroken: boolean;
}

/** What the last report says about one item. */
export interface Marks {
  readonly problems: Problem[];
  readonly modules: string[];
  readonly sets: Variable[];
  readonly reads: Variable[];
}

export type Dialog =
  | { readonly kind: "help" | "new-file" }
  | { readonly kind: "conflict"; readonly file: string }
  | { readonly kind: "add"; readonly slot: Target };

export interface Studio {
  readonly view: "editor" | "runs";
  readonly project?: Project;
  readonly vocabulary?: Vocabulary;
  /** Why the server cannot be used. */
  readonly outage?: string;
  readonly files: ReadonlyMap<string, OpenFile>;
  readonly history: History;
  readonly drafts: ReadonlyMap<string, Draft>;
  /** The file that the graph starts from. */
  readonly root?: string;
  /** Why that file cannot be shown. */
  readonly failure?: string;
  /** The file in the text pane: the root, or a module that is open inside it. */
  readonly shown?: string;
  readonly pane: "yaml" | "typescript";
  /** A box's key. */
  readonly selected?: string;
  /** A variable's key. */
  readonly variable?: string;
  readonly open: ReadonlyMap<string, boolean>;
  readonly report?: Report;
  /** Whether the texts are those of the report, so that its places are right. */
  readonly isChecked?: boolean;
  /** By an item's key. */
  readonly marks: ReadonlyMap<string, Marks>;
  readonly scene?: Scene;
  /** A run's name, or `INBOX`. */
  readonly run?: string;
  /** The run that `run` is compared with. */
  readonly before?: string;
  /** Counts the user's actions on runs. Each one makes all pollers ask again at once. */
  readonly runActions: number;
  readonly dialog?: Dialog;
  readonly notice?: { readonly text: string; readonly isError: boolean };
}

export const useStudio = create<Studio>(() => ({
  view: "editor",
  files: new Map(),
  history: { undo: [], redo: [] },
  drafts: new Map(),
  pane: "yaml",
  open: new Map(),
  marks: new Map(),
  runActions: 0,
}));

export const studio = useStudio.getState;
export const update: (changes: Partial<Studio>) => void = useStudio.setState;

/** An update of anything that the scene is made from. */
export function updateScene(changes: Partial<Studio>): void {
  update({ ...changes, scene: sceneOf({ ...studio(), ...changes }) });
}

export function withFile(file: string, changes: Partial<OpenFile>): Pick<Studio, "files"> {
  const { files } = studio();
  return { files: new Map(files).set(file, { ...files.get(file)!, ...changes }) };
}

/** The files whose text here, or in a field of the form, is not what the disk holds. */
export function unsavedFiles({ files, drafts }: Studio): string[] {
  const edited = [...files].filter(([, { isDirty, onDisk }]) => isDirty || onDisk !== undefined);
  return [...edited.map(([file]) => file), ...[...drafts.values()].map(({ file }) => file)];
}

export function selectedBox({ scene, selected }: Studio): Box | undefined {
  return selected === undefined ? undefined : scene?.boxes.get(selected);
}

export function selectedVariable({ report, variable }: Studio): Variable | undefined {
  return report?.variables.find(({ key }) => key === variable);
}

export function closeDialog(): void {
  update({ dialog: undefined });
}

export function notify(text: string): void {
  update({ notice: { text, isError: false } });
}

export function showError(error: unknown): void {
  update({ notice: { text: error instanceof Error ? error.message : String(error), isError: true } });
}
