import { Braces, X } from "lucide-react";
import { useId, useState, type ReactNode } from "react";
import type { YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Problem } from "../../toolchain/studio/protocol.js";
import type { Edit, Path } from "../edit/index.js";
import { sourceOf } from "../edit/source.js";
import type { Box } from "../graph/scene.js";
import { IconButton } from "../shell/icon-button.js";
import { Prose } from "../shell/prose.js";
import { SeverityIcon } from "../shell/severity.js";
import { pathFrom } from "../state/choices.js";
import { edit, tryEdit } from "../state/edits.js";
import { applyFix } from "../state/files.js";
import { studio, useStudio } from "../state/store.js";
import type { Field } from "./fields.js";
import { TextBox } from "./text-box.js";

export interface Subject {
  readonly box: Box;
  readonly problems: readonly Problem[];
}

interface FieldProps {
  readonly field: Field;
  readonly subject: Subject;
  readonly path: Path;
  readonly node: YamlNode | undefined;
  readonly takesFocus?: boolean;
  readonly onRemove?: () => void;
}

/** Enter makes a new line in these, and in the others it is done. */
const PROSE = ["instruction", "system_prompt", "prompt", "content"];

const LITERAL = /^(-?(0|[1-9]\d*)(\.\d+)?|true|false|null)$/;

export function FieldView({
  field,
  subject: { box, problems },
  path,
  node,
  takesFocus,
  onRemove,
}: FieldProps): ReactNode {
  const id = useId();
  const { key, control, isRequired, choices } = field;
  const [wantsYaml, setWantsYaml] = useState(false);
  const isYaml = wantsYaml || control === "yaml" || (node !== undefined && node.kind !== "scalar");
  const isInvalid =
    node &&
    problems.some(
      ({ from, severity }) => severity === "error" && node.span.start <= from && from < node.span.end,
    );
  const written =
    !node || (node.value === null && !isYaml)
      ? ""
      : isYaml
        ? sourceOf(node)
        : node.kind === "scalar"
          ? node.text
          : "";
  // The line break that ends a block is not the author's to see.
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
  const { severity, message, help = "", replacement } = problem;
  const isChecked = useStudio((state) => state.isChecked);
  return (
    <div className="problem-note" data-tone={severity}>
      <SeverityIcon severity={severity} />
      <p>
        <Prose text={message} />{" "}
        <span className="soft">
          <Prose text={help} />
        </span>
      </p>
      {replacement !== undefined && (
        <button className="button" disabled={!isChecked} onClick={() => applyFix(file, problem)}>
          Fix
        </button>
      )}
    </div>
  );
}
