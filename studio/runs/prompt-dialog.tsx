import { useEffect, useState, type ReactNode } from "react";
import { entryOf } from "../../compiler/1-parse/yaml.js";
import type { RunDetail } from "../../toolchain/studio/runs/protocol.js";
import type { Box } from "../graph/scene.js";
import { FormDialog } from "../shell/form-dialog.js";
import { Note } from "../shell/note.js";
import { tryEdit } from "../state/edits.js";
import { setOpen } from "../state/selection.js";
import { isStep } from "./boxes.js";
import { startRun } from "./state.js";

interface PromptDialogProps {
  readonly detail: RunDetail;
  readonly step: string;
  /** The innermost one on show around the step. */
  readonly box: Box;
  readonly onClose: () => void;
}

/** Changes one step's instruction in its file, and replays the run. */
export function PromptDialog({
  detail: { run, file = "" },
  step,
  box,
  onClose,
}: PromptDialogProps): ReactNode {
  const isFound = isStep(box, step);
  // The step may be in a module, or a folded block. Each that opens brings a box further in.
  useEffect(() => {
    if (!isFound && box.isOpen !== undefined) setOpen(box, true);
  }, [isFound, box.key, box.modules.length]); // oxlint-disable-line react-hooks/exhaustive-deps -- Opening makes a new box of the same key.
  const node = isFound ? entryOf(box.item.body.node, "instruction")?.node : undefined;
  const written = node?.kind === "scalar" ? node.text : undefined;
  const [typed, setTyped] = useState<string>();

  const replay = async (): Promise<void> => {
    if (typed !== undefined && written !== undefined) {
      const value = typed + (written.endsWith("\n") ? "\n" : "");
      const refusal =
        value === written
          ? undefined
          : tryEdit(box.file, { kind: "set", path: [...box.item.body.path, "instruction"], value });
      if (refusal) throw refusal;
    }
    await startRun({ file, replay: run });
  };
  return (
    <FormDialog
      title={`Edit the prompt of step ${step}`}
      action="Save and replay"
      isWide
      isReady={written !== undefined}
      onSubmit={replay}
      onClose={onClose}
    >
      {written === undefined ? (
        <Note
          tone="note"
          text="This step’s instruction has not been found in the program. Edit it in its file, and choose Replay."
        />
      ) : (
        <label className="entry" data-file={box.file}>
          <span>
            <code>instruction</code> <small>in {box.file}</small>
          </span>
          <textarea
            className="prompt"
            autoFocus
            data-draft={typed !== undefined}
            value={typed ?? written.replace(/\n$/, "")}
            onChange={({ target }) => setTyped(target.value)}
          />
        </label>
      )}
      <p className="hint">
        A new run starts. It reuses every call whose request is unchanged, so only this step and those that
        depend on it are paid for.
      </p>
    </FormDialog>
  );
}
