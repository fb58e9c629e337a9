import { History, Play, Square } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { RunDetail, RunList } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { useAction } from "../shell/action.js";
import { Badge, Options } from "../shell/controls.js";
import { Banner } from "../shell/messages.js";
import { itemOf } from "./boxes.js";
import { Figures, figuresOf, startOf, StatusBadge } from "./parts.js";
import { usePolled } from "./polling.js";
import { BudgetDialog } from "./start-dialog.js";
import { act, onFirstClick, openRun, startRun } from "./state.js";

const WAITS_SHOWN = 3;
const CRASHED = "Its process ended unexpectedly. Resuming repeats no paid call.";

interface HeaderProps {
  readonly detail: RunDetail;
  /** The one to resume or replay it with. */
  readonly file: string | undefined;
  readonly onChooseFile: (file: string) => void;
  readonly onSelect: (id: string) => void;
}

export function RunHeader({ detail, file, onChooseFile, onSelect }: HeaderProps): ReactNode {
  const { run, revision, workflow, status, files, isOwn, isOverBudget, owner, questions, waits, failedStep } =
    detail;
  const { isBusy, error, attempt } = useAction();
  const [isBudgeting, setBudgeting] = useState(false);
  const { value: list } = usePolled<RunList>(workflow, 2000, () => get("runs/list", { workflow }));
  const others = list?.runs.filter((each) => each.run !== run) ?? [];
  const isRunning = status === "running" || status === "waiting";
  const canResume =
    file !== undefined &&
    owner === undefined &&
    !isRunning &&
    !["done", "partial"].includes(status) &&
    (questions.length === 0 || waits.length > 0);
  const message = messageOf(detail);
  return (
    <>
      <header className="run-header">
        <div className="run-title">
          <h2>
            <span>{workflow}</span> <StatusBadge status={status} />
            {detail.isScripted && <Badge tone="plain">scripted</Badge>}
          </h2>
          <small>
            {startOf(detail)}
            {detail.isReplay && " · a replay"}
          </small>
        </div>
        <Figures figures={figuresOf(detail.usage, detail.milliseconds)} />
        {files.length > 1 && (
          <select
            aria-label="The run’s workflow"
            value={file}
            onChange={({ target }) => onChooseFile(target.value)}
          >
            <Options values={files} />
          </select>
        )}
        {others.length > 0 && (
          <select aria-label="Compare with" value="" onChange={({ target }) => openRun(run, target.value)}>
            <option value="" hidden>
              Compare with…
            </option>
            {others.map((each) => (
              <option key={each.run} value={each.run}>
                {[startOf(each), each.status, each.label.slice(0, 60)].filter(Boolean).join(" · ")}
              </option>
            ))}
          </select>
        )}
        {file !== undefined && !isRunning && (
          <button
            className="button"
            disabled={isBusy}
            title="A new run that reuses the unchanged calls of this one"
            onClick={onFirstClick(() => attempt(() => startRun({ file, replay: run })))}
          >
            <History /> Replay
          </button>
        )}
        {canResume && (
          <button
            className="button primary"
            disabled={isBusy}
            onClick={onFirstClick(() =>
              isOverBudget
                ? setBudgeting(true)
                : attempt(() => startRun({ file, resume: { run, revision } })),
            )}
          >
            <Play /> Resume
          </button>
        )}
        {isOwn && (
          <button
            className="button"
            disabled={isBusy}
            onClick={onFirstClick(() => attempt(() => act("stop", { run })))}
          >
            <Square /> Stop
          </button>
        )}
      </header>
      {error !== undefined && <Banner tone="error" text={error} />}
      {message !== undefined && (
        <Banner tone={status === "failed" ? "error" : "warning"} text={message}>
          {failedStep !== undefined && (
            <button className="button" onClick={() => onSelect(failedStep)}>
              Show the step
            </button>
          )}
        </Banner>
      )}
      {waits.slice(0, WAITS_SHOWN).map(({ step, text }) => (
        <Banner key={step} tone="warning" text={`Step ${step} waits ${text}.`} />
      ))}
      {isBudgeting && file !== undefined && (
        <BudgetDialog detail={detail} file={file} onClose={() => setBudgeting(false)} />
      )}
    </>
  );
}

function messageOf({
  status,
  message,
  failedStep,
  rows,
  isOverBudget,
  isTracing,
  questions,
  waits,
}: RunDetail): string | undefined {
  if (status === "crashed") return CRASHED;
  if (status === "paused" && !isOverBudget && questions.length + waits.length > 0) return undefined;
  if (status !== "failed") return message;
  if (failedStep === undefined)
    return isTracing ? message : `${message}\nThe journal does not say which step failed.`;
  const item = itemOf(rows, failedStep);
  return `Step ${failedStep} failed${item === undefined ? "" : ` on the item “${item}”`}: ${message}`;
}
