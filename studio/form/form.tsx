import type { ReactNode } from "react";
import type { Box } from "../graph/scene.js";
import { useStudio } from "../state/store.js";
import { Fields, FieldView } from "./field.js";
import { fieldOf, isBlank, shapeFor } from "./fields.js";
import { AgentName, LaneControls } from "./lanes.js";
import { schemaOf } from "./schemas.js";

export function Form({ box }: { box: Box }): ReactNode {
  const [vocabulary, project] = [useStudio((state) => state.vocabulary), useStudio((state) => state.project)];
  const { item, modules } = box;
  const subject = { box, ...item.body };
  const schema = vocabulary && schemaOf(item, modules, vocabulary, project);
  const whole = schema && fieldOf(item.kind, schema, true);
  const shapes = whole?.shapes ?? [];
  const shape =
    (isBlank(subject.node) && shapes.find(({ kind }) => kind === "group")) || shapeFor(shapes, subject.node);
  return (
    <>
      {item.role === "agent" && <AgentName box={box} />}
      {shape?.kind === "group" ? (
        <Fields subject={subject} fields={shape.fields}>
          <LaneControls box={box} fields={shape.fields} />
        </Fields>
      ) : whole && shapes.length > 0 && shape?.kind !== "steps" && item.role === "step" ? (
        // `return: x` and its like have one value in place of keys.
        <FieldView field={whole} subject={subject} />
      ) : (
        <p className="hint">
          {item.lanes.length > 0
            ? "Drag steps into this block, or press its + buttons."
            : "This has nothing to set."}
        </p>
      )}
    </>
  );
}
