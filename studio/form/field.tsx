/** The language's keys: a field for each one that is written, and a button for each of the others. */

import { Braces, X } from "lucide-react";
import { useId, useState, type PropsWithChildren, type ReactNode } from "react";
import { entriesIn } from "../../compiler/1-parse/yaml.js";
import { AddChip, IconButton } from "../shell/controls.js";
import { Prose } from "../shell/messages.js";
import { edit } from "../state/edits.js";
import { useStudio } from "../state/store.js";
import { fieldOf, shapeFor, type Field } from "./fields.js";
import { Reshapers } from "./reshapers.js";
import { childOf, type Subject } from "./subject.js";
import { ValueView } from "./value.js";

/** More than this many keys to add are put behind a button. */
const MAX_CHIPS = 12;

type FieldsProps = PropsWithChildren<{ subject: Subject; fields: readonly Field[]; takesFocus?: boolean }>;

export function Fields({ subject, fields, takesFocus, children }: FieldsProps): ReactNode {
  const { box, path, node } = subject;
  const { item } = box;
  const [added, setAdded] = useState<readonly string[]>([]);
  const [showsAll, setShowsAll] = useState(false);
  const isInGraph = (key: string): boolean =>
    node === item.body.node &&
    ((item.role === "agent" && key === "type") ||
      item.lanes.some((lane) => [lane, ...lane.items].some((each) => each.path[path.length] === key)));
  // A key that holds only refused text is not in the file, and keeps its field all the same.
  const drafted = [...useStudio(({ drafts }) => drafts).values()]
    .filter(
      (draft) =>
        draft.item === item.key && path.slice(item.path.length).every((part, at) => part === draft.path[at]),
    )
    .flatMap(
      (draft) => fields.find(({ key }) => key === draft.path[path.length - item.path.length])?.key ?? [],
    );
  const keys = new Set([
    ...entriesIn(node).map(({ key }) => key.text),
    ...fields.filter(({ isRequired }) => isRequired).map(({ key }) => key),
    ...added,
    ...drafted,
  ]);
  const isOwn = ({ key, shapes }: Field): boolean =>
    !shapes.some(({ kind }) => kind === "steps") && !isInGraph(key);
  const shown = [...keys]
    .map((key) => fields.find((field) => field.key === key) ?? fieldOf(key, {}, false))
    .filter(isOwn);
  const others = fields.filter((field) => !keys.has(field.key) && !field.isIgnored && isOwn(field));
  const offered = showsAll || others.length <= MAX_CHIPS ? others : others.slice(0, MAX_CHIPS - 4);
  return (
    <>
      {shown.map((field, index) => (
        <FieldView
          key={field.key}
          field={field}
          subject={childOf(subject, field.key)}
          takesFocus={added.length > 0 ? added.at(-1) === field.key : takesFocus && index === 0}
          onRemove={() => setAdded(added.filter((key) => key !== field.key))}
        />
      ))}
      {children}
      {others.length > 0 && (
        <div className="chips">
          {offered.map(({ key, description }, index) => (
            <AddChip
              key={key}
              title={description}
              label={`Add ${key}`}
              autoFocus={takesFocus && shown.length === 0 && index === 0}
              onClick={() => setAdded([...added, key])}
            >
              {key}
            </AddChip>
          ))}
          {offered !== others && (
            <button className="chip add" onClick={() => setShowsAll(true)}>
              {others.length - offered.length} more…
            </button>
          )}
        </div>
      )}
    </>
  );
}

type FieldProps = Readonly<{ field: Field; subject: Subject; takesFocus?: boolean; onRemove?: () => void }>;

export function FieldView({ field, subject, takesFocus, onRemove }: FieldProps): ReactNode {
  const id = useId();
  const { key, description, isRequired, shapes } = field;
  const { box, path, node } = subject;
  // Refused YAML comes back in the box that it was typed in.
  const hasYamlDraft = useStudio(({ drafts }) =>
    [...drafts.values()].some((draft) => draft.item === box.item.key && draft.label === key && draft.isYaml),
  );
  const [wantsYaml, setWantsYaml] = useState(hasYamlDraft);
  const shape = shapeFor(shapes, node);
  const remove = (): void => {
    if (!node || edit(box, { kind: "remove", path })) onRemove?.();
  };
  return (
    <div className="field">
      <div className="field-head">
        <label htmlFor={id}>{key}</label>
        <small id={`${id}about`} title={description}>
          <Prose text={description} />
        </small>
        <Reshapers subject={subject} shapes={shapes} label={key} />
        {shape && shapes.some(({ kind }) => kind !== "text" && kind !== "value" && kind !== "choice") && (
          <IconButton
            icon={Braces}
            label={`Write ${key} as YAML`}
            aria-pressed={wantsYaml}
            onClick={() => setWantsYaml(!wantsYaml)}
          />
        )}
        {!isRequired && <IconButton icon={X} label={`Remove ${key}`} onClick={remove} />}
      </div>
      <ValueView
        id={id}
        label={key}
        describedBy={`${id}about`}
        subject={subject}
        shape={wantsYaml ? undefined : shape}
        isOptional={!isRequired}
        takesFocus={takesFocus}
      />
    </div>
  );
}
