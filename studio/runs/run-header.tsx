import { History, Play, Square } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { RunDetail, RunSummary } from "../../toolchain/studio/runs/protocol.js";
import { useAction } from "../shell/action.js";
import { Badge, Options } from "../shell/controls.js";
import { Banner } from "../shell/messages.js";
import { Figures, figuresOf, startOf, StatusBadge, statusOf } from "./parts.js";
import { BudgetDialog } from "./start-dialog.js";
import { act, openRun, startRun } from "./state.js";

const WAITS_SHOWN = 3;
const CRASHED = "Its process ended unexpectedly. Resuming repeats no paid call.";

interface HeaderProps {
  readonly detail: RunDetail;
  readonly runs: readonly RunSummary[];
  readonly onChooseFile: (file: string) => void;
}

export function RunHeader({ detail, runs, onChooseFile }: HeaderProps): ReactNode {
  const { run, workflow, status, file, files, isOwn, questions, waits = [] } = detail;
  const { isBusy, error, attempt } = useAction();
  const [isBudgeting, setBudgeting] = useState(false);
  const others = runs.filter((each) => each.run !== run && each.workflow === workflow);
  const isOverBudget = status === "paused" && /budget/.test(detail.message ?? "");
  const canResume =
    file !== undefined &&
    !["running", "done", "partial"].includes(status) &&
    (questions.length === 0 || waits.length > 0);
  const isAsking = status === "paused" && !isOverBudget && questions.length + waits.length > 0;
  const message = error ?? (status === "crashed" ? CRASHED : isAsking ? undefined : detail.message);
  return (
    <>
      <header className="run-header">
        <div className="run-title">
          <h2>
            <span>{workflow}</span> <StatusBadge status={statusOf(detail)} />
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
                {startOf(each)} · {each.status}
              </option>
            ))}
          </select>
        )}
        {file !== undefined && status !== "running" && (
          <button
            className="button"
            disabled={isBusy}
            title="A new run that reuses the unchanged calls of this one"
            onClick={() => attempt(() => startRun({ file, replay: run }))}
          >
            <History /> Replay
          </button>
        )}
        {canResume && (
          <button
            className="button primary"
            disabled={isBusy}
            onClick={() =>
              isOverBudget ? setBudgeting(true) : attempt(() => startRun({ file, resume: run }))
            }
          >
            <Play /> Resume
          </button>
        )}
        {isOwn && (
          <button className="button" disabled={isBusy} onClick={() => attempt(() => act("stop", { run }))}>
            <Square /> Stop
          </button>
        )}
      </header>
      {message !== undefined && (
        <Banner tone={error !== undefined || status === "failed" ? "error" : "warning"} text={message} />
      )}
      {waits.slice(0, WAITS_SHOWN).map(({ step, text }) => (
        <Banner key={step} tone="warning" text={`Step ${step} waits ${text}.`} />
      ))}
      {isBudgeting && <BudgetDialog detail={detail} onClose={() => setBudgeting(false)} />}
    </>
  );
}
