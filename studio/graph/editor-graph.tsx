import { useMemo, type KeyboardEvent, type ReactNode } from "react";
import { itemsUnder, summary } from "../outline/outline.js";
import { Badge } from "../shell/controls.js";
import { SEVERITIES, SeverityIcon } from "../shell/messages.js";
import { canMove, defaultTarget, duplicate, move, moveBy, remove } from "../state/edits.js";
import { select, setAllOpen, setOpen, toggleVariable } from "../state/selection.js";
import { selectedBox, selectedVariable, studio, update, useStudio } from "../state/store.js";
import { Canvas, useDrawing } from "./canvas.js";
import { startDrag, useDropHandlers } from "./drag.js";
import { navigate } from "./keys.js";
import { type Decor } from "./nodes.js";
import type { Box, Scene } from "./scene.js";

const SAVING_KEYS = ["save_as", "collect", "failures", "save_results_as"];

/** It must be inside a `ReactFlowProvider`. */
export function EditorGraph({ scene }: { scene: Scene }): ReactNode {
  const [drawing, decor] = [useDrawing(scene), useDecor()];
  const dropHandlers = useDropHandlers(drawing?.scene === scene ? drawing.slots : []);
  return (
    drawing && (
      <Canvas
        drawing={drawing}
        decor={decor}
        aria-label="Steps"
        // The slots belong to an older text until the layout is done.
        aria-busy={drawing.scene !== scene}
        onBlankClick={() => update({ selected: undefined, variable: undefined, shown: scene.root.file })}
        onKeyDown={(event) => onKey(event, scene) && event.preventDefault()}
        {...dropHandlers}
      />
    )
  );
}

function onKey(event: KeyboardEvent, scene: Scene): boolean {
  const { key, altKey } = event;
  const box = selectedBox(studio());
  if (event.ctrlKey || event.metaKey) {
    if (key !== "d" || !box) return false;
    duplicate(box);
  } else if (altKey) {
    if (!box || (key !== "ArrowUp" && key !== "ArrowDown")) return false;
    moveBy(box, key === "ArrowUp" ? -1 : 1);
  } else if (key === "a" || key === "+") {
    const slot = defaultTarget(
      box?.item.role === "agent" ? ["chat-step", "agent"] : ["step", "call", "chat-step", "agent"],
    );
    if (slot) update({ dialog: { kind: "add", slot } });
  } else if ((key === "Delete" || key === "Backspace") && box) remove(box);
  else if (key === "Enter")
    document.querySelector<HTMLElement>(".form :is(textarea, input, select, .cm-content)")?.focus();
  else if (key === "Escape") update({ selected: undefined, variable: undefined });
  else return navigate(event, scene, box, select, setOpen);
  return true;
}

function useDecor(): Decor {
  const [selected, marks] = [useStudio((state) => state.selected), useStudio((state) => state.marks)];
  const [variable, report] = [useStudio(selectedVariable), useStudio((state) => state.report)];
  return useMemo(() => {
    const decorate: Decor["decorate"] = ({ item, isOpen, modules }) => {
      // A folded card shows the marks of the steps inside it.
      const all = (isOpen === false ? itemsUnder(item) : [item]).flatMap(({ key }) => marks.get(key) ?? []);
      const inModules = isOpen ? [] : (report?.problems ?? []).filter(({ file }) => modules.includes(file));
      const problems = [...all.flatMap((each) => each.problems), ...inModules];
      const severity = SEVERITIES.find((worst) => problems.some((each) => each.severity === worst));
      const roles = (["sets", "reads"] as const).filter(
        (role) => variable && all.some((each) => each[role].includes(variable)),
      );
      const savedAs = SAVING_KEYS.map((key) => summary(item.body.node, key));
      const saved = variable
        ? undefined
        : marks.get(item.key)?.sets.find(({ name }) => savedAs.includes(name));
      const badges = (
        <>
          {saved && (
            <button
              className="badge"
              data-tone="variable"
              tabIndex={-1}
              title="Show where it is set and read"
              onClick={() => toggleVariable(saved)}
            >
              → {saved.name}
            </button>
          )}
          {roles.map((role) => (
            <Badge key={role} tone={role}>{`${role} ${variable?.name}`}</Badge>
          ))}
          {severity && (
            <Badge tone={severity} title={problems.map(({ message }) => message).join("\n")}>
              <SeverityIcon severity={severity} />
              {problems.length}
            </Badge>
          )}
        </>
      );
      return { tone: variable ? (roles[0] ?? "idle") : severity, badges };
    };
    // A card may be from an older scene than the last.
    const current = ({ key }: Box): Box | undefined => studio().scene?.boxes.get(key);
    return {
      selected,
      onSelect: (box) => select(current(box)),
      onOpen: setOpen,
      onOpenAll: setAllOpen,
      decorate,
      onDragStart: (box, event) =>
        startDrag(event, {
          fits: (target) => canMove(current(box) ?? box, target),
          drop: (target) => current(box) && move(current(box)!, target),
        }),
    };
  }, [selected, marks, variable, report]);
}
