import { useState, type ReactNode } from "react";
import type { Input, RunDetail } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { FormDialog } from "../shell/form-dialog.js";
import { Modal } from "../shell/modal.js";
import { Note } from "../shell/note.js";
import { useStudio } from "../state/store.js";
import { NEVER, usePolled } from "./polling.js";
import { saveForRun, startRun } from "./state.js";

const LIMITS = {
  "budget-usd": "Most dollars",
  "budget-tokens": "Most tokens",
  "budget-calls": "Most calls",
  "budget-time": "Most time",
};

export function StartDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [project, root] = [useStudio((state) => state.project), useStudio((state) => state.root)];
  const files = (project?.programs ?? [])
    .filter(({ language }) => language === "workflow")
    .map(({ file }) => file);
  const [picked, pick] = useState<string>();
  const file = picked ?? files.find((each) => each === root) ?? files[0] ?? "";
  const { value: inputs, error } = usePolled<Input[]>(
    file,
    (last) => (last ? Promise.resolve(null) : saveForRun().then(() => get("runs/inputs", { file }))),
    () => NEVER,
  );
  const start = (form: FormData): Promise<void> =>
    startRun({ file, inputs: filledIn(form, "input:"), flags: filledIn(form, "flag:") });
  if (files.length === 0)
    return (
      <Modal title="New run" onClose={onClose}>
        <p>
          This folder has no workflow. Make one in the editor. A chatbot is started by <code>spexc run</code>.
        </p>
      </Modal>
    );
  return (
    <FormDialog
      title="New run"
      action="Start"
      isReady={inputs !== undefined}
      onSubmit={start}
      onClose={onClose}
    >
      <label className="entry">
        <span>Workflow</span>
        <select value={file} onChange={({ target }) => pick(target.value)}>
          {files.map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
      </label>
      <Note tone="error" text={error} />
      {inputs?.map((input) => (
        <InputField key={`${file} ${input.name}`} input={input} />
      ))}
      <details>
        <summary>Model and budget</summary>
        <label className="entry">
          <span>
            Model <small>for every step</small>
          </span>
          <input name="flag:model" placeholder="The workflow’s own" />
        </label>
        <label className="entry">
          <span>
            Scripted replies <small>a file that stands in for the model</small>
          </span>
          <input name="flag:replies" />
        </label>
        <Limits />
      </details>
    </FormDialog>
  );
}

export function BudgetDialog({
  detail: { run, file = "", message },
  onClose,
}: {
  detail: RunDetail;
  onClose: () => void;
}): ReactNode {
  return (
    <FormDialog
      title="Resume with a larger budget"
      action="Resume"
      onSubmit={(form) => startRun({ file, resume: run, flags: filledIn(form, "flag:") })}
      onClose={onClose}
    >
      <Note tone="warning" text={message} />
      <Limits />
      <p className="hint">A limit counts the whole run, with what it has spent already.</p>
    </FormDialog>
  );
}

function InputField({
  input: { name, type, isRequired, default: fallback, choices },
}: {
  input: Input;
}): ReactNode {
  const common = { name: `input:${name}`, required: isRequired };
  return (
    <label className="entry">
      <span>
        <code>{name}</code>{" "}
        <small>
          {type}
          {isRequired ? ", required" : ""}
        </small>
      </span>
      {choices ? (
        <select {...common}>
          <option value="">{fallback === undefined ? "" : `${fallback} (default)`}</option>
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      ) : (
        <textarea {...common} rows={1} placeholder={fallback} />
      )}
    </label>
  );
}

function Limits(): ReactNode {
  return (
    <div className="limits">
      {Object.entries(LIMITS).map(([flag, label]) => (
        <label key={flag} className="entry">
          <span>{label}</span>
          <input name={`flag:${flag}`} placeholder={flag === "budget-time" ? "such as 5m" : ""} />
        </label>
      ))}
    </div>
  );
}

/** The fields whose names start alike. An empty one leaves its default. */
function filledIn(form: FormData, prefix: string): Record<string, string> {
  return Object.fromEntries(
    [...form].flatMap(([name, value]) =>
      name.startsWith(prefix) && typeof value === "string" && value !== ""
        ? [[name.slice(prefix.length), value]]
        : [],
    ),
  );
}
