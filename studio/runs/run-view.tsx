import { CircleAlert, Workflow } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import type { RunDetail, RunSummary } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { RunGraph } from "../graph/run-graph.js";
import { Empty } from "../shell/controls.js";
import { Split } from "../shell/splitter.js";
import { useBoxes } from "./boxes.js";
import { Overview, StepPanel } from "./inspector.js";
import { usePolled } from "./polling.js";
import { Questions } from "./question.js";
import { RunHeader } from "./run-header.js";
import { Timeline } from "./timeline.js";

export function useRun(run: string, file?: string): ReturnType<typeof usePolled<RunDetail>> {
  return usePolled<RunDetail>(
    `${run} ${file}`,
    (last) => (last?.status === "running" ? 200 : 700),
    (last) => get("runs/run", { run, file, known: last?.version }),
  );
}

export function RunView({ run, runs }: { run: string; runs: readonly RunSummary[] }): ReactNode {
  const [chosenFile, chooseFile] = useState<string>();
  const [selected, select] = useState<string>();
  const { value: detail, error } = useRun(run, chosenFile);
  const find = useBoxes(detail?.file);
  const rows = detail?.rows;
  // A block takes its status from what is inside it.
  const statuses = useMemo(
    () =>
      new Map(
        rows
          ?.filter(({ depth }, index) => (rows[index + 1]?.depth ?? 0) <= depth)
          .map(({ id, status }) => [id, status]),
      ),
    [rows],
  );
  if (error !== undefined)
    return (
      <Empty icon={CircleAlert} title="This run cannot be shown">
        {error}
      </Empty>
    );
  if (!detail) return <div />;

  const row = detail.rows.find(({ id }) => id === selected);
  // With nothing selected, the graph keeps to where the run stands.
  const current = detail.rows.find(({ id }) => isOpen(statuses.get(id)));
  const graph =
    detail.file === undefined ? (
      <Empty icon={Workflow} title="No graph">
        This folder has no workflow called <code>{detail.workflow}</code>.
      </Empty>
    ) : (
      <RunGraph
        file={detail.file}
        statuses={statuses}
        selected={(row ?? current)?.id}
        onSelect={(ids) => select(ids.find((id) => isOpen(statuses.get(id))) ?? ids[0])}
      />
    );
  return (
    <main className="run">
      <RunHeader detail={detail} runs={runs} onChooseFile={chooseFile} />
      <Questions detail={detail} />
      <Split label="The width of the details" direction="across" share={62}>
        <Split label="The height of the graph" direction="down" share={58}>
          <div className="graph-pane">{graph}</div>
          <Timeline
            rows={detail.rows}
            milliseconds={detail.milliseconds}
            find={find}
            selected={row?.id}
            onSelect={select}
          />
        </Split>
        {row ? (
          <StepPanel detail={detail} row={row} find={find} onSelect={select} />
        ) : (
          <Overview detail={detail} />
        )}
      </Split>
    </main>
  );
}

function isOpen(status: string | undefined): boolean {
  return status === "running" || status === "paused" || status === "failed";
}
