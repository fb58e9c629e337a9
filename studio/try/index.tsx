/** Takes the graph's place. The prompt is edited in the step's form, beside it. */

import { FlaskConical, Play, X } from "lucide-react";
import { useEffect, useRef, type KeyboardEvent, type ReactNode } from "react";
import type { Box } from "../graph/scene.js";
import { onFirstClick } from "../runs/state.js";
import { Empty, IconButton } from "../shell/controls.js";
import { Note } from "../shell/messages.js";
import { selectedBox, useStudio } from "../state/store.js";
import { usePreview } from "./preview.js";
import { Request } from "./request.js";
import { ResultColumn } from "./results.js";
import {
  canTry,
  change,
  isRunning,
  MAX_MODELS,
  modelsOf,
  setTrying,
  sheetOf,
  start,
  useIsTrying,
  useTry,
} from "./state.js";
import { Variables } from "./variables.js";

export function TryButton({ box }: { box: Box }): ReactNode {
  const isOpen = useIsTrying();
  return (
    canTry(box) && (
      <button
        className="button try-toggle"
        aria-pressed={isOpen}
        onClick={onFirstClick(() => setTrying(!isOpen))}
      >
        <FlaskConical /> Try
      </button>
    )
  );
}

export function TryPane(): ReactNode {
  const box = useStudio(selectedBox);
  const pane = useRef<HTMLElement>(null);
  useEffect(() => pane.current?.focus(), []);
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    setTrying(false);
  };
  return (
    <section ref={pane} className="pane try" aria-label="Try" tabIndex={-1} onKeyDown={onKeyDown}>
      <header className="pane-header">
        <FlaskConical />
        <h2>Try {canTry(box) ? box.item.title || `step ${box.id}` : "one step"}</h2>
        <span className="pane-note about">Edit its prompt in the form. No tool is called.</span>
        <IconButton icon={X} label="Back to the graph" onClick={() => setTrying(false)} />
      </header>
      {canTry(box) ? (
        <Trial key={box.key} box={box} />
      ) : (
        <Empty icon={FlaskConical} title="No model step is selected">
          Put the cursor in a task or a step of the YAML, or go back to the graph.
        </Empty>
      )}
    </section>
  );
}

function Trial({ box }: { box: Box }): ReactNode {
  const { key } = box;
  const sheet = useTry((state) => sheetOf(key, state));
  const { preview, error, isCurrent } = usePreview(key, sheet);
  const drafts = [...useStudio((state) => state.drafts).values()];
  const isShown = isCurrent && error === undefined && drafts.length === 0;
  const results = useRef<HTMLElement>(null);
  const latest = sheet.attempts[0]?.id;
  useEffect(() => void results.current?.scrollTo({ left: 0 }), [latest]);

  const missing = isShown ? (preview?.variables ?? []).filter(({ isMissing }) => isMissing) : [];
  const obstacle = [
    modelsOf(sheet).length > MAX_MODELS && `Name at most ${MAX_MODELS} models.`,
    drafts.some(({ refusal }) => refusal !== undefined) &&
      "Correct or discard the text under the form first.",
    missing.length > 0 && `Give a value for ${missing.map(({ name }) => name).join(", ")}.`,
  ].find((each) => each !== false);
  const isOff = obstacle !== undefined || sheet.attempts.some(isRunning);
  const run = (): void => void (isOff || start(key));
  return (
    <>
      <div className="try-body">
        {preview && <Variables id={key} sheet={sheet} preview={preview} />}
        <section aria-label="Request" aria-busy={!isShown}>
          <h3>Request {drafts.length > 0 && <small>follows when you leave the field</small>}</h3>
          <Note tone="error" text={error ?? preview?.problem} />
          {error === undefined &&
            preview?.notes.map((note) => <Note key={note} tone="warning" text={note} />)}
          {error === undefined && preview?.request && <Request request={preview.request} />}
        </section>
      </div>
      {sheet.attempts.length > 0 && (
        <section ref={results} className="try-results" aria-label="Results">
          {sheet.attempts.map((attempt) => (
            <ResultColumn
              key={attempt.id}
              box={box}
              attempt={attempt}
              version={isShown ? preview?.version : undefined}
            />
          ))}
        </section>
      )}
      <div
        className="try-line try-bar"
        // A key that is held down would pay again as each try ends.
        onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
      >
        <input
          aria-label="Models"
          placeholder="The step’s model, or several with commas"
          spellCheck={false}
          value={sheet.models}
          onChange={({ target }) => change(key, { models: target.value })}
          onKeyDown={({ key: pressed, repeat, nativeEvent }) =>
            pressed === "Enter" && !repeat && !nativeEvent.isComposing && run()
          }
        />
        <span className="hint" role="status">
          {obstacle}
        </span>
        <button className="button primary" aria-disabled={isOff} onClick={onFirstClick(run)}>
          <Play /> Run
        </button>
      </div>
    </>
  );
}
