import { Braces, X } from "lucide-react";
import { useId, useState, type ReactNode } from "react";
import type { YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Problem } from "../../toolchain/studio/protocol.js";
import type { Edit, Path } from "../../toolchain/yaml-edit/index.js";
import { sourceOf } from "../edit/source.js";
import type { Box } from "../graph/scene.js";
import { IconButton } from "../shell/controls.js";
import { ProblemText, Prose } from "../shell/messages.js";
import { pathFrom } from "../state/choices.js";
import { edit, tryEdit } from "../state/edits.js";
import { applyFix } from "../state/files.js";
import { studio, useStudio } from "../state/store.js";
import type { Field } from "./fields.js";
import { TextBox } from "./text-box.js";

/** A place in the YAML of a box. */
export interface Subject {
  readonly box: Box;
  readonly path: Path;
  readonly node: YamlNode | undefined;
}

interface FieldProps extends Subject {
  readonly field: Field;
  readonly takesFocus?: boolean;
  readonly onRemove?: () => void;
}

/** Enter inserts a line break in these fields, and commits the others. */
const PROSE = ["instruction", "system_prompt", "prompt", "content"];

const LITERAL = /^(-?(0|[1-9]\d*)(\.\d+)?|true|false|null)$/;

export function FieldView({ field, box, path, node, takesFocus, onRemove }: FieldProps): ReactNode {
  const id = useId();
  const { key, control, isRequired, choices } = field;
  const [wantsYaml, setWantsYaml] = useState(false);
  const isYaml = wantsYaml || control === "yaml" || (node !== undefined && node.kind !== "scalar");
  const problems = useStudio(({ marks }) => marks.get(box.item.key)?.problems);
  const errors = problems?.filter(({ severity }) => severity === "error") ?? [];
  const isInvalid = node && errors.some(({ from }) => node.span.start <= from && from < node.span.end);
  const plain = node?.kind === "scalar" && node.value !== null ? node.text : "";
  const written = node && isYaml ? sourceOf(node) : plain;
  // The line break that ends a block scalar is hidden in the form.
  const ending = !isYaml && written.endsWith("\n") ? "\n" : "";

  const isQuotedLiteral = typeof node?.value === "string" && LITERAL.test(node.value);
  const editFor = (text: string): Edit => {
    if (text === "" && !isRequired) return { kind: "remove", path };
    const isLiteral =
      control === "value" &&
      (text === "" ? path === box.item.body.path : LITERAL.test(text) && !isQuotedLiteral);
    if (isYaml || isLiteral) return { kind: "write", path, source: text.trimEnd() };
    return { kind: "set", path, value: text + ending };
  };
  const remove = (): void => {
    if (!node || edit(box.file, { kind: "remove", path })) onRemove?.();
  };
  return (
    <div className="field">
      <div className="field-head">
        <label htmlFor={id}>{key}</label>
        <small id={`${id}about`} title={field.description}>
          <Prose text={field.description} />
        </small>
        {field.takesYaml && control !== "yaml" && node?.kind !== "list" && node?.kind !== "map" && (
          <IconButton
            icon={Braces}
            label={`Write ${key} as YAML`}
            aria-pressed={wantsYaml}
            onClick={() => setWantsYaml(!wantsYaml)}
          />
        )}
        {!isRequired && <IconButton icon={X} label={`Remove ${key}`} onClick={remove} />}
      </div>
      {control === "choice" && (!node || choices.includes(node.value)) ? (
        <select
          id={id}
          autoFocus={takesFocus}
          value={node ? choices.indexOf(node.value) : ""}
          onChange={({ target }) =>
            edit(box.file, { kind: "set", path, value: choices[Number(target.value)] })
          }
        >
          {!node && <option value="">Not set</option>}
          {choices.map((choice, index) => (
            <option key={index} value={index}>
              {String(choice)}
            </option>
          ))}
        </select>
      ) : (
        <TextBox
          id={id}
          value={written.slice(0, written.length - ending.length)}
          isCode={isYaml}
          isMultiline={isYaml || PROSE.includes(key) || written.includes("\n")}
          suggestions={suggestionsFor(box, path)}
          autoFocus={takesFocus}
          aria-invalid={isInvalid}
          aria-describedby={`${id}about`}
          onCommit={(text) => tryEdit(box.file, editFor(text))?.message}
        />
      )}
    </div>
  );
}

function suggestionsFor({ item, file }: Box, path: Path): string[] | undefined {
  const { vocabulary, project, scene } = studio();
  const key = path.length === item.body.path.length + 1 ? path.at(-1) : undefined;
  if (item.kind === "tool" && key === "name") return Object.keys(vocabulary?.tools ?? {});
  if (key === "module")
    return project?.programs
      .filter((each) => each.file !== file && each.language === "workflow")
      .map((each) => pathFrom(file, each.file));
  if (item.role === "chat-step" && key === "call")
    return scene?.root.columns[0]?.boxes.map((agent) => agent.id);
  return undefined;
}

export function ProblemNote({ file, problem }: { file: string; problem: Problem }): ReactNode {
  const { severity, replacement } = problem;
  const isChecked = useStudio((state) => state.isChecked);
  return (
    <div className="problem-note" data-tone={severity}>
      <ProblemText problem={problem} />
      {replacement !== undefined && (
        <button className="button" disabled={!isChecked} onClick={() => applyFix(file, problem)}>
          Fix
        </button>
      )}
    </div>
  );
}
