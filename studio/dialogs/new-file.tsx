import { type ReactNode } from "react";
import { written } from "../../toolchain/yaml-edit/style.js";
import { Entry } from "../shell/controls.js";
import { FormDialog } from "../shell/form-dialog.js";
import { createFile } from "../state/disk.js";
import { openProgram } from "../state/selection.js";
import { closeDialog } from "../state/store.js";

const STARTERS = {
  workflow: (name: string) =>
    `name: ${written(name)}\ngoal: Say what this is for\n\nconfig:\n  enabled_tools: []\n\nworkflow:\n  - task:\n      instruction: Say what to do\n`,
  chatbot: () => "main:\n  type: flow agent\n  steps:\n    - bot: Hello!\n",
};

async function create({ name = "", language }: Record<string, string>): Promise<void> {
  const [, stem = "", extension = ".yaml"] = /^\s*(?:\.\/)?(.*?)(\.ya?ml)?\s*$/i.exec(name) ?? [];
  const base = stem.split("/").at(-1)!;
  // A name that starts with a dot is hidden, and would not be listed.
  if (!stem.split("/").every((part) => /^[^\s.]/.test(part)))
    throw new Error(
      "Give a name such as review.yaml or flows/review.yaml. No part of it may start with a dot.",
    );
  const starter = language === "chatbot" ? STARTERS.chatbot : STARTERS.workflow;
  await createFile(stem + extension, starter(base));
  await openProgram(stem + extension);
}

export function NewFile(): ReactNode {
  return (
    <FormDialog title="New program" action="Create" onSubmit={create} onClose={closeDialog}>
      <Entry label="File name">
        <input name="name" placeholder="review.yaml" required />
      </Entry>
      <Entry label="Language">
        <select name="language">
          <option value="workflow">A workflow (AgentSPEX)</option>
          <option value="chatbot">A chatbot (ADL)</option>
        </select>
      </Entry>
    </FormDialog>
  );
}
