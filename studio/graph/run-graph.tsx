import { ReactFlowProvider } from "@xyflow/react";
import { useMemo, type ReactNode } from "react";
import type { Row, StepStatus } from "../../toolchain/studio/runs/protocol.js";
import { isStep, type RunScene } from "../runs/boxes.js";
import { Iterations, StatusIcon } from "../runs/parts.js";
import { Badge } from "../shell/controls.js";
import { Canvas, useDrawing } from "./canvas.js";
import { navigate } from "./keys.js";
import { type Decor } from "./nodes.js";

/** A box that stands for several steps, such as the iterations of a loop, shows the first of these that any has. */
const URGENCY: readonly StepStatus[] = [
  "running",
  "paused",
  "failed",
  "recovered",
  "stopped",
  "done",
  "replayed",
];

interface RunGraphProps {
  readonly program: RunScene;
  readonly rows: readonly Row[];
  readonly selected?: string;
  readonly onSelect: (id: string) => void;
}

/** What the rows in one box come to. */
interface Tally {
  /** The most urgent, which a click selects. */
  row: Row;
  /** Whether the rows are the box's own step. Until a run is traced, a block may have only those inside it. */
  isOwn: boolean;
  count: number;
  failed: number;
}

/** A program that cannot be edited, with each step's status in a run. */
export function RunGraph(props: RunGraphProps): ReactNode {
  return (
    <ReactFlowProvider>
      <RunCanvas {...props} />
    </ReactFlowProvider>
  );
}

function RunCanvas({ program, rows, selected, onSelect }: RunGraphProps): ReactNode {
  const { scene, find, setOpen, setAllOpen } = program;
  const drawing = useDrawing(scene);
  const tallies = useMemo(() => talliesOf(program, rows), [program, rows]);
  const current = selected === undefined ? undefined : find(selected);
  const decor = useMemo(
    (): Decor => ({
      selected: current?.key,
      onSelect: ({ key }) => tallies.has(key) && onSelect(tallies.get(key)!.row.id),
      onOpen: setOpen,
      onOpenAll: setAllOpen,
      decorate({ key, item }) {
        const tally = tallies.get(key);
        if (!tally) return { tone: item.role === "file" || tallies.size === 0 ? undefined : "idle" };
        const { row, isOwn, count, failed } = tally;
        const iterations = count > 1 ? { begun: count, failed } : row.iterations;
        const badges = (
          <Badge tone={row.status}>
            <StatusIcon status={row.status} />
            {isOwn && <Iterations iterations={iterations} />}
          </Badge>
        );
        return { tone: row.status, badges };
      },
    }),
    [current, tallies, onSelect, setOpen, setAllOpen],
  );
  // The keys skip the steps that did not run, since those cannot be selected.
  const ran = { ...scene, boxes: new Map([...scene.boxes].filter(([key]) => tallies.has(key))) };
  return (
    drawing && (
      <Canvas
        drawing={drawing}
        decor={decor}
        aria-label="Steps of the run"
        onKeyDown={(event) =>
          navigate(event, ran, current, (box) => decor.onSelect(box), setOpen) && event.preventDefault()
        }
      />
    )
  );
}

function talliesOf({ scene, find }: RunScene, rows: readonly Row[]): Map<string, Tally> {
  const tallies = new Map<string, Tally>();
  for (const row of rows) {
    if (/\.try\d+$/.test(row.id)) continue;
    // Rows come before those inside them, so a box that has its own step has it by now.
    for (let box = find(row.id); box && box !== scene.root; box = scene.parents.get(box)) {
      const isOwn = isStep(box, row.id);
      const tally = tallies.get(box.key) ?? { row, isOwn, count: 0, failed: 0 };
      if (tally.isOwn && !isOwn) break;
      if (URGENCY.indexOf(row.status) < URGENCY.indexOf(tally.row.status)) tally.row = row;
      tally.count += 1;
      tally.failed += Number(row.status === "failed" || row.status === "recovered");
      tallies.set(box.key, tally);
    }
  }
  return tallies;
}
