import { MessageCircleQuestionMark } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Question, RunDetail } from "../../toolchain/studio/runs/protocol.js";
import { useAction } from "../shell/action.js";
import { Note } from "../shell/messages.js";
import { showError } from "../state/store.js";
import { act, startRun } from "./state.js";

const SHOWN = 3;

export function Questions({ detail }: { detail: RunDetail }): ReactNode {
  const { questions } = detail;
  if (questions.length === 0) return undefined;
  return (
    <section className="questions" aria-label="Questions">
      {questions.slice(0, SHOWN).map((question) => (
        <QuestionForm key={question.id} detail={detail} question={question} />
      ))}
      {questions.length > SHOWN && <p className="hint">{questions.length - SHOWN} more are waiting.</p>}
    </section>
  );
}

/** The last answer resumes the run, unless its program has changed. */
function QuestionForm({ detail, question }: { detail: RunDetail; question: Question }): ReactNode {
  const { run, file, mismatch, status, isOwn } = detail;
  const { id, prompt, choices } = question;
  const [typed, setTyped] = useState("");
  const { isBusy, error, attempt } = useAction();
  const answer = (text: string): void =>
    attempt(async () => {
      const canResume = await act<boolean>("answer", { run, id, text });
      // This form is gone by the time that a resume is refused.
      if (canResume && file !== undefined && mismatch === undefined)
        await startRun({ file, resume: run }).catch(showError);
    });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        answer(typed);
      }}
    >
      <MessageCircleQuestionMark />
      <p className="asked">
        <small>Step {id.replace(/#.*/, "")} asks</small>
        <span>{prompt}</span>
      </p>
      {status === "running" && !isOwn ? (
        <span className="soft">Answer it in the terminal that runs it.</span>
      ) : choices ? (
        choices.map((choice) => (
          <button
            key={choice}
            type="button"
            className="button choice"
            disabled={isBusy}
            onClick={() => answer(choice)}
          >
            {choice}
          </button>
        ))
      ) : (
        <>
          <input
            aria-label={`Answer to ${id}`}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
          <button className="button primary" disabled={isBusy}>
            Answer
          </button>
        </>
      )}
      <Note tone="error" text={error} />
    </form>
  );
}
