import { ChevronLeft, ChevronRight, Pencil, X } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import type { Row, RunDetail, StepDetail } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { IconButton } from "../shell/controls.js";
import { Note } from "../shell/messages.js";
import { isStep, itemOf, titleOf, type BoxFinder } from "./boxes.js";
import { EventView } from "./events.js";
import { countOf, Figures, figuresOf, Passage, StatusIcon, Values } from "./parts.js";
import { usePolled } from "./polling.js";
import { PromptDialog } from "./prompt-dialog.js";

export function Overview({ detail }: { detail: RunDetail }): ReactNode {
  const { run, inputs, result, notices, isEdited, program, unknown } = detail;
  return (
    <section className="pane" aria-label="The run">
      <header className="pane-header">
        <h2 className="flush">Overview</h2>
        <span className="pane-note">Select a step to look inside it</span>
      </header>
      <div className="inspection">
        <Note
          tone="note"
          text={isEdited ? "The program has been edited since. This is the program as it ran." : undefined}
        />
        <Note tone="warning" text={program && unknown} />
        <Passage label="Result" kind="reply" text={result?.text} run={run} files={result?.files} />
        <Values title="Inputs" values={inputs} run={run} />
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
  /** The file that a replay would run. */
  readonly file: string | undefined;
  readonly find: BoxFinder | undefined;
  readonly onSelect: (id: string | null) => void;
}

export function StepPanel({ detail, row, file, find, onSelect }: StepPanelProps): ReactNode {
  const { id, status, spend, start, end } = row;
  const { run } = detail;
  const pause = status === "running" || detail.isTracing ? 200 : 1000;
  const { value: step, error } = usePolled<StepDetail>(`${run} ${id}`, pause, () =>
    get("runs/step", { run, step: id }),
  );
  // The dialog keeps the step that it was opened on, whatever the run does meanwhile.
  const [editing, setEditing] = useState<{
    step: string;
    instruction: NonNullable<StepDetail["instruction"]>;
  }>();
  const box = find?.(id);
  // The same written step, in other iterations of a loop.
  const repeated = box && isStep(box, id) && box.id.includes("*") ? box : undefined;
  const iterations = useMemo(
    () =>
      repeated ? detail.rows.filter((each) => find?.(each.id) === repeated && isStep(repeated, each.id)) : [],
    [detail.rows, find, repeated],
  );
  const time = start === undefined || end === undefined ? undefined : end - start;
  const at = iterations.findIndex((each) => each.id === id);
  const { title, detail: written } = titleOf(row, find);
  const instruction = step?.instruction;
  const item = itemOf(detail.rows, id);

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
              onClick={() => onSelect(iterations[at - 1]!.id)}
            />
            <small className="iteration">
              {countOf(at + 1)} of {countOf(iterations.length)}
            </small>
            <IconButton
              icon={ChevronRight}
              label="Next iteration"
              disabled={at === iterations.length - 1}
              onClick={() => onSelect(iterations[at + 1]!.id)}
            />
          </>
        )}
        <IconButton icon={X} label="Back to the overview" onClick={() => onSelect(null)} />
      </header>
      <div className="inspection">
        <div className="step-summary">
          {spend && <Figures figures={figuresOf(spend, time)} />}
          {instruction && file !== undefined && (
            <button className="button" onClick={() => setEditing({ step: id, instruction })}>
              <Pencil /> Edit and replay
            </button>
          )}
        </div>
        <Note tone="error" text={error} />
        {!step?.events.some(({ warning }) => warning === row.error) && (
          <Note tone={status === "failed" ? "error" : "warning"} text={row.error} />
        )}
        <Note
          tone="note"
          text={status === "stopped" ? "It was cut short by a failure elsewhere." : undefined}
        />
        <Passage label="Item" text={item} />
        {step?.events.length === 0 && step.pending === undefined && written && (
          <Passage label="As written" text={written} />
        )}
        {step?.events.map((event) => (
          <EventView key={event.line} run={run} event={event} />
        ))}
        {step?.pending && (
          <Passage
            run={run}
            {...step.pending}
            label={
              step.pending.label +
              (status === "stopped" || status === "paused" ? " (no result is recorded)" : "")
            }
          />
        )}
        <Passage label="Reply so far" kind="reply" text={step?.streaming} />
        <Values title="Reads" values={step?.reads} run={run} />
        <Values title="Sets" values={step?.sets} run={run} />
        {step && !step.reads && detail.unknown !== undefined && (
          <Note
            tone="note"
            text={
              row.error === undefined
                ? "Its variables are unknown."
                : "Its variables, and any request that got no reply, are unknown."
            }
          />
        )}
      </div>
      {editing && file !== undefined && (
        <PromptDialog run={run} file={file} {...editing} onClose={() => setEditing(undefined)} />
      )}
    </section>
  );
}
