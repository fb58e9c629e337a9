import { diffWordsWithSpace } from "diff";
import { ArrowLeftRight, CircleAlert, Equal, X } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import type { Difference, RunDetail, StepDetail } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { Badge, Empty, IconButton } from "../shell/controls.js";
import { Split } from "../shell/splitter.js";
import { titleOf, useRunScene } from "./boxes.js";
import { LongList } from "./long-list.js";
import { Figures, figuresOf, Passage, startOf, tokensOf } from "./parts.js";
import { NEVER, usePolled } from "./polling.js";
import { useRun } from "./run-view.js";
import { openRun } from "./state.js";

const CHANGES: Readonly<Record<Difference["change"], readonly [words: string, tone: string]>> = {
  same: ["same", "plain"],
  request: ["different request", "warning"],
  result: ["different result", "note"],
  removed: ["only before", "error"],
  added: ["only after", "done"],
};
/** Past this, two texts are shown whole, as one removed and one added. */
const DIFF_MS = 300;

export function Comparison({ before, after }: { before: string; after: string }): ReactNode {
  const [old, fresh] = [useRun(before), useRun(after)];
  const isLive = [old, fresh].some(({ value }) => value?.status === "running");
  const pause = isLive ? 1000 : NEVER;
  const key = `${before} ${after} ${isLive}`;
  const { value: all = [], error = old.error ?? fresh.error } = usePolled<Difference[]>(key, pause, () =>
    get("runs/compare", { before, after }),
  );
  const [showsAll, setShowsAll] = useState(false);
  const [selected, select] = useState<string>();
  const [oldScene, freshScene] = [useRunScene(old.value?.program), useRunScene(fresh.value?.program)];
  const pair = all.find(({ id }) => id === selected);
  const changed = useMemo(() => all.filter(({ change }) => change !== "same"), [all]);
  const stepOf = async (run: string, side: Difference["before"]): Promise<StepDetail> =>
    side ? await get("runs/step", { run, step: side.step }) : { events: [] };
  const { value: steps = [] } = usePolled<StepDetail[]>(`${key} ${selected}`, pause, () =>
    Promise.all([stepOf(before, pair?.before), stepOf(after, pair?.after)]),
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
  const [a = {}, b = {}] =
    selected === undefined ? [old.value, fresh.value].map(textsOfRun) : steps.map(textsOfStep);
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
                    <small>{idsOf(row)}</small>
                    <span className="title">
                      {
                        titleOf(
                          { ...row, id: (row.after ?? row.before)!.step },
                          (row.after ? freshScene : oldScene)?.find,
                        ).title
                      }
                    </span>
                  </span>
                  <span>
                    <Badge tone={CHANGES[row.change][1]}>{CHANGES[row.change][0]}</Badge>
                  </span>
                  <span>
                    {[row.before, row.after].map((side) => (side ? tokensOf(side.spend) : "–")).join(" → ")}{" "}
                    tokens
                  </span>
                </div>
              )}
            </LongList>
          )}
        </section>
        <section className="pane" aria-label="Differences">
          <header className="pane-header">
            <h2 className="flush">{pair ? `Step ${idsOf(pair)}` : "Inputs and result"}</h2>
            <span className="pane-note" />
            {selected !== undefined && (
              <IconButton icon={X} label="Back to the result" onClick={() => select(undefined)} />
            )}
          </header>
          <div className="inspection">
            {Object.keys({ ...a, ...b }).map((label) => (
              <Changes key={label} label={label} before={a[label]} after={b[label]} />
            ))}
          </div>
        </section>
      </Split>
    </main>
  );
}

function idsOf({ before, after }: Difference): string {
  return [...new Set([before?.step, after?.step])].filter(Boolean).join(" → ");
}

type ChangesProps = Readonly<{ label: string; before?: string; after?: string }>;

function Changes({ label, before = "", after = "" }: ChangesProps): ReactNode {
  const parts = useMemo(() => diffWordsWithSpace(before, after, { timeout: DIFF_MS }), [before, after]);
  if (before === after) return <Passage label={`${label} · same`} kind="same" text={before} />;
  const marked = parts?.map(({ added, removed, value }, index) =>
    added ? <ins key={index}>{value}</ins> : removed ? <del key={index}>{value}</del> : value,
  );
  return <Passage label={label} text={marked ?? [<del key={0}>{before}</del>, <ins key={1}>{after}</ins>]} />;
}

/** By label, which is what pairs the texts of two runs. */
type Texts = Record<string, string>;

function textsOfRun({ inputs, result, status, message }: RunDetail): Texts {
  const ending = result?.text ?? `(${[status, message].filter(Boolean).join(": ")})`;
  return { Result: ending, ...Object.fromEntries(inputs.map(({ name, text }) => [`Input ${name}`, text])) };
}

function textsOfStep({ events }: StepDetail): Texts {
  const texts: Texts = {};
  const add = (label: string, text: string | undefined): void => {
    let unused = label;
    for (let count = 2; unused in texts; count += 1) unused = `${label} ${count}`;
    if (text) texts[unused] = text;
  };
  for (const { kind, title, earlier = [], passages = [], warning, isSetAside } of events) {
    if (isSetAside) continue;
    for (const { label, text } of passages) add(kind === "tool" ? `${label} of ${title}` : label, text);
    add("Earlier messages", earlier.map(({ text }) => text).join("\n\n"));
    if (earlier.length > 0) add("Model", title);
    add("Failure", warning);
  }
  return texts;
}
