import { useState, type KeyboardEvent, type ReactNode } from "react";
import { STEP_VARIANTS } from "../outline/kinds.js";
import { KindIcon } from "../shell/controls.js";
import { Prose } from "../shell/messages.js";
import { Modal } from "../shell/modal.js";
import { kindChoices, moduleChoices, type Choice } from "../state/choices.js";
import type { Target } from "../state/edits.js";
import { closeDialog, useStudio } from "../state/store.js";

export function AddStep({ target }: { target: Target }): ReactNode {
  const project = useStudio((state) => state.project);
  const [[query, at], setSearch] = useState(["", 0]);
  const { lane, file } = target.column;
  const choices = [
    ...kindChoices(lane.role),
    ...kindChoices("step", STEP_VARIANTS),
    ...moduleChoices(project, file),
  ]
    .filter(
      ({ roles, label }) =>
        roles.includes(lane.role) && label.toLowerCase().includes(query.trim().toLowerCase()),
    )
    .toSorted((a, b) => Number(b.label.startsWith(query)) - Number(a.label.startsWith(query)));
  const choose = (choice: Choice): void => {
    closeDialog();
    choice.addAt(target);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: choices.length - 1 }[event.key];
    if (step !== undefined) setSearch([query, (at + step) % choices.length || 0]);
    else if (event.key === "Enter" && choices[at]) choose(choices[at]);
    else return;
    event.preventDefault();
  };
  return (
    <Modal title={lane.role === "agent" ? "Add an agent" : "Add a step"} onClose={closeDialog}>
      <input
        role="combobox"
        aria-label="Search"
        aria-expanded
        aria-controls="choices"
        aria-activedescendant={`choice-${at}`}
        placeholder="Search steps and modules"
        value={query}
        onChange={(event) => setSearch([event.target.value, 0])}
        onKeyDown={onKeyDown}
      />
      <ul className="choices" id="choices" role="listbox">
        {choices.map((choice, index) => (
          <li
            key={choice.label}
            id={`choice-${index}`}
            className="row"
            role="option"
            aria-selected={index === at}
            ref={(element) => void (index === at && element?.scrollIntoView({ block: "nearest" }))}
            onClick={() => choose(choice)}
          >
            <KindIcon kind={choice.kind} />
            <strong>{choice.label}</strong>
            <span>
              <Prose text={choice.about} />
            </span>
          </li>
        ))}
      </ul>
      {choices.length === 0 && <p className="hint">No step or module has that name.</p>}
    </Modal>
  );
}
