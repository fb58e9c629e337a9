import { Plus } from "lucide-react";
import { useState, type PropsWithChildren, type ReactNode } from "react";
import { entriesIn, entryOf } from "../../compiler/1-parse/yaml.js";
import type { Problem } from "../../toolchain/studio/protocol.js";
import type { Box } from "../graph/scene.js";
import { Prose } from "../shell/messages.js";
import { useStudio } from "../state/store.js";
import { Bindings } from "./bindings.js";
import { FieldView, ProblemNote, type Subject } from "./field.js";
import { fieldOf, fieldsOf, schemaOf, type Field } from "./fields.js";
import { AgentName, LaneControls } from "./lanes.js";

/** More than this many keys to add are put behind a button. */
const MAX_CHIPS = 12;

export function Form({ box, problems }: { box: Box; problems: readonly Problem[] }): ReactNode {
  const [vocabulary, project] = [useStudio((state) => state.vocabulary), useStudio((state) => state.project)];
  const { item, modules } = box;
  const { node, path } = item.body;
  const schema = vocabulary && schemaOf(item, modules, vocabulary, project);
  // `wait: 3d` has a value in place of the keys that another `wait` has.
  const fields =
    item.kind === "wait" && node.kind === "scalar" && node.value !== null ? [] : fieldsOf(schema);
  // `return: x` and its like have one value in place of keys.
  const whole =
    schema && fields.length === 0 && item.kind !== "break" && item.kind !== "continue" && item.role === "step"
      ? fieldOf(item.kind, schema, true)
      : undefined;
  const hasKeys = fields.length > 0 && item.kind !== "user" && node.kind !== "list";
  return (
    <>
      {problems.map((problem, index) => (
        <ProblemNote key={index} file={box.file} problem={problem} />
      ))}
      {item.role === "agent" && <AgentName box={box} />}
      {whole &&
        (item.kind === "let" ? (
          <Bindings box={box} />
        ) : (
          <FieldView field={whole} box={box} path={path} node={node} />
        ))}
      {hasKeys && (
        <Fields fields={fields} box={box} path={path} node={node}>
          <LaneControls box={box} fields={fields} />
        </Fields>
      )}
      {!whole && !hasKeys && problems.length === 0 && (
        <p className="hint">
          {item.lanes.length > 0
            ? "Drag steps into this block, or press its + buttons."
            : "This has nothing to set."}
        </p>
      )}
    </>
  );
}

type FieldsProps = PropsWithChildren<Subject & { fields: readonly Field[] }>;

/** The keys that are written or required, in written order, and a button for each of the others. */
function Fields({ fields, box, path, node, children }: FieldsProps): ReactNode {
  const [added, setAdded] = useState<readonly string[]>([]);
  const [showsAll, setShowsAll] = useState(false);
  const { item } = box;
  const isInGraph = (key: string): boolean =>
    node === item.body.node &&
    ((item.role === "agent" && key === "type") ||
      item.lanes.some((lane) => [lane, ...lane.items].some((each) => each.path[path.length] === key)));
  const written = entriesIn(node).map(({ key }) => key.text);
  const keys = new Set([
    ...written,
    ...fields.filter(({ isRequired }) => isRequired).map(({ key }) => key),
    ...added,
  ]);
  const isOwn = ({ key, control }: Field): boolean => control !== "steps" && !isInGraph(key);
  const shown = [...keys]
    .map((key) => fields.find((field) => field.key === key) ?? fieldOf(key, {}, false))
    .filter(isOwn);
  const others = fields.filter((field) => !keys.has(field.key) && !field.isIgnored && isOwn(field));
  const offered = showsAll || others.length <= MAX_CHIPS ? others : others.slice(0, MAX_CHIPS - 4);
  return (
    <>
      {shown.map((field) => {
        const [at, value] = [[...path, field.key], entryOf(node, field.key)?.node];
        return field.control === "group" && (!value || value.kind === "map" || value.value === null) ? (
          <fieldset key={field.key} className="group">
            <legend>
              {field.key}{" "}
              <small>
                <Prose text={field.description} />
              </small>
            </legend>
            <Fields fields={field.fields} box={box} path={at} node={value} />
          </fieldset>
        ) : (
          <FieldView
            key={field.key}
            field={field}
            box={box}
            path={at}
            node={value}
            takesFocus={added.at(-1) === field.key}
            onRemove={() => setAdded(added.filter((key) => key !== field.key))}
          />
        );
      })}
      {children}
      {others.length > 0 && (
        <div className="chips">
          {offered.map(({ key, description }) => (
            <button
              key={key}
              className="chip add"
              title={description}
              aria-label={`Add ${key}`}
              onClick={() => setAdded([...added, key])}
            >
              <Plus />
              {key}
            </button>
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
