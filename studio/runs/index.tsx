import { History, Play } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import type { RunSummary } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { Empty } from "../shell/controls.js";
import { useStudio } from "../state/store.js";
import { Comparison } from "./compare.js";
import { costOf, startOf, StatusIcon, statusOf, timeOf } from "./parts.js";
import { usePolled } from "./polling.js";
import { RunView } from "./run-view.js";
import { StartDialog } from "./start-dialog.js";
import { openRun } from "./state.js";

const LISTED_AT_FIRST = 100;

export function RunsView(): ReactNode {
  const [run, before] = [useStudio((state) => state.run), useStudio((state) => state.before)];
  const { value: runs } = usePolled<RunSummary[]>("", 1000, () => get("runs/list"));
  const [isStarting, setStarting] = useState(false);
  const [listed, setListed] = useState(LISTED_AT_FIRST);
  const newest = runs?.[0]?.run;
  useEffect(() => {
    if (run === undefined && newest !== undefined) openRun(newest);
  }, [run, newest]);

  const newRun = (
    <button className="button primary" onClick={() => setStarting(true)}>
      <Play /> New run
    </button>
  );
  return (
    <div className="editor">
      <aside className="sidebar run-list" aria-label="Runs">
        {newRun}
        <nav>
          {runs?.slice(0, listed).map((each) => (
            <button
              key={each.run}
              className="row"
              aria-current={each.run === run || each.run === before}
              title={each.run}
              onClick={() => openRun(each.run)}
            >
              <StatusIcon status={statusOf(each)} />
              <span className="file-name">{each.workflow}</span>
              <small>{each.usage.usd !== undefined && each.usage.calls > 0 && costOf(each.usage)}</small>
              <small>
                {startOf(each) || each.status}
                {each.isReplay && " · replay"}
              </small>
              <small>{each.status !== "unreadable" && timeOf(each.milliseconds)}</small>
            </button>
          ))}
        </nav>
        {runs && runs.length > listed && (
          <button className="button" onClick={() => setListed(listed * 2)}>
            Show older runs
          </button>
        )}
      </aside>
      {run === undefined ? (
        runs?.length === 0 && (
          <Empty icon={History} title="No runs yet" action={newRun}>
            Start one here, or with <code>spexc run</code> in this folder. Either way you can watch it, and
            look inside every step.
          </Empty>
        )
      ) : before === undefined ? (
        <RunView key={run} run={run} runs={runs ?? []} />
      ) : (
        <Comparison before={before} after={run} />
      )}
      {isStarting && <StartDialog onClose={() => setStarting(false)} />}
    </div>
  );
}
