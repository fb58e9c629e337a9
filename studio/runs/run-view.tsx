import { CircleAlert, Workflow } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import type { RunDetail } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { RunGraph } from "../graph/run-graph.js";
import { Empty } from "../shell/controls.js";
import { Split } from "../shell/splitter.js";
import { useRunScene } from "./boxes.js";
import { Overview, StepPanel } from "./inspector.js";
import { usePolled } from "./polling.js";
import { Questions } from "./question.js";
import { RunHeader } from "./run-header.js";
import { Timeline } from "./timeline.js";

export function useRun(run: string): ReturnType<typeof usePolled<RunDetail>> {
  return usePolled<RunDetail>(
    run,
    (last) => (last?.status === "running" || last?.isTracing ? 200 : 700),
    (last) => get("runs/run", { run, known: last?.version }),
  );
}

export function RunView({ run }: { run: string }): ReactNode {
  const [chosenFile, chooseFile] = useState<string>();
  // Null is the overview. Until the user chooses, a run that has failed shows its failure.
  const [selected, select] = useState<string | null>();
  const { value: detail, error } = useRun(run);
  const program = useRunScene(detail?.program);
  const rows = detail?.rows;
  const failures = useMemo(() => rows?.filter((row) => row.error !== undefined) ?? [], [rows]);
  if (error !== undefined)
    return (
      <Empty icon={CircleAlert} title="This run cannot be shown">
        {error}
      </Empty>
    );
  if (!detail) return <div />;

  const failure =
    detail.status === "partial" ? failures.find(({ status }) => status === "failed")?.id : detail.failedStep;
  const wanted = selected === undefined ? failure : selected;
  const row = detail.rows.find(({ id }) => id === wanted);
  // With nothing selected, the graph keeps to where the run stands.
  const current = detail.rows.find(
    ({ status, depth }, index, all) =>
      (status === "running" || status === "paused") && (all[index + 1]?.depth ?? 0) <= depth,
  );
  const file = chosenFile ?? detail.files[0];
  const timeline = (
    <Timeline
      rows={detail.rows}
      failures={failures}
      milliseconds={detail.milliseconds}
      find={program?.find}
      selected={row?.id}
      onSelect={select}
    />
  );
  return (
    <main className="run">
      <RunHeader detail={detail} file={file} onChooseFile={chooseFile} onSelect={select} />
      <Questions detail={detail} />
      <Split label="The width of the details" direction="across" share={62}>
        {program ? (
          <Split label="The height of the graph" direction="down" share={54}>
            <div className="graph-pane">
              <RunGraph
                key={detail.program?.key}
                program={program}
                rows={detail.rows}
                selected={(row ?? current)?.id}
                onSelect={select}
              />
            </div>
            {timeline}
          </Split>
        ) : (
          <div className="pane">
            <p className="no-graph">
              <Workflow /> {detail.unknown ?? "Looking for the program that it ran."}
            </p>
            {timeline}
          </div>
        )}
        {row ? (
          <StepPanel detail={detail} file={file} row={row} find={program?.find} onSelect={select} />
        ) : (
          <Overview detail={detail} />
        )}
      </Split>
    </main>
  );
}
