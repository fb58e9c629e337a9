import { Inbox } from "lucide-react";
import { useState, type KeyboardEvent, type ReactNode } from "react";
import type { RunList } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { Badge, Options } from "../shell/controls.js";
import { Note } from "../shell/messages.js";
import { useStudio } from "../state/store.js";
import { costOf, countOf, startOf, StatusIcon, timeOf } from "./parts.js";
import { usePolled } from "./polling.js";
import { INBOX, openRun } from "./state.js";

const PAGE_SIZE = 50;

export interface Filter {
  readonly text: string;
  readonly status: string;
  readonly workflow: string;
  readonly limit: number;
}

export const NO_FILTER: Filter = { text: "", status: "", workflow: "", limit: PAGE_SIZE };

/** The last list stays until the next filter has its own, so that typing does not blank it. */
export function useRunList(filter: Filter): { value?: RunList; error?: string } {
  const { value, error } = usePolled<RunList>(
    JSON.stringify(filter),
    (last) => (last?.unread ? 250 : 1000),
    () => get("runs/list", { ...filter, limit: String(filter.limit) }),
  );
  const [last, setLast] = useState(value);
  if (value && value !== last) setLast(value);
  return { value: value ?? last, error };
}

interface RunListProps {
  readonly list: RunList | undefined;
  readonly error: string | undefined;
  readonly filter: Filter;
  readonly onFilter: (filter: Filter) => void;
  readonly action: ReactNode;
}

export function RunListView({ list, error, filter, onFilter, action }: RunListProps): ReactNode {
  const [run, before] = [useStudio((state) => state.run), useStudio((state) => state.before)];
  const {
    runs = [],
    matching = 0,
    total = 0,
    unread = 0,
    waiting = 0,
    statuses = [],
    workflows = [],
  } = list ?? {};
  const change = (changes: Partial<Filter>): void => onFilter({ ...filter, ...changes, limit: PAGE_SIZE });
  const menu = (key: "status" | "workflow", label: string, values: readonly string[]): ReactNode => (
    <select aria-label={label} value={filter[key]} onChange={({ target }) => change({ [key]: target.value })}>
      <option value="">Any {key}</option>
      <Options values={[...new Set([...values, filter[key]])].filter(Boolean)} />
    </select>
  );
  const stop = runs.find((each) => each.run === run) ?? runs[0];
  return (
    <aside className="sidebar run-list" aria-label="Runs" onKeyDown={moveFocus}>
      <div className="pair">
        {action}
        <button className="button" aria-pressed={run === INBOX} onClick={() => openRun(INBOX)}>
          <Inbox /> Inbox {waiting > 0 && <Badge tone="paused">{countOf(waiting)}</Badge>}
        </button>
      </div>
      <input
        type="search"
        aria-label="Search runs"
        placeholder="Search inputs, results, errors"
        value={filter.text}
        onChange={({ target }) => change({ text: target.value })}
      />
      <div className="pair">
        {menu("status", "Filter by status", statuses)}
        {menu("workflow", "Filter by workflow", workflows)}
      </div>
      <Note tone="error" text={error} />
      {total > 0 && (
        <small className="count">
          {matching + unread < total && `${countOf(matching)} of `}
          {countOf(total)} {total === 1 ? "run" : "runs"}
          {unread > 0 && `, ${countOf(unread)} still to read`}
        </small>
      )}
      <nav>
        {runs.map((each) => (
          <button
            key={each.run}
            className="row"
            aria-current={each.run === run || each.run === before}
            tabIndex={each === stop ? 0 : -1}
            title={[each.run, each.label].join("\n")}
            onClick={() => openRun(each.run)}
          >
            <StatusIcon status={each.status} />
            <span className="file-name">{each.workflow}</span>
            <small className="figure">
              {each.usage.usd !== undefined && each.usage.calls > 0 && costOf(each.usage)}
            </small>
            {each.label && <span className="label">{each.label}</span>}
            <small className="when">
              {startOf(each) || each.status}
              {each.isReplay && " · replay"}
            </small>
            <small className="figure">{each.status !== "unreadable" && timeOf(each.milliseconds)}</small>
          </button>
        ))}
        {matching > runs.length && (
          <button className="button" onClick={() => onFilter({ ...filter, limit: filter.limit * 2 })}>
            Show older runs
          </button>
        )}
      </nav>
    </aside>
  );
}

/** The arrows go from the search box through the runs. */
function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, nav button")];
  const at = stops.findIndex((each) => each === event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (at < 0 || !step) return;
  stops[at + step]?.focus();
  event.preventDefault();
}
