import { ReactFlowProvider } from "@xyflow/react";
import { Workflow } from "lucide-react";
import { useEffect, useMemo, type ReactNode } from "react";
import type { StepStatus } from "../../toolchain/studio/runs/protocol.js";
import { StatusIcon } from "../runs/parts.js";
import { Badge, Empty } from "../shell/controls.js";
import { openProgram } from "../state/selection.js";
import { useStudio } from "../state/store.js";
import { Canvas, useDrawing } from "./canvas.js";
import { navigate } from "./keys.js";
import { type Decor } from "./nodes.js";
import { boxFinder, type Scene } from "./scene.js";

/** A box that stands for several steps, such as the iterations of a loop, shows the first of these that any has. */
const URGENCY: readonly StepStatus[] = ["running", "paused", "failed", "done", "replayed"];

interface RunGraphProps {
  /** The program, by its path in the served folder. */
  readonly file: string;
  /** By the ids of a run's steps, such as `3.2.1` or `4.then.1`. */
  readonly statuses: ReadonlyMap<string, StepStatus>;
  readonly selected?: string;
  /** Gets those of the statuses' ids that are in the chosen box, in their order. */
  readonly onSelect: (ids: string[]) => void;
}

/** A program that cannot be edited, with each step's status in a run. */
export function RunGraph(props: RunGraphProps): ReactNode {
  const { file } = props;
  const scene = useStudio((state) => (state.root === file ? state.scene : undefined));
  const failure = useStudio((state) => state.failure);
  useEffect(() => void openProgram(file), [file]);
  if (!scene)
    return (
      failure && (
        <Empty icon={Workflow} title="The program cannot be shown">
          {failure}
        </Empty>
      )
    );
  return (
    <ReactFlowProvider key={file}>
      <RunScene scene={scene} {...props} />
    </ReactFlowProvider>
  );
}

function RunScene({ scene, statuses, selected, onSelect }: RunGraphProps & { scene: Scene }): ReactNode {
  const drawing = useDrawing(scene);
  const find = useMemo(() => boxFinder(scene), [scene]);
  const steps = useMemo(() => {
    const byBox = new Map<string, { status: StepStatus; ids: string[] }>();
    for (const [id, status] of statuses) {
      for (let box = find(id); box && box !== scene.root; box = scene.parents.get(box)) {
        const known = byBox.get(box.key) ?? { status, ids: [] };
        if (URGENCY.indexOf(status) < URGENCY.indexOf(known.status)) known.status = status;
        known.ids.push(id);
        byBox.set(box.key, known);
      }
    }
    return byBox;
  }, [scene, find, statuses]);

  const current = selected === undefined ? undefined : find(selected);
  const decor = useMemo(
    (): Decor => ({
      selected: current?.key,
      onSelect: ({ key }) => onSelect(steps.get(key)?.ids ?? []),
      decorate({ key, item, isOpen }) {
        const { status, ids = [] } = steps.get(key) ?? {};
        if (!status) return { tone: item.role === "file" || steps.size === 0 ? undefined : "idle" };
        const badges = (
          <Badge tone={status}>
            <StatusIcon status={status} />
            {ids.length > 1 && !isOpen && ids.length}
          </Badge>
        );
        return { tone: status, badges };
      },
    }),
    [current, steps, onSelect],
  );
  // The keys skip the steps that did not run, since those cannot be selected.
  const ran = { ...scene, boxes: new Map([...scene.boxes].filter(([key]) => steps.has(key))) };
  return (
    drawing && (
      <Canvas
        drawing={drawing}
        decor={decor}
        aria-label="Steps of the run"
        onKeyDown={(event) =>
          navigate(event, ran, current, (box) => decor.onSelect(box)) && event.preventDefault()
        }
      />
    )
  );
}
