/** What is typed in a field of the form and is not in the file's text yet. It outlives the field. */

import type { Path } from "../../toolchain/yaml-edit/index.js";
import { studio, update } from "./store.js";

export interface Draft {
  readonly file: string;
  /** The key of the item whose form has the field. */
  readonly item: string;
  /** From that item. */
  readonly path: Path;
  readonly label: string;
  readonly isYaml: boolean;
  readonly text: string;
  /** Why it is not in the text, once its field has been left. */
  readonly refusal?: string;
}

export function setDraft(key: string, draft: Draft | undefined): void {
  const drafts = new Map(studio().drafts);
  if (draft) drafts.set(key, draft);
  else drafts.delete(key);
  update({ drafts });
}

/** A field writes to the text when it loses the focus. */
export function commitField(): void {
  const field = document.querySelector<HTMLElement>(".form :focus");
  field?.blur();
  field?.focus();
}
