import { ChevronLeft, ChevronRight, Pencil, X } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import type { Row, RunDetail, StepDetail } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { IconButton } from "../shell/controls.js";
import { Note } from "../shell/messages.js";
import { isStep, titleOf, type BoxFinder } from "./boxes.js";
import { EventView } from "./events.js";
import { Figures, figuresOf, Passage, StatusIcon, Values } from "./parts.js";
import { usePolled } from "./polling.js";
import { PromptDialog } from "./prompt-dialog.js";

export function Overview({ detail }: { detail: RunDetail }): ReactNode {
  const { run, inputs, result, notices, mismatch } = detail;
  return (
    <section className="pane" aria-label="The run">
      <header className="pane-header">
        <h2 className="flush">Overview</h2>
        <span className="pane-note">Select a step to look inside it</span>
      </header>
      <div className="inspection">
        <Note tone="warning" text={mismatch} />
        <Passage label="Result" kind="reply" text={result} />
        <Values title="Inputs" values={inputs} />
        {notices.map((text, index) => (
          <Note key={index} tone="note" text={text} />
        ))}
        <section>
          <h3>Folder</h3>
          <code className="soft">{run}</code>
        </section>
      </div>
    </section>
  );
}

interface StepPanelProps {
  readonly detail: RunDetail;
  readonly row: Row;
  readonly find: BoxFinder;
  readonly onSelect: (id: string | undefined) => void;
}

export function StepPanel({ detail, row, find, onSelect }: StepPanelProps): ReactNode {
  const { id, status, spend, start, end } = row;
  const pause = status === "running" ? 200 : 1000;
  const { value: step, error } = usePolled<StepDetail>(`${detail.run} ${id}`, pause, () =>
    get("runs/step", { run: detail.run, step: id }),
  );
  const [isEditing, setEditing] = useState(false);
  const box = find(id);
  // The same written step, in other iterations of a loop.
  const repeated = box && isStep(box, id) && box.id.includes("*") ? box : undefined;
  const iterations = useMemo(
    () =>
      repeated ? detail.rows.filter((each) => find(each.id) === repeated && isStep(repeated, each.id)) : [],
    [detail.rows, find, repeated],
  );
  const time = start === undefined || end === undefined ? undefined : end - start;
  const at = iterations.findIndex((each) => each.id === id);
  const { title, detail: written } = titleOf(row, find);
  const hasPrompt =
    step?.events.some(({ kind }) => kind === "model") ||
    (box && isStep(box, id) && /^(task|step)$/.test(box.item.kind));

  return (
    <section className="pane" aria-label="The step">
      <header className="pane-header">
        <StatusIcon status={status} />
        <h2>{title || "Step"}</h2>
        <span className="pane-note about">{id}</span>
        {iterations.length > 1 && (
          <>
            <IconButton
              icon={ChevronLeft}
              label="Previous iteration"
              disabled={at < 1}
              onClick={() => onSelect(iterations[at - 1]?.id)}
            />
            <small className="iteration">
              {(at + 1).toLocaleString("en")} of {iterations.length.toLocaleString("en")}
            </small>
            <IconButton
              icon={ChevronRight}
              label="Next iteration"
              disabled={at === iterations.length - 1}
              onClick={() => onSelect(iterations[at + 1]?.id)}
            />
          </>
        )}
        <IconButton icon={X} label="Back to the overview" onClick={() => onSelect(undefined)} />
      </header>
      <div className="inspection">
        <div className="step-summary">
          {spend && <Figures figures={figuresOf(spend, time)} />}
          {hasPrompt && box && (
            <button className="button" onClick={() => setEditing(true)}>
              <Pencil /> Edit and replay
            </button>
          )}
        </div>
        <Note tone="error" text={error ?? (status === "failed" ? detail.message : undefined)} />
        {step?.events.length === 0 && step.pending === undefined && written && (
          <Passage label="As written" text={written} />
        )}
        {step?.events.map((event) => (
          <EventView key={event.line} event={event} />
        ))}
        <Passage label="Prompt" text={step?.pending} />
        <Passage label="Reply so far" kind="reply" text={step?.streaming} />
        <Values title="Reads" values={step?.reads} />
        <Values title="Sets" values={step?.sets} />
        {step && !step.reads && detail.mismatch !== undefined && (
          <Note tone="note" text={`Its variables cannot be recovered. ${detail.mismatch}`} />
        )}
      </div>
      {isEditing && box && (
        <PromptDialog detail={detail} step={id} box={box} onClose={() => setEditing(false)} />
      )}
    </section>
  );
}
