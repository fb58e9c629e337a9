import { useEffect, useState, type ReactNode } from "react";
import { entryOf } from "../../compiler/1-parse/yaml.js";
import type { RunDetail } from "../../toolchain/studio/runs/protocol.js";
import type { Box } from "../graph/scene.js";
import { Entry } from "../shell/controls.js";
import { FormDialog } from "../shell/form-dialog.js";
import { Note } from "../shell/messages.js";
import { tryEdit } from "../state/edits.js";
import { setOpen } from "../state/selection.js";
import { isStep } from "./boxes.js";
import { startRun } from "./state.js";

interface PromptDialogProps {
  readonly detail: RunDetail;
  readonly step: string;
  /** The innermost visible one around the step. */
  readonly box: Box;
  readonly onClose: () => void;
}

/** Changes one step's instruction in its file, and replays the run. */
export function PromptDialog({ detail, step, box, onClose }: PromptDialogProps): ReactNode {
  const isFound = isStep(box, step);
  // The step may be in a module, or a folded block. Each that opens brings a box further in.
  useEffect(() => {
    if (!isFound && box.isOpen !== undefined) setOpen(box, true);
  }, [isFound, box.key, box.modules.length]); // oxlint-disable-line react-hooks/exhaustive-deps -- Opening makes a new box of the same key.
  const node = isFound ? entryOf(box.item.body.node, "instruction")?.node : undefined;
  const written = node?.kind === "scalar" ? node.text : undefined;
  const [typed, setTyped] = useState<string>();

  const replay = async (): Promise<void> => {
    const value = typed === undefined ? written : typed + (written?.endsWith("\n") ? "\n" : "");
    const path = [...box.item.body.path, "instruction"];
    const refusal = value === written ? undefined : tryEdit(box.file, { kind: "set", path, value });
    if (refusal) throw refusal;
    await startRun({ file: detail.file ?? "", replay: detail.run });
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
        <Entry label={<code>instruction</code>} hint={`in ${box.file}`}>
          <textarea
            className="prompt"
            autoFocus
            data-file={box.file}
            data-draft={typed !== undefined}
            value={typed ?? written.replace(/\n$/, "")}
            onChange={({ target }) => setTyped(target.value)}
          />
        </Entry>
      )}
      <p className="hint">
        A new run starts. It reuses every call whose request is unchanged, so only this step and those that
        depend on it are paid for.
      </p>
    </FormDialog>
  );
}
