import type { ReactNode } from "react";
import { Modal } from "../shell/modal.js";
import { closeDialog } from "../state/store.js";

const SHORTCUTS = [
  ["↑ ↓", "Select the step before or after"],
  ["← →", "Fold or unfold a block, or open a module in place"],
  ["Alt+↑ Alt+↓", "Move the step, into blocks and out of them"],
  ["A", "Add a step after it"],
  ["Ctrl+D", "Duplicate it"],
  ["Delete", "Delete it"],
  ["Enter", "Go to its form"],
  ["Esc", "Go back to the graph"],
  ["F6", "Go to the next part of the page"],
  ["Ctrl+Z Ctrl+Shift+Z", "Undo, redo"],
  ["Ctrl+Space", "List the names that fit at the cursor"],
  ["Ctrl+S", "Save every changed file"],
  ["Ctrl+F F8", "In the text: search, go to the next problem"],
  ["F Shift+F", "In a run’s timeline: go to the next or previous failure"],
] as const;

export function Shortcuts(): ReactNode {
  return (
    <Modal title="Keyboard" onClose={closeDialog}>
      <dl className="shortcuts">
        {SHORTCUTS.map(([keys, meaning]) => (
          <div key={keys}>
            <dt>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <p className="hint">On a Mac, ⌘ stands for Ctrl.</p>
    </Modal>
  );
}
