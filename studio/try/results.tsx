import { Square, X } from "lucide-react";
import { useRef, type ReactNode } from "react";
import type { Result } from "../../toolchain/studio/try/protocol.js";
import type { Box } from "../graph/scene.js";
import { costOf, countOf, Figures, Passage, StatusIcon, timeOf } from "../runs/parts.js";
import { onFirstClick } from "../runs/state.js";
import { useAction } from "../shell/action.js";
import { Badge, IconButton } from "../shell/controls.js";
import { Note } from "../shell/messages.js";
import { showError } from "../state/store.js";
import { Request } from "./request.js";
import { dismiss, isRunning, keep, stop, type Attempt } from "./state.js";

interface ColumnProps {
  readonly box: Box;
  readonly attempt: Attempt;
  /** Of the step and the values on the page. Absent while that is not known. */
  readonly version: string | undefined;
}

export function ResultColumn({ box, attempt, version }: ColumnProps): ReactNode {
  const { result, refusal } = attempt;
  const model = attempt.model ?? result?.request.model ?? "The step’s model";
  const isEarlier = result !== undefined && result.version !== version;
  const { isBusy, error, attempt: act } = useAction();
  const column = useRef<HTMLElement>(null);
  const keepAs = (as: "test" | "example"): void => {
    // An example changes the prompt, which takes these buttons away.
    column.current?.focus();
    act(() => keep(box.key, attempt, as));
  };
  const keeper = (as: "test" | "example"): ReactNode => (
    <button className="button" aria-busy={isBusy} onClick={onFirstClick(() => keepAs(as))}>
      Keep as {as}
    </button>
  );
  return (
    <article ref={column} className="try-result" aria-label={model} tabIndex={-1}>
      <header>
        <StatusIcon status={statusOf(attempt)} />
        <h4 title={model}>{model}</h4>
        {isRunning(attempt) ? (
          <IconButton icon={Square} label="Stop" onClick={() => void stop(attempt).catch(showError)} />
        ) : (
          <IconButton
            icon={X}
            label="Remove this result"
            onClick={onFirstClick(() => dismiss(box.key, attempt))}
          />
        )}
      </header>
      {isEarlier && <Badge tone="warning">Earlier prompt or values</Badge>}
      <Note tone="error" text={refusal} />
      {result && <Outcome result={result} />}
      {result?.value && !isEarlier && (
        <div className="chips">
          {keeper("test")}
          {box.item.kind === "task" && keeper("example")}
        </div>
      )}
      <Note tone="error" text={error} />
    </article>
  );
}

function statusOf({ result, refusal }: Attempt): string {
  if (!result) return refusal === undefined ? "running" : "failed";
  return result.value ? "done" : result.calls.length > 0 ? "paused" : "failed";
}

function Outcome({ result }: { result: Result }): ReactNode {
  const { request, replies, calls, value, error, warnings, spend, milliseconds } = result;
  const texts = replies.map((text, index) => (
    <Passage
      key={index}
      label={replies.length > 1 ? `Reply ${index + 1}` : "Reply"}
      kind="reply"
      text={text || (calls.length > 0 ? undefined : "")}
    />
  ));
  return (
    <>
      <Figures
        figures={{
          In: countOf(spend.inputTokens),
          Out: countOf(spend.outputTokens),
          Cost: costOf(spend),
          Time: timeOf(milliseconds),
        }}
      />
      <Note tone="error" text={error} />
      {value?.type === undefined ? (
        texts
      ) : (
        <>
          <Passage label={value.type} kind="data" text={value.text} />
          <details>
            <summary>{replies.length > 1 ? `${replies.length} replies` : "Reply"}</summary>
            {texts}
          </details>
        </>
      )}
      {calls.map((call, index) => (
        <Passage key={index} label={`Asks for ${call.name}`} kind="data" text={call.arguments} />
      ))}
      {calls.length > 0 && <Note tone="note" text="A try calls no tool, so it ends here." />}
      {warnings.map((warning) => (
        <Note key={warning} tone="warning" text={warning} />
      ))}
      <details>
        <summary>Its request</summary>
        <Request request={request} />
      </details>
    </>
  );
}
