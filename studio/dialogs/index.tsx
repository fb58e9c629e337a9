import type { ReactNode } from "react";
import { useStudio } from "../state/store.js";
import { AddStep } from "./add-step.js";
import { Conflict } from "./conflict.js";
import { NewFile } from "./new-file.js";
import { Shortcuts } from "./shortcuts.js";

export function Dialogs(): ReactNode {
  const dialog = useStudio((state) => state.dialog);
  switch (dialog?.kind) {
    case "add":
      return <AddStep target={dialog.slot} />;
    case "conflict":
      return <Conflict file={dialog.file} />;
    case "new-file":
      return <NewFile />;
    case "help":
      return <Shortcuts />;
    case undefined:
      return null;
  }
}
