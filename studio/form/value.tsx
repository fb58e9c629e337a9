/** The control for a value of each shape. */

import type { ReactNode } from "react";
import type { Edit } from "../../toolchain/yaml-edit/index.js";
import { sourceOf } from "../edit/source.js";
import { edit } from "../state/edits.js";
import { ListRows, MapRows } from "./collections.js";
import { Fields } from "./field.js";
import { isBlank, TYPE, type Shape } from "./fields.js";
import { PromptFile } from "./prompt-file.js";
import { Select } from "./select.js";
import type { Subject } from "./subject.js";
import { TextBox, type Labelled } from "./text-box.js";
import { TypeForm, TypeRows } from "./type-form.js";

interface ValueProps extends Labelled {
  readonly subject: Subject;
  /** Without one, the value is typed as YAML. */
  readonly shape: Shape | undefined;
  /** Its key goes when its text is cleared. */
  readonly isOptional?: boolean;
}

/** Enter inserts a line break in these fields and in prompts, and commits the others. */
const PROSE = ["content"];

const LITERAL = /^(-?(0|[1-9]\d*)(\.\d+)?|true|false|null)$/;

export function ValueView(props: ValueProps): ReactNode {
  const { subject, shape, label, takesFocus } = props;
  const nested = (children: ReactNode): ReactNode => (
    <div className="group" role="group" aria-label={label}>
      {children}
    </div>
  );
  switch (shape?.kind) {
    case "group":
      return nested(<Fields subject={subject} fields={shape.fields} takesFocus={takesFocus} />);
    case "list":
      return nested(<ListRows {...props} of={shape.of} />);
    case "map":
      return nested(shape.of === TYPE ? <TypeRows {...props} /> : <MapRows {...props} of={shape.of} />);
    case "type":
      return nested(<TypeForm {...props} />);
    case "choice":
      return <Choice {...props} choices={shape.choices} />;
    case "prompt":
      return subject.node?.kind === "map" ? <PromptFile {...props} /> : <Scalar {...props} />;
    case "text":
    case "value":
      return <Scalar {...props} />;
    case "steps":
    case undefined:
      return <Yaml {...props} />;
  }
}

function Choice({ subject, choices, ...rest }: ValueProps & { choices: readonly unknown[] }): ReactNode {
  const { box, path, node } = subject;
  const options = choices.map((choice) => [String(choice), String(choice)] as const);
  return (
    <Select
      {...rest}
      value={node?.kind === "scalar" && !isBlank(node) ? String(node.value) : ""}
      options={isBlank(node) ? [["", "Not set"], ...options] : options}
      onChoose={(chosen) =>
        edit(box, { kind: "set", path, value: choices.find((each) => String(each) === chosen) })
      }
    />
  );
}

function Scalar({ subject, shape, isOptional, ...rest }: ValueProps): ReactNode {
  const { box, path, node } = subject;
  const written = node?.kind === "scalar" && node.value !== null ? node.text : "";
  // The line break that ends a block scalar is hidden in the form.
  const ending = written.endsWith("\n") ? "\n" : "";
  const isQuotedLiteral = typeof node?.value === "string" && LITERAL.test(node.value);
  const editFor = (text: string): Edit => {
    if (text === "" && isOptional) return { kind: "remove", path };
    const isLiteral =
      shape?.kind === "value" &&
      (text === "" ? path === box.item.body.path : LITERAL.test(text) && !isQuotedLiteral);
    return isLiteral ? { kind: "write", path, source: text } : { kind: "set", path, value: text + ending };
  };
  return (
    <TextBox
      {...rest}
      subject={subject}
      value={written.slice(0, written.length - ending.length)}
      syntax={shape?.kind === "prompt" || PROSE.includes(rest.label) ? "prose" : "names"}
      editFor={editFor}
    />
  );
}

function Yaml({ subject, isOptional, ...rest }: ValueProps): ReactNode {
  const { path, node } = subject;
  return (
    <TextBox
      {...rest}
      subject={subject}
      value={node ? sourceOf(node) : ""}
      syntax="yaml"
      editFor={(text) =>
        text.trim() === "" && isOptional
          ? { kind: "remove", path }
          : { kind: "write", path, source: text.trimEnd() }
      }
    />
  );
}

/** What typed text means in a new place of this shape. */
export function valueOfTyped(text: string, shape: Shape): unknown {
  return shape.kind === "value" && LITERAL.test(text) && String(JSON.parse(text)) === text
    ? JSON.parse(text)
    : text;
}
