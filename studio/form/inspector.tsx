import { ArrowDown, ArrowUp, Copy, MousePointerClick, SquareArrowOutUpRight, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Variable } from "../../toolchain/studio/protocol.js";
import type { Box } from "../graph/scene.js";
import { kindOf } from "../outline/kinds.js";
import { Empty, IconButton, KindIcon } from "../shell/controls.js";
import { Prose } from "../shell/messages.js";
import { VariableChip } from "../shell/variable-chip.js";
import { duplicate, moveBy, remove } from "../state/edits.js";
import { openProgram } from "../state/selection.js";
import { selectedBox, useStudio } from "../state/store.js";
import { TryButton } from "../try/index.js";
import { Form } from "./form.js";
import { Notes } from "./notes.js";

/** The selected step's form, or with no selection the file's. */
export function Inspector(): ReactNode {
  const box = useStudio((state) => selectedBox(state) ?? state.scene?.root);
  return (
    <section className="pane inspector" aria-label="Form">
      {box ? (
        <Details key={box.key} box={box} />
      ) : (
        <Empty icon={MousePointerClick} title="Nothing is selected">
          The form of the step that is selected in the graph shows here.
        </Empty>
      )}
      <Notes box={box} />
    </section>
  );
}

function Details({ box }: { box: Box }): ReactNode {
  const { item, file, modules } = box;
  const [marks, isBroken] = [
    useStudio((state) => state.marks.get(item.key)),
    useStudio(({ files }) => files.get(file)?.isBroken),
  ];
  const kind = kindOf(item);
  return (
    <>
      <header className="pane-header">
        <KindIcon kind={kind} />
        <h2>{item.kind}</h2>
        <span className="pane-note about">
          <Prose text={kind.about} />
        </span>
        <TryButton box={box} />
        {modules.length === 1 && (
          <IconButton
            icon={SquareArrowOutUpRight}
            label={`Open ${modules[0]}`}
            onClick={() => void openProgram(modules[0]!)}
          />
        )}
        {typeof item.path.at(-1) === "number" && (
          <>
            <IconButton icon={ArrowUp} label="Move up" onClick={() => moveBy(box, -1)} />
            <IconButton icon={ArrowDown} label="Move down" onClick={() => moveBy(box, 1)} />
            <IconButton icon={Copy} label="Duplicate" onClick={() => duplicate(box)} />
          </>
        )}
        {item.role !== "file" && <IconButton icon={Trash2} label="Delete" onClick={() => remove(box)} />}
      </header>
      <div className="form">
        <fieldset disabled={isBroken}>
          <Form box={box} />
        </fieldset>
        {item.kind === "chatbot" && (
          <p className="hint">Select an agent to edit it. Its arrow unfolds its steps.</p>
        )}
        <VariableChips label="Sets" variables={marks?.sets ?? []} />
        <VariableChips label="Reads" variables={marks?.reads ?? []} />
      </div>
    </>
  );
}

function VariableChips({ label, variables }: { label: string; variables: readonly Variable[] }): ReactNode {
  return (
    variables.length > 0 && (
      <div className="chips" role="group" aria-label={label}>
        <span className="chips-label">{label}</span>
        {variables.map((variable) => (
          <VariableChip key={variable.key} variable={variable} />
        ))}
      </div>
    )
  );
}
