import { saveAll } from "../state/disk.js";
import { commitField } from "../state/drafts.js";
import { undoOrRedo } from "../state/history.js";
import { studio, unsavedFiles, update } from "../state/store.js";

/** The parts of the page, and what takes the focus in each. */
const PARTS = [".sidebar", ".canvas", ".try", ".findings", ".inspector", ".text-pane"];
const FOCUSABLE = ["[role=tree], .cm-content, textarea", "button"];

/** The keys that work anywhere. */
export function onPageKey(event: KeyboardEvent): void {
  if (event.defaultPrevented || document.querySelector("dialog")) return;
  const key = event.key.toLowerCase();
  const isCommand = event.ctrlKey || event.metaKey;
  const isTyping = document.activeElement?.matches("input, textarea, select, .cm-content") === true;
  // A field that is being typed in has an undo of its own.
  const isDrafting =
    document.activeElement?.matches("input:not([type=checkbox]), [data-draft=true]") === true;
  const isEditor = studio().view === "editor";
  if (isCommand && key === "s") {
    commitField();
    void saveAll();
  } else if (isCommand && (key === "z" || key === "y") && isEditor && !isDrafting)
    undoOrRedo(key === "z" && !event.shiftKey ? "undo" : "redo");
  else if (key === "?" && !isTyping) update({ dialog: { kind: "help" } });
  else if (key === "escape" && isEditor) document.querySelector<HTMLElement>("[role=tree], .try")?.focus();
  else if (key === "f6") focusNextPart(event.shiftKey ? -1 : 1);
  else return;
  event.preventDefault();
}

export function warnIfUnsaved(event: BeforeUnloadEvent): void {
  commitField();
  if (unsavedFiles(studio()).length > 0) event.preventDefault();
}

function focusNextPart(direction: -1 | 1): void {
  const parts = PARTS.flatMap((selector) => document.querySelector(selector) ?? []);
  const entries = parts.map((part) =>
    FOCUSABLE.map((selector) => part.querySelector<HTMLElement>(selector)).find(Boolean),
  );
  const at = parts.findIndex((part) => part.contains(document.activeElement));
  const others = [...entries.slice(at + 1), ...entries.slice(0, Math.max(0, at))].filter(Boolean);
  others.at(direction > 0 ? 0 : -1)?.focus();
}
