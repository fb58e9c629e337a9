import { useState, type ReactNode } from "react";
import type { InstructionEdit, StepDetail } from "../../toolchain/studio/runs/protocol.js";
import { Entry } from "../shell/controls.js";
import { FormDialog } from "../shell/form-dialog.js";
import { act, openRun, saveForRun } from "./state.js";

interface PromptDialogProps extends Pick<InstructionEdit, "run" | "file" | "step"> {
  readonly instruction: NonNullable<StepDetail["instruction"]>;
  readonly onClose: () => void;
}

/** Changes one step's instruction in its file, and replays the run. */
export function PromptDialog({ instruction, onClose, ...subject }: PromptDialogProps): ReactNode {
  const was = instruction.text;
  const [typed, setTyped] = useState(was.replace(/\n$/, ""));
  const replay = async (): Promise<void> => {
    await saveForRun();
    const edit: InstructionEdit = { ...subject, was, text: typed + (was.endsWith("\n") ? "\n" : "") };
    openRun(await act<string>("edit", edit));
  };
  return (
    <FormDialog
      title={`Edit the prompt of step ${subject.step}`}
      action="Save and replay"
      isWide
      onSubmit={replay}
      onClose={onClose}
    >
      <Entry label={<code>instruction</code>} hint={`in ${instruction.file}`}>
        <textarea
          className="prompt"
          autoFocus
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      </Entry>
      <p className="hint">
        A new run starts. It reuses every call whose request is unchanged, so only this step and those that
        depend on it are paid for.
      </p>
    </FormDialog>
  );
}
