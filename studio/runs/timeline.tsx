import { ArrowDown, ArrowUp, ChevronDown, ChevronRight, Hourglass } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import { isWithin } from "../../runtime/core/index.js";
import { counted } from "../../runtime/hosts/figures.js";
import type { Row } from "../../toolchain/studio/runs/protocol.js";
import { Badge, Empty, IconButton } from "../shell/controls.js";
import { titleOf, type BoxFinder } from "./boxes.js";
import { LongList } from "./long-list.js";
import { costOf, countOf, Iterations, StatusIcon, timeOf, tokensOf } from "./parts.js";

interface TimelineProps {
  readonly rows: readonly Row[];
  readonly milliseconds: number;
  /** Those of the rows that failed themselves. */
  readonly failures: readonly Row[];
  readonly find: BoxFinder | undefined;
  readonly selected: string | undefined;
  readonly onSelect: (id: string) => void;
}

const INDENT = 14;

/** Each step as a bar on the run's own clock, so that bars above each other ran at the same time. */
export function Timeline({
  rows,
  failures,
  milliseconds,
  find,
  selected,
  onSelect,
}: TimelineProps): ReactNode {
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const parents = useMemo(
    () =>
      new Set(rows.filter(({ depth }, index) => (rows[index + 1]?.depth ?? 0) > depth).map(({ id }) => id)),
    [rows],
  );
  const hides = (id: string): boolean => selected !== undefined && id !== selected && isWithin(selected, id);
  if ([...folded].some(hides)) setFolded(new Set([...folded].filter((id) => !hides(id))));
  const shown = useMemo(() => unfolded(rows, folded), [rows, folded]);
  const fold = (id: string, isFolded: boolean): void => {
    if (isFolded && hides(id)) onSelect(id);
    setFolded(new Set(isFolded ? [...folded, id] : [...folded].filter((each) => each !== id)));
  };
  /** It wraps around at either end. */
  const jump = (direction: 1 | -1): void => {
    const at = rows.findIndex(({ id }) => id === selected);
    const beyond = (row: Row, index: number): boolean =>
      row.error !== undefined && (index - at) * direction > 0;
    const next =
      direction > 0 ? (rows.find(beyond) ?? failures[0]) : (rows.findLast(beyond) ?? failures.at(-1));
    if (next) onSelect(next.id);
  };
  const place = failures.findIndex(({ id }) => id === selected) + 1;
  const total = Math.max(1, milliseconds);
  const percent = (time: number): string => `${(100 * time) / total}%`;

  if (rows.length === 0) return <Empty icon={Hourglass} title="No step has a result yet" />;
  return (
    <section
      className="pane timeline"
      aria-label="Timeline"
      onKeyDown={({ key, ctrlKey, metaKey, shiftKey }) =>
        key.toLowerCase() === "f" && !ctrlKey && !metaKey && jump(shiftKey ? -1 : 1)
      }
    >
      {failures.length > 0 && (
        <div className="failures">
          <span>
            {place > 0
              ? `Failure ${countOf(place)} of ${countOf(failures.length)}`
              : counted(failures.length, "failure")}
          </span>
          <IconButton
            icon={ArrowUp}
            label="Previous failure"
            aria-keyshortcuts="Shift+F"
            onClick={() => jump(-1)}
          />
          <IconButton icon={ArrowDown} label="Next failure" aria-keyshortcuts="F" onClick={() => jump(1)} />
        </div>
      )}
      <header className="columns">
        <span>Step</span>
        <span className="axis">
          {ticksOf(total).map((tick) => (
            <span key={tick} style={{ left: percent(tick) }}>
              {tick === 0 ? "0" : timeOf(tick)}
            </span>
          ))}
        </span>
        <span>Time</span>
        <span>Tokens</span>
        <span>Cost</span>
      </header>
      <LongList
        label="Steps in time"
        items={shown}
        selected={selected}
        onSelect={onSelect}
        onSideways={({ id }, direction) => parents.has(id) && fold(id, direction === "left")}
      >
        {(row) => {
          const { id, depth, status, start, end = start, spend, item, iterations } = row;
          const { title, detail } = titleOf(row, find);
          const time = start === undefined || end === undefined ? undefined : Math.max(0, end - start);
          return (
            <div className="columns">
              <span className="step-name" style={{ paddingLeft: depth * INDENT }} title={detail}>
                <span className="twisty" onClick={() => parents.has(id) && fold(id, !folded.has(id))}>
                  {parents.has(id) && (folded.has(id) ? <ChevronRight /> : <ChevronDown />)}
                </span>
                <StatusIcon status={status} />
                <small>{id}</small>
                <span className="title">{title}</span>
                {item !== undefined && (
                  <span className="item" title={item}>
                    {item}
                  </span>
                )}
                {iterations && (
                  <Badge tone={iterations.failed > 0 ? "recovered" : "plain"}>
                    <Iterations iterations={iterations} />
                  </Badge>
                )}
              </span>
              <span className="track">
                {start !== undefined && time !== undefined && (
                  <span
                    className="bar"
                    data-tone={status}
                    data-holds={parents.has(id)}
                    style={{ left: percent(start), width: percent(time) }}
                  />
                )}
              </span>
              <span>{status === "replayed" ? "reused" : time !== undefined && timeOf(time)}</span>
              <span>{spend && tokensOf(spend)}</span>
              <span>{spend && costOf(spend)}</span>
            </div>
          );
        }}
      </LongList>
    </section>
  );
}

function unfolded(rows: readonly Row[], folded: ReadonlySet<string>): Row[] {
  let hiddenBelow = Infinity;
  return rows.filter(({ id, depth }) => {
    if (depth > hiddenBelow) return false;
    hiddenBelow = folded.has(id) ? depth : Infinity;
    return true;
  });
}

/** A few round times, with room after the last for its label. */
function ticksOf(total: number): number[] {
  const unit = total > 240_000 ? 60_000 : 1;
  const power = unit * 10 ** Math.max(0, Math.floor(Math.log10(total / 4 / unit)));
  const step = power * ([1, 2, 5].find((each) => each * power >= total / 4) ?? 10);
  return [0, 1, 2, 3].map((index) => index * step).filter((tick) => tick < total * 0.85);
}
