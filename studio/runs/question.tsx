import { MessageCircleQuestionMark } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Question, RunDetail } from "../../toolchain/studio/runs/protocol.js";
import { useAction } from "../shell/action.js";
import { Note } from "../shell/note.js";
import { complain } from "../state/store.js";
import { act, startRun } from "./state.js";

const SHOWN = 3;

export function Questions({ detail }: { detail: RunDetail }): ReactNode {
  const { questions, status, isOwn } = detail;
  if (questions.length === 0) return undefined;
  const isElsewhere = status === "running" && !isOwn;
  return (
    <section className="questions" aria-label="Questions">
      {questions.slice(0, SHOWN).map((question) => (
        <QuestionForm key={question.id} detail={detail} question={question} isElsewhere={isElsewhere} />
      ))}
      {questions.length > SHOWN && <p className="hint">{questions.length - SHOWN} more wait after these.</p>}
    </section>
  );
}

interface QuestionProps {
  readonly detail: RunDetail;
  readonly question: Question;
  /** Another process holds the run, and is asking. */
  readonly isElsewhere: boolean;
}

/** The last answer resumes the run, unless its program has changed. */
function QuestionForm({
  detail: { run, file, mismatch },
  question: { id, prompt, choices },
  isElsewhere,
}: QuestionProps): ReactNode {
  const [typed, setTyped] = useState("");
  const { isBusy, error, attempt } = useAction();
  const answer = (text: string): void =>
    attempt(async () => {
      const canResume = await act<boolean>("answer", { run, id, text });
      // This form is gone by the time that a resume is refused.
      if (canResume && file !== undefined && mismatch === undefined)
        await startRun({ file, resume: run }).catch(complain);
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
      {isElsewhere ? (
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
