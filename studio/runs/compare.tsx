import { diffWordsWithSpace } from "diff";
import { ArrowLeftRight, CircleAlert, Equal, X } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import type { Difference, NamedValue, RunDetail, StepDetail } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { Empty } from "../shell/empty.js";
import { IconButton } from "../shell/icon-button.js";
import { Split } from "../shell/splitter.js";
import { titleOf, useBoxes } from "./boxes.js";
import { LongList } from "./long-list.js";
import { Figures, figuresOf, Passage, startOf, tokensOf } from "./parts.js";
import { NEVER, usePolled } from "./polling.js";
import { useRun } from "./run-view.js";
import { openRun } from "./state.js";

const CHANGES: Readonly<Record<Difference["change"], readonly [words: string, tone: string]>> = {
  same: ["same", "plain"],
  request: ["other request", "warning"],
  result: ["other result", "note"],
  removed: ["only before", "error"],
  added: ["only after", "done"],
};
/** Past this, two texts are shown whole, as one removed and one added. */
const DIFF_MS = 300;

export function Comparison({ before, after }: { before: string; after: string }): ReactNode {
  const [old, fresh] = [useRun(before), useRun(after)];
  const isLive = [old, fresh].some(({ value }) => value?.status === "running");
  const pause = (): number => (isLive ? 1000 : NEVER);
  const key = `${before} ${after} ${isLive}`;
  const { value: all = [], error = old.error ?? fresh.error } = usePolled<Difference[]>(
    key,
    () => get("runs/compare", { before, after }),
    pause,
  );
  const [showsAll, setShowsAll] = useState(false);
  const [selected, select] = useState<string>();
  const find = useBoxes(fresh.value?.file);
  const changed = useMemo(() => all.filter(({ change }) => change !== "same"), [all]);
  const { value: steps } = usePolled<StepDetail[]>(
    `${key} ${selected}`,
    () =>
      Promise.all(
        (selected === undefined ? [] : [before, after]).map((run) =>
          get<StepDetail>("runs/step", { run, step: selected ?? "" }),
        ),
      ),
    pause,
  );
  if (error !== undefined)
    return (
      <Empty icon={CircleAlert} title="These runs cannot be compared">
        {error}
      </Empty>
    );
  if (!old.value || !fresh.value) return <div />;

  const [was, is] = [old.value, fresh.value].map(({ usage, milliseconds }) => figuresOf(usage, milliseconds));
  const figures = Object.entries(is ?? {}).map(([name, figure]) => [
    name,
    <>
      <span className="soft">{was?.[name]} →</span> {figure}
    </>,
  ]);
  const [a = [], b = []] =
    selected === undefined ? [old.value, fresh.value].map(partsOfRun) : (steps ?? []).map(partsOfStep);
  const shown = showsAll ? all : changed;
  return (
    <main className="run">
      <header className="run-header">
        <div className="run-title">
          <h2>
            <span>Two runs of {fresh.value.workflow}</span>
          </h2>
          <small>
            <del>{startOf(old.value)}</del> → <ins>{startOf(fresh.value)}</ins>
          </small>
        </div>
        <Figures figures={Object.fromEntries(figures)} />
        <IconButton icon={ArrowLeftRight} label="Swap the runs" onClick={() => openRun(before, after)} />
        <IconButton icon={X} label="Stop comparing" onClick={() => openRun(after)} />
      </header>
      <Split label="The width of the steps" direction="across" share={44}>
        <section className="pane differences">
          <header className="pane-header">
            <h2 className="flush">
              {changed.length} of {all.length} steps differ
            </h2>
            <label className="pane-note">
              <input
                type="checkbox"
                checked={showsAll}
                onChange={({ target }) => setShowsAll(target.checked)}
              />{" "}
              Show all
            </label>
          </header>
          {shown.length === 0 ? (
            <Empty icon={Equal} title="Every request and result is the same" />
          ) : (
            <LongList label="Steps of the two runs" items={shown} selected={selected} onSelect={select}>
              {(row) => (
                <div className="columns">
                  <span className="step-name">
                    <small>{row.id}</small> <span>{titleOf(row, find).title}</span>
                  </span>
                  <span>
                    <span className="badge" data-tone={CHANGES[row.change][1]}>
                      {CHANGES[row.change][0]}
                    </span>
                  </span>
                  <span>
                    {[row.before, row.after].map((spend) => (spend ? tokensOf(spend) : "–")).join(" → ")}{" "}
                    tokens
                  </span>
                </div>
              )}
            </LongList>
          )}
        </section>
        <section className="pane" aria-label="Differences">
          <header className="pane-header">
            <h2 className="flush">{selected === undefined ? "Inputs and result" : `Step ${selected}`}</h2>
            <span className="pane-note" />
            {selected !== undefined && (
              <IconButton icon={X} label="Back to the result" onClick={() => select(undefined)} />
            )}
          </header>
          <div className="inspection">
            {[...new Set([...a, ...b].map(({ name }) => name))].map((name) => (
              <Changes
                key={name}
                label={name}
                before={a.find((each) => each.name === name)?.text}
                after={b.find((each) => each.name === name)?.text}
              />
            ))}
          </div>
        </section>
      </Split>
    </main>
  );
}

function Changes({
  label,
  before = "",
  after = "",
}: {
  label: string;
  before?: string;
  after?: string;
}): ReactNode {
  const parts = useMemo(() => diffWordsWithSpace(before, after, { timeout: DIFF_MS }), [before, after]);
  return (
    <Passage
      label={before === after ? `${label} · same` : label}
      kind={before === after ? "same" : "changed"}
    >
      {parts?.map(({ added, removed, value }, index) =>
        added ? <ins key={index}>{value}</ins> : removed ? <del key={index}>{value}</del> : value,
      ) ?? (
        <>
          <del>{before}</del>
          <ins>{after}</ins>
        </>
      )}
    </Passage>
  );
}

function partsOfRun({ inputs, result, status, message }: RunDetail): NamedValue[] {
  const ending = result ?? `(${[status, message].filter(Boolean).join(": ")})`;
  return [
    { name: "Result", text: ending },
    ...inputs.map(({ name, text }) => ({ name: `Input ${name}`, text })),
  ];
}

/** Its texts, named so that those of two runs pair off. */
function partsOfStep({ events }: StepDetail): NamedValue[] {
  const joined = (values: readonly NamedValue[]): string => values.map(({ text }) => text).join("\n\n");
  const parts = events
    .filter(({ isSetAside }) => !isSetAside)
    .flatMap((event): [string, string][] => {
      if (event.kind === "failure") return [["Failure", event.message]];
      if (event.kind === "question")
        return [
          ["Question", event.prompt],
          ["Answer", event.answer ?? ""],
        ];
      if (event.kind === "tool")
        return [
          [`Arguments of ${event.tool}`, event.given],
          [`Result of ${event.tool}`, event.result],
        ];
      return [
        ["Prompt", joined(event.sent)],
        ["Reply", event.reply],
        ["Earlier messages", joined(event.earlier)],
        ["Model", event.earlier.length > 0 ? event.model : ""],
      ];
    })
    .filter(([, text]) => text !== "");
  return parts.map(([name, text], index) => {
    const count = parts.slice(0, index + 1).filter(([each]) => each === name).length;
    return { name: count === 1 ? name : `${name} ${count}`, text };
  });
}
