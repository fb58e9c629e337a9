import type { ReactNode } from "react";
import type { RunList } from "../../toolchain/studio/runs/protocol.js";
import type { Preview, StepVariable } from "../../toolchain/studio/try/protocol.js";
import { get } from "../api.js";
import { startOf } from "../runs/parts.js";
import { usePolled } from "../runs/polling.js";
import { Entry, Options } from "../shell/controls.js";
import { change, type Sheet } from "./state.js";

const LIST_EVERY_MS = 5000;

type VariablesProps = Readonly<{ id: string; sheet: Sheet; preview: Preview }>;

export function Variables({
  id,
  sheet,
  preview: { workflow, variables, visits },
}: VariablesProps): ReactNode {
  const { value: list } = usePolled<RunList>(workflow, LIST_EVERY_MS, () => get("runs/list", { workflow }));
  const { run, visit, typed } = sheet;
  const runs = list?.runs ?? [];
  return (
    <section aria-label="Variables">
      <Entry label="Variables from">
        <select
          value={run ?? ""}
          onChange={({ target }) => change(id, { run: target.value || undefined, visit: undefined })}
        >
          <option value="">This form</option>
          {run !== undefined && !runs.some((each) => each.run === run) && <option>{run}</option>}
          {runs.map((each) => (
            <option key={each.run} value={each.run}>
              Run of {startOf(each)}, {each.status}: {each.label}
            </option>
          ))}
        </select>
      </Entry>
      {visits.length > 1 && (
        <Entry label="Iteration">
          <select value={visit} onChange={({ target }) => change(id, { visit: target.value })}>
            {visits.map((each) => (
              <option key={each.id} value={each.id}>
                {each.id} {each.label}
              </option>
            ))}
          </select>
        </Entry>
      )}
      {variables.map((variable) => {
        const { name } = variable;
        const others = Object.fromEntries(Object.entries(typed).filter(([each]) => each !== name));
        return (
          <Field
            key={name}
            variable={variable}
            typed={Object.hasOwn(typed, name) ? typed[name] : undefined}
            onType={(text) =>
              change(id, { typed: text === undefined ? others : { ...others, [name]: text } })
            }
          />
        );
      })}
    </section>
  );
}

interface FieldProps {
  readonly variable: StepVariable;
  readonly typed: string | undefined;
  readonly onType: (text: string | undefined) => void;
}

function Field({ variable: { name, type, choices, text }, typed, onType }: FieldProps): ReactNode {
  const value = typed ?? text ?? "";
  return (
    <div className="try-line">
      <Entry label={<code>{name}</code>} hint={typed === undefined ? type : `${type}, typed here`}>
        {choices ? (
          <select value={value} onChange={({ target }) => onType(target.value || undefined)}>
            <option />
            <Options values={choices} />
          </select>
        ) : (
          <textarea
            rows={1}
            spellCheck={false}
            value={value}
            onChange={({ target }) => onType(target.value)}
          />
        )}
      </Entry>
      {typed !== undefined && (
        <button className="button" aria-label={`Reset ${name}`} onClick={() => onType(undefined)}>
          Reset
        </button>
      )}
    </div>
  );
}
