/** Types as forms: a name, a kind, a description and ranges for each field. */

import { X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { entriesIn, entryOf, itemsOf, type YamlNode } from "../../compiler/1-parse/yaml.js";
import { NAMED_TYPES } from "../../compiler/3-ir/type-notation.js";
import { shift } from "../../toolchain/yaml-edit/document.js";
import { Refusal, type Edit } from "../../toolchain/yaml-edit/index.js";
import { sourceOf } from "../edit/source.js";
import { IconButton } from "../shell/controls.js";
import { edit } from "../state/edits.js";
import { studio } from "../state/store.js";
import { nounFor } from "./collections.js";
import { isBlank, shapeFor, shapesOf, TYPE } from "./fields.js";
import { Select } from "./select.js";
import { addition, childOf, renaming, type Subject } from "./subject.js";
import { TextBox, type Labelled } from "./text-box.js";
import {
  choiceOf,
  kindOf,
  measureOf,
  notationOf,
  OPEN,
  partsOf,
  type Range,
  type TypeParts,
} from "./type-parts.js";
import { ValueView } from "./value.js";

type TypeProps = Labelled & { readonly subject: Subject };

/** The kinds that are not a name, with their words and what a new one is. Their keys cannot be a type's name. */
const KINDS = {
  "(words)": { words: "choice", start: "first | second" },
  "(fields)": { words: "fields", start: undefined },
  "(other)": { words: "union or map", start: "string | null" },
};

/** A written type, as the form sees it. */
interface Reading {
  readonly kind: string;
  readonly isList: boolean;
  /** Absent for a type with fields, which `record` holds. */
  readonly parts?: TypeParts;
  readonly record: Subject;
}

function readingOf(subject: Subject): Reading {
  const isBracketed = subject.node?.kind === "list";
  const record = isBracketed ? childOf(subject, 0) : subject;
  const { node } = record;
  if (node?.kind !== "scalar" || isBlank(node)) return { kind: "(fields)", isList: isBracketed, record };
  const names = ownTypeNames(subject);
  const parts = partsOf(isBracketed ? `(${node.text})[]` : node.text, names);
  const kind = kindOf(parts.base, names);
  return {
    kind: kind === "name" ? parts.base : `(${kind})`,
    isList: parts.count !== undefined,
    parts,
    record,
  };
}

function ownTypeNames({ box }: Subject): string[] {
  const root = studio().files.get(box.file)?.outline?.root.body.node;
  return itemsOf(entryOf(root, "types")?.node).flatMap((each) => entriesIn(each).map(({ key }) => key.text));
}

/** A type of another kind, which keeps what still applies. */
function valueOfKind(kind: string, { isList, parts }: Partial<Reading> = {}): unknown {
  if (kind === "(fields)") return isList ? [{}] : {};
  const base = Object.entries(KINDS).find(([key]) => key === kind)?.[1].start ?? kind;
  const { description = "", count = isList ? OPEN : undefined } = parts ?? {};
  const range = parts && measureOf(parts.base) === measureOf(base) ? parts.range : OPEN;
  return notationOf({ base, range, count, description });
}

/** The whole of an `output` or of `returns`. */
export function TypeForm({ subject, label, id, takesFocus }: TypeProps): ReactNode {
  const reading = readingOf(subject);
  const choose = (kind: string): void =>
    void edit(subject.box, { kind: "set", path: subject.path, value: valueOfKind(kind, reading) });
  return (
    <>
      <div className="line">
        <KindSelect
          id={id}
          subject={subject}
          label={`Type of ${label}`}
          kind={reading.kind}
          onChoose={choose}
        />
        <ListCheck subject={subject} label={label} reading={reading} />
      </div>
      <Details subject={subject} label={label} reading={reading} takesFocus={takesFocus} />
    </>
  );
}

/** A map from names to types. The last row is blank, and becomes a real one without losing the focus. */
export function TypeRows({ subject, takesFocus, isRecord }: TypeProps & { isRecord?: boolean }): ReactNode {
  const keys = entriesIn(subject.node).map(({ key }) => key.text);
  return [...keys, undefined].map((name, index) => (
    <TypeRow
      key={index}
      owner={subject}
      name={name}
      index={index}
      isField={isRecord}
      takesFocus={takesFocus && index === 0}
    />
  ));
}

type RowProps = Readonly<{
  owner: Subject;
  name?: string;
  index: number;
  isField?: boolean;
  takesFocus?: boolean;
}>;

function TypeRow({ owner, name: key, index, isField, takesFocus }: RowProps): ReactNode {
  const { box } = owner;
  const [picked, setPicked] = useState("string");
  const noun = isField ? "field" : nounFor(owner);
  const subject = key === undefined ? owner : childOf(owner, key);
  const { path } = subject;
  const mark = key?.endsWith("?") ? "?" : "";
  const name = key?.slice(0, key.length - mark.length) ?? "";
  const label = key === undefined ? `new ${noun}` : name;
  const reading =
    key === undefined || !shapeFor(shapesOf(TYPE), subject.node) ? undefined : readingOf(subject);
  const choose = (kind: string): void =>
    reading ? void edit(box, { kind: "set", path, value: valueOfKind(kind, reading) }) : setPicked(kind);
  return (
    <div className="type-row">
      <div className="line">
        <TextBox
          subject={owner}
          label={key === undefined ? `Name of ${label}` : `Name of ${noun} ${index + 1}`}
          placeholder={`Name of a new ${noun}`}
          value={name}
          takesFocus={takesFocus}
          editFor={(text) =>
            key === undefined ? addition(owner, text, valueOfKind(picked)) : renaming(path, text, mark)
          }
        />
        {(reading || key === undefined) && (
          <KindSelect
            subject={owner}
            label={`Type of ${label}`}
            kind={reading?.kind ?? picked}
            onChoose={choose}
          />
        )}
        {reading && <ListCheck subject={subject} label={label} reading={reading} />}
        {key !== undefined && isField && (
          <Check
            words="optional"
            label={`${name} is optional`}
            isOn={mark !== ""}
            onToggle={() => edit(box, renaming(path, name, mark ? "" : "?"))}
          />
        )}
        {key !== undefined && (
          <IconButton icon={X} label={`Remove ${name}`} onClick={() => edit(box, removal(owner, key))} />
        )}
      </div>
      {reading ? (
        <Details subject={subject} label={label} reading={reading} />
      ) : (
        key !== undefined && <ValueView subject={subject} label={`Type of ${label}`} shape={undefined} />
      )}
    </div>
  );
}

/** A map that loses its last key would be no type at all. */
function removal({ path, node }: Subject, key: string): Edit {
  return entriesIn(node).length > 1
    ? { kind: "remove", path: [...path, key] }
    : { kind: "set", path, value: {} };
}

type KindProps = TypeProps & Readonly<{ kind: string; onChoose: (kind: string) => void }>;

function KindSelect({ subject, kind, ...rest }: KindProps): ReactNode {
  const names = new Set([
    ...Object.keys(NAMED_TYPES),
    ...ownTypeNames(subject),
    ...(kind in KINDS ? [] : [kind]),
  ]);
  const options = [
    ...[...names].map((name) => [name, name] as const),
    ...Object.entries(KINDS).map(([key, { words }]) => [key, words] as const),
  ];
  return <Select {...rest} value={kind} options={options} />;
}

type ReadingProps = TypeProps & { readonly reading: Reading };

function ListCheck({
  subject: { box, path },
  label,
  reading: { isList, parts, record },
}: ReadingProps): ReactNode {
  const source = (node: YamlNode | undefined): string => (node && sourceOf(node)) || "{}";
  const toggled = (): Edit =>
    parts
      ? { kind: "set", path, value: notationOf({ ...parts, count: isList ? undefined : OPEN }) }
      : { kind: "write", path, source: isList ? source(record.node) : `- ${shift(source(record.node), 2)}` };
  return (
    <Check words="list" label={`${label} is a list`} isOn={isList} onToggle={() => edit(box, toggled())} />
  );
}

type CheckProps = Readonly<{ words: string; label: string; isOn: boolean; onToggle: () => void }>;

function Check({ words, label, isOn, onToggle }: CheckProps): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" aria-label={label} checked={isOn} onChange={onToggle} />
      {words}
    </label>
  );
}

function Details({ subject, label, reading: { kind, parts, record }, takesFocus }: ReadingProps): ReactNode {
  if (!parts)
    return (
      <div className="type-fields" role="group" aria-label={`Fields of ${label}`}>
        <TypeRows subject={record} label={label} takesFocus={takesFocus} isRecord />
      </div>
    );
  const box = (
    name: string,
    value: string,
    placeholder: string,
    revise: (text: string) => Partial<TypeParts>,
  ): ReactNode => (
    <TextBox
      subject={subject}
      label={`${name} of ${label}`}
      placeholder={placeholder}
      value={value}
      syntax={name === "Notation" ? "names" : undefined}
      editFor={(text) => ({
        kind: "set",
        path: subject.path,
        value: notationOf({ ...parts, ...revise(text.trim()) }),
      })}
    />
  );
  const ends = (key: "range" | "count", [low, high]: Range, measure: string): ReactNode => (
    <div className="line range">
      <small>{measure}</small>
      {box(`Least ${measure}`, low, "min", (text) => ({ [key]: [numberIn(text), high] }))}
      {box(`Most ${measure}`, high, "max", (text) => ({ [key]: [low, numberIn(text)] }))}
    </div>
  );
  const measure = measureOf(parts.base);
  return (
    <div className="line details">
      {kind === "(words)" &&
        box("Words", parts.base, "low, high", (text) => ({ base: filled(choiceOf(text)) }))}
      {kind === "(other)" && box("Notation", parts.base, "map<number>", (text) => ({ base: filled(text) }))}
      {box("Description", parts.description, "Description", (description) => ({ description }))}
      {measure && ends("range", parts.range, measure)}
      {parts.count && ends("count", parts.count, "items")}
    </div>
  );
}

function numberIn(text: string): string {
  if (/^(-?\d+(\.\d+)?)?$/.test(text)) return text;
  throw new Refusal("The end of a range is a number, such as 5 or 0.5.");
}

function filled(text: string): string {
  if (text === "") throw new Refusal("A type cannot be empty.");
  return text;
}
