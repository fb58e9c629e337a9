import { ChevronLeft, ChevronRight, Pencil, X } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import type { Row, RunDetail, StepDetail } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { IconButton } from "../shell/icon-button.js";
import { Note } from "../shell/note.js";
import { isStep, titleOf, type BoxFinder } from "./boxes.js";
import { EventView } from "./events.js";
import { Figures, figuresOf, Passage, StatusIcon, Values } from "./parts.js";
import { unlessSame, usePolled } from "./polling.js";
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
        {result !== undefined && (
          <Passage label="Result" kind="reply">
            {result}
          </Passage>
        )}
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
  const { value: step, error } = usePolled<StepDetail>(
    `${detail.run} ${id}`,
    unlessSame(() => get("runs/step", { run: detail.run, step: id })),
    () => (status === "running" ? 200 : 1000),
  );
  const [isEditing, setEditing] = useState(false);
  const box = find(id);
  // The same written step, in other rounds of a loop.
  const repeated = box && isStep(box, id) && box.id.includes("*") ? box : undefined;
  const rounds = useMemo(
    () =>
      repeated ? detail.rows.filter((each) => find(each.id) === repeated && isStep(repeated, each.id)) : [],
    [detail.rows, find, repeated],
  );
  const at = rounds.findIndex((each) => each.id === id);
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
        {rounds.length > 1 && (
          <>
            <IconButton
              icon={ChevronLeft}
              label="The round before"
              disabled={at < 1}
              onClick={() => onSelect(rounds[at - 1]?.id)}
            />
            <small className="round">
              {(at + 1).toLocaleString("en")} of {rounds.length.toLocaleString("en")}
            </small>
            <IconButton
              icon={ChevronRight}
              label="The next round"
              disabled={at === rounds.length - 1}
              onClick={() => onSelect(rounds[at + 1]?.id)}
            />
          </>
        )}
        <IconButton icon={X} label="Back to the overview" onClick={() => onSelect(undefined)} />
      </header>
      <div className="inspection">
        <div className="step-summary">
          {spend && (
            <Figures
              figures={figuresOf(spend, start === undefined || end === undefined ? undefined : end - start)}
            />
          )}
          {hasPrompt && box && (
            <button className="button" onClick={() => setEditing(true)}>
              <Pencil /> Edit and replay
            </button>
          )}
        </div>
        <Note tone="error" text={error ?? (status === "failed" ? detail.message : undefined)} />
        {step?.events.length === 0 && step.pending === undefined && written && (
          <Passage label="As written">{written}</Passage>
        )}
        {step?.events.map((event) => (
          <EventView key={event.line} event={event} />
        ))}
        {step?.pending !== undefined && <Passage label="Prompt">{step.pending}</Passage>}
        {step?.streaming !== undefined && (
          <Passage label="Reply so far" kind="reply">
            {step.streaming}
          </Passage>
        )}
        <Values title="Reads" values={step?.reads} />
        <Values title="Sets" values={step?.sets} />
        {step && !step.reads && detail.mismatch !== undefined && (
          <Note tone="note" text={`Its variables cannot be worked out. ${detail.mismatch}`} />
        )}
      </div>
      {isEditing && box && (
        <PromptDialog detail={detail} step={id} box={box} onClose={() => setEditing(false)} />
      )}
    </section>
  );
}
