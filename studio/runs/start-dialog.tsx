import { useState, type ReactNode } from "react";
import type { Input, RunDetail } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { Entry, Options } from "../shell/controls.js";
import { FormDialog } from "../shell/form-dialog.js";
import { Note } from "../shell/messages.js";
import { Modal } from "../shell/modal.js";
import { useStudio } from "../state/store.js";
import { FileField } from "./file-field.js";
import { NEVER, usePolled } from "./polling.js";
import { saveForRun, startRun } from "./state.js";

const LIMITS = {
  "budget-usd": "Max dollars",
  "budget-tokens": "Max tokens",
  "budget-calls": "Max calls",
  "budget-time": "Max time",
};

export function StartDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [project, root] = [useStudio((state) => state.project), useStudio((state) => state.root)];
  const files = (project?.programs ?? [])
    .filter(({ language }) => language === "workflow")
    .map(({ file }) => file);
  const [picked, pick] = useState<string>();
  const file = picked ?? files.find((each) => each === root) ?? files[0] ?? "";
  const { value: inputs, error } = usePolled<Input[]>(file, NEVER, (last) =>
    last ? Promise.resolve(null) : saveForRun().then(() => get("runs/inputs", { file })),
  );
  const start = (form: Record<string, string>): Promise<void> =>
    startRun({ file, inputs: withPrefix(form, "input:"), flags: withPrefix(form, "flag:") });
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
      <Entry label="Workflow">
        <select value={file} onChange={({ target }) => pick(target.value)}>
          <Options values={files} />
        </select>
      </Entry>
      <Note tone="error" text={error} />
      {inputs?.map((input) => (
        <InputField key={`${file} ${input.name}`} input={input} />
      ))}
      <details>
        <summary>Model and budget</summary>
        <Entry label="Model" hint="for every step">
          <input name="flag:model" placeholder="The workflow’s own" />
        </Entry>
        <Entry label="Scripted replies" hint="a file to use instead of the model">
          <input name="flag:replies" />
        </Entry>
        <Limits />
      </details>
    </FormDialog>
  );
}

interface BudgetProps {
  readonly detail: RunDetail;
  readonly file: string;
  readonly onClose: () => void;
}

export function BudgetDialog({ detail, file, onClose }: BudgetProps): ReactNode {
  const { run, revision, message } = detail;
  return (
    <FormDialog
      title="Resume with a larger budget"
      action="Resume"
      onSubmit={(form) => startRun({ file, resume: { run, revision }, flags: withPrefix(form, "flag:") })}
      onClose={onClose}
    >
      <Note tone="warning" text={message} />
      <Limits />
      <p className="hint">A limit counts the whole run, with what it has spent already.</p>
    </FormDialog>
  );
}

function InputField({ input }: { input: Input }): ReactNode {
  const { name, type, isRequired, default: fallback, choices } = input;
  const common = { name: `input:${name}`, required: isRequired };
  return (
    <Entry label={<code>{name}</code>} hint={isRequired ? `${type}, required` : type}>
      {/^file(\[\]| \| null)?$/.test(type) ? (
        <FileField input={input} />
      ) : choices ? (
        <select {...common}>
          <option value="">{fallback === undefined ? "" : `${fallback} (default)`}</option>
          <Options values={choices} />
        </select>
      ) : (
        <textarea {...common} rows={1} placeholder={fallback} />
      )}
    </Entry>
  );
}

function Limits(): ReactNode {
  return (
    <div className="limits">
      {Object.entries(LIMITS).map(([flag, label]) => (
        <Entry key={flag} label={label}>
          <input name={`flag:${flag}`} placeholder={flag === "budget-time" ? "such as 5m" : ""} />
        </Entry>
      ))}
    </div>
  );
}

function withPrefix(form: Record<string, string>, prefix: string): Record<string, string> {
  const fields = Object.entries(form).filter(([name]) => name.startsWith(prefix));
  return Object.fromEntries(fields.map(([name, value]) => [name.slice(prefix.length), value]));
}
