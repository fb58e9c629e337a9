/** The parts of a form that make, name and remove lanes. */

import { Plus, X } from "lucide-react";
import { useId, type ReactNode } from "react";
import { entriesIn, entryOf } from "../../compiler/1-parse/yaml.js";
import type { Path } from "../../toolchain/yaml-edit/index.js";
import type { Box } from "../graph/scene.js";
import { IconButton } from "../shell/controls.js";
import { edit, tryEdit, unusedName } from "../state/edits.js";
import type { Field } from "./fields.js";
import { TextBox } from "./text-box.js";

export function LaneControls({ box, fields }: { box: Box; fields: readonly Field[] }): ReactNode {
  const { kind, body, lanes } = box.item;
  if (kind === "switch") {
    const cases = entriesIn(entryOf(body.node, "cases")?.node).map(({ key }) => key.text);
    return <NamedLanes file={box.file} noun="case" path={[...body.path, "cases"]} names={cases} />;
  }
  const subflows = lanes.slice(1).map(({ label }) => label);
  if (kind === "flow agent")
    return <NamedLanes file={box.file} noun="subflow" path={body.path} names={subflows} />;
  if (fields.some(({ key }) => key === "on_timeout"))
    return entryOf(body.node, "timeout") && <OnTimeout box={box} />;
  return fields.some(({ key }) => key === "on_error") && <OnError box={box} />;
}

type NamedLanesProps = Readonly<{ file: string; noun: string; path: Path; names: readonly string[] }>;

function NamedLanes({ file, noun, path, names }: NamedLanesProps): ReactNode {
  const add = (): boolean =>
    edit(file, { kind: "set", path: [...path, unusedName(`new_${noun}`, names)], value: [] });
  return (
    <fieldset className="group">
      <legend>{noun}s</legend>
      {names.map((name, index) => (
        <div key={index} className="named-lane">
          <TextBox
            aria-label={`Name of ${noun} ${index + 1}`}
            value={name}
            onCommit={(text) => tryEdit(file, { kind: "rename", path: [...path, name], name: text })?.message}
          />
          <IconButton
            icon={X}
            label={`Remove the ${noun} ${name}, with its steps`}
            onClick={() => edit(file, { kind: "remove", path: [...path, name] })}
          />
        </div>
      ))}
      <div className="chips">
        <button className="chip add" aria-label={`Add a ${noun}`} onClick={add}>
          <Plus />
          {noun}
        </button>
      </div>
    </fieldset>
  );
}

function OnError({ box: { file, item } }: { box: Box }): ReactNode {
  const id = useId();
  const [path, node] = [[...item.body.path, "on_error"], entryOf(item.body.node, "on_error")?.node];
  const choose = (choice: string): void =>
    void edit(
      file,
      choice === "stop"
        ? { kind: "remove", path }
        : { kind: "set", path, value: choice === "steps" ? [] : choice },
    );
  return (
    <div className="field inline">
      <label htmlFor={id}>on_error</label>
      <select
        id={id}
        value={node?.kind === "list" ? "steps" : node?.value === "continue" ? "continue" : "stop"}
        onChange={({ target }) => choose(target.value)}
      >
        <option value="stop">Stop the run</option>
        <option value="continue">Continue with an empty output</option>
        <option value="steps">Run other steps</option>
      </select>
    </div>
  );
}

function OnTimeout({ box: { file, item } }: { box: Box }): ReactNode {
  const id = useId();
  const path = [...item.body.path, "on_timeout"];
  return (
    <div className="field inline">
      <label htmlFor={id}>on_timeout</label>
      <select
        id={id}
        value={entryOf(item.body.node, "on_timeout") ? "steps" : "none"}
        onChange={({ target }) =>
          edit(file, target.value === "none" ? { kind: "remove", path } : { kind: "set", path, value: [] })
        }
      >
        <option value="none">Fail, or take the default</option>
        <option value="steps">Run other steps</option>
      </select>
    </div>
  );
}

export function AgentName({ box: { file, item } }: { box: Box }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <div className="field-head">
        <label htmlFor={id}>agent</label>
        <small>Its name, by which others call it.</small>
      </div>
      <TextBox
        id={id}
        value={item.id}
        onCommit={(name) => tryEdit(file, { kind: "rename", path: item.path, name })?.message}
      />
    </div>
  );
}
