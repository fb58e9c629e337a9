/** The parts of a form that make, name and remove lanes. */

import { X } from "lucide-react";
import { useId, type ReactNode } from "react";
import { entriesIn, entryOf } from "../../compiler/1-parse/yaml.js";
import type { Box } from "../graph/scene.js";
import { AddChip, IconButton } from "../shell/controls.js";
import { edit, unusedName } from "../state/edits.js";
import type { Field } from "./fields.js";
import { HANDLERS } from "./handlers.js";
import { Select } from "./select.js";
import { childOf, renaming, type Subject } from "./subject.js";
import { TextBox } from "./text-box.js";

export function LaneControls({ box, fields }: { box: Box; fields: readonly Field[] }): ReactNode {
  const { kind, body, lanes } = box.item;
  const subject = { box, ...body };
  if (kind === "switch") {
    const cases = childOf(subject, "cases");
    return (
      <NamedLanes subject={cases} noun="case" names={entriesIn(cases.node).map(({ key }) => key.text)} />
    );
  }
  if (kind === "flow agent")
    return <NamedLanes subject={subject} noun="subflow" names={lanes.slice(1).map(({ label }) => label)} />;
  return fields
    .filter(({ key, isRequired }) => Object.hasOwn(HANDLERS, key) && !isRequired)
    .filter(({ key }) => key !== "on_timeout" || entryOf(body.node, "timeout") || entryOf(body.node, key))
    .map(({ key }) => <Handler key={key} name={key} subject={childOf(subject, key)} />);
}

type NamedLanesProps = Readonly<{ subject: Subject; noun: string; names: readonly string[] }>;

function NamedLanes({ subject, noun, names }: NamedLanesProps): ReactNode {
  const { box, path } = subject;
  const add = (): boolean =>
    edit(box, { kind: "set", path: [...path, unusedName(`new_${noun}`, names)], value: [] });
  return (
    <div className="field">
      <div className="field-head">
        <label>{noun}s</label>
      </div>
      <div className="group" role="group" aria-label={`${noun}s`}>
        {names.map((name, index) => (
          <div key={index} className="line">
            <TextBox
              subject={subject}
              label={`Name of ${noun} ${index + 1}`}
              value={name}
              editFor={(text) => renaming([...path, name], text)}
            />
            <IconButton
              icon={X}
              label={`Remove the ${noun} ${name}, with its steps`}
              onClick={() => edit(box, { kind: "remove", path: [...path, name] })}
            />
          </div>
        ))}
        <div className="chips">
          <AddChip label={`Add a ${noun}`} onClick={add}>
            {noun}
          </AddChip>
        </div>
      </div>
    </div>
  );
}

function Handler({ name, subject: { box, path, node } }: { name: string; subject: Subject }): ReactNode {
  const id = useId();
  const choose = (choice: string): void =>
    void edit(
      box,
      choice === "none"
        ? { kind: "remove", path }
        : { kind: "set", path, value: choice === "steps" ? [] : choice },
    );
  return (
    <div className="field inline">
      <label htmlFor={id}>{name}</label>
      <Select
        id={id}
        label={name}
        value={node?.kind === "list" ? "steps" : node?.value === "continue" ? "continue" : "none"}
        options={HANDLERS[name]!}
        onChoose={choose}
      />
    </div>
  );
}

export function AgentName({ box }: { box: Box }): ReactNode {
  const id = useId();
  const { id: name, path, body } = box.item;
  return (
    <div className="field">
      <div className="field-head">
        <label htmlFor={id}>agent</label>
        <small>Its name, by which others call it.</small>
      </div>
      <TextBox
        id={id}
        label="agent"
        subject={{ box, ...body }}
        value={name}
        editFor={(text) => renaming(path, text)}
      />
    </div>
  );
}
