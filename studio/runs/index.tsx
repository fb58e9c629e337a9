import { History, Play } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { Empty } from "../shell/controls.js";
import { useStudio } from "../state/store.js";
import { Comparison } from "./compare.js";
import { InboxView } from "./inbox.js";
import { NO_FILTER, RunListView, useRunList } from "./run-list.js";
import { RunView } from "./run-view.js";
import { StartDialog } from "./start-dialog.js";
import { INBOX, openRun } from "./state.js";

export function RunsView(): ReactNode {
  const [run, before] = [useStudio((state) => state.run), useStudio((state) => state.before)];
  const [filter, setFilter] = useState(NO_FILTER);
  const { value: list, error } = useRunList(filter);
  const [isStarting, setStarting] = useState(false);
  const newest = list?.runs[0]?.run;
  useEffect(() => {
    if (run === undefined && newest !== undefined) openRun(newest);
  }, [run, newest]);

  const newRun = (
    <button className="button primary" onClick={() => setStarting(true)}>
      <Play /> New run
    </button>
  );
  return (
    <div className="editor runs">
      <RunListView list={list} error={error} filter={filter} onFilter={setFilter} action={newRun} />
      {run === undefined ? (
        list?.total === 0 && (
          <Empty icon={History} title="No runs yet" action={newRun}>
            Start one here, or with <code>spexc run</code> in this folder. Either way you can watch it, and
            look inside every step.
          </Empty>
        )
      ) : run === INBOX ? (
        <InboxView />
      ) : before === undefined ? (
        <RunView key={run} run={run} />
      ) : (
        <Comparison key={`${before} ${run}`} before={before} after={run} />
      )}
      {isStarting && <StartDialog onClose={() => setStarting(false)} />}
    </div>
  );
}
