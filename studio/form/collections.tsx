/** Lists, and maps whose keys are the author's. Each ends in a blank row, which adds one more. */

import { X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { entriesIn, itemsOf } from "../../compiler/1-parse/yaml.js";
import { lookUp } from "../../runtime/core/index.js";
import type { Schema } from "../../toolchain/studio/protocol.js";
import type { Edit } from "../../toolchain/yaml-edit/index.js";
import { AddChip, IconButton } from "../shell/controls.js";
import { edit } from "../state/edits.js";
import { mainKeyOf, shapeFor, shapesOf, TYPE, type Shape } from "./fields.js";
import { Reshapers } from "./reshapers.js";
import { addition, childOf, renaming, type Subject } from "./subject.js";
import { TextBox, type Labelled } from "./text-box.js";
import { valueOfTyped, ValueView } from "./value.js";

type RowsProps = Labelled & Readonly<{ subject: Subject; of: Schema }>;

/** What one entry is called, by the key of its map. */
const NOUNS = {
  let: "variable",
  inputs: "input",
  parameters: "parameter",
  arguments: "argument",
  types: "type",
  mcp_servers: "server",
  bind: "tool",
  set: "arg",
  args: "arg",
};

export function nounFor({ path }: Subject): string {
  return lookUp(NOUNS, String(path.findLast((part) => typeof part === "string"))) ?? "key";
}

export function ListRows({ subject, of, label, id, takesFocus }: RowsProps): ReactNode {
  const [items, shapes] = [itemsOf(subject.node), shapesOf(of)];
  const [added, setAdded] = useState<number>();
  const insertion = (value: unknown): Edit => ({
    kind: "insert",
    path: [...subject.path, items.length],
    value,
  });
  const scalar = shapes.find(({ kind }) => kind === "text" || kind === "value");
  return (
    <>
      {items.map((_, index) => (
        <Row
          key={index}
          subject={childOf(subject, index)}
          shapes={shapes}
          label={`${label} ${index + 1}`}
          takesFocus={index === added}
        />
      ))}
      <div className="line">
        {scalar && (
          <TextBox
            id={id}
            subject={childOf(subject, items.length)}
            label={`Add to ${label}`}
            placeholder="Add one"
            value=""
            syntax="names"
            takesFocus={takesFocus}
            editFor={(text) => insertion(valueOfTyped(text, scalar))}
          />
        )}
        {shapes.flatMap(startOf).map(([name, value]) => (
          <AddChip
            key={name}
            label={`Add ${name} to ${label}`}
            onClick={() => edit(subject.box, insertion(value)) && setAdded(items.length)}
          >
            {name}
          </AddChip>
        ))}
      </div>
    </>
  );
}

/** A name for an item that is not typed as text, and what it starts as. */
function startOf(shape: Shape): [name: string, value: unknown][] {
  if (shape.kind === "group") return [[mainKeyOf(shape.fields), { [mainKeyOf(shape.fields)]: null }]];
  return shape.kind === "map" ? [[shape.of === TYPE ? "name and type" : "map", {}]] : [];
}

export function MapRows({ subject, of, id, takesFocus }: RowsProps): ReactNode {
  const [noun, shapes] = [nounFor(subject), shapesOf(of)];
  const [added, setAdded] = useState<string>();
  return (
    <>
      {entriesIn(subject.node).map(({ key: { text: name } }, index) => {
        const entry = childOf(subject, name);
        return (
          <Row key={index} subject={entry} shapes={shapes} label={name} takesFocus={name === added}>
            <TextBox
              subject={entry}
              label={`Name of ${noun} ${index + 1}`}
              value={name}
              editFor={(text) => renaming(entry.path, text)}
            />
          </Row>
        );
      })}
      <TextBox
        id={id}
        subject={subject}
        label={`new ${noun}`}
        placeholder={`Name of a new ${noun}`}
        value=""
        takesFocus={takesFocus}
        editFor={(text) => addition(subject, text, null)}
        onWritten={(text) => setAdded(text.trim())}
      />
    </>
  );
}

type RowProps = Labelled & Readonly<{ subject: Subject; shapes: readonly Shape[]; children?: ReactNode }>;

/** An item, or with a name as its child, an entry. */
function Row({ subject, shapes, children, ...labelled }: RowProps): ReactNode {
  const { box, path, node } = subject;
  return (
    <div className="line" data-named={children !== undefined}>
      {children}
      <ValueView {...labelled} subject={subject} shape={shapeFor(shapes, node)} />
      <Reshapers subject={subject} shapes={shapes} label={labelled.label} />
      <IconButton
        icon={X}
        label={`Remove ${labelled.label}`}
        onClick={() => edit(box, { kind: "remove", path })}
      />
    </div>
  );
}
