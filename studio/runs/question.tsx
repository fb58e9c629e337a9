import { MessageCircleQuestionMark } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import type { Answer, Question, RunDetail } from "../../toolchain/studio/runs/protocol.js";
import { Note } from "../shell/messages.js";
import { showError } from "../state/store.js";
import { draftKey, setDraft, useDrafts } from "./drafts.js";
import { countOf, dateOf, Passage, Values } from "./parts.js";
import { act, INBOX, onFirstClick, openRun } from "./state.js";

const SHOWN = 3;
/** A choice that has just come under the pointer cannot have been read yet. */
const SETTLING_MS = 500;

export function Questions({ detail: { run, questions } }: { detail: RunDetail }): ReactNode {
  return (
    <section className="questions" aria-label="Questions">
      <UnusedAnswers run={run} open={questions.map((question) => ({ run, question }))} isComplete />
      {questions.slice(0, SHOWN).map((question, index) => (
        <QuestionForm key={question.version} run={run} question={question} place={index} />
      ))}
      {questions.length > SHOWN && (
        <button className="button more" onClick={() => openRun(INBOX)}>
          {countOf(questions.length - SHOWN)} more in the inbox
        </button>
      )}
    </section>
  );
}

interface QuestionProps {
  readonly run: string;
  readonly question: Question;
  /** In its list. */
  readonly place: number;
}

export function QuestionForm({ run, question, place }: QuestionProps): ReactNode {
  const { id, version, prompt, choices, elsewhere, until } = question;
  const key = draftKey(run, question);
  const draft = useDrafts((drafts) => drafts[key]);
  const [settledAt, settle] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(settle, SETTLING_MS, place);
    return () => clearTimeout(timer);
  }, [place]);
  // The form stays until the next poll, and must not take a second answer meanwhile.
  const [isAnswered, setAnswered] = useState(false);
  const isBusy = isAnswered || draft?.isSending === true;

  const answer = async (text: string): Promise<void> => {
    if (isBusy) return;
    setDraft(key, { run, prompt, text, isSending: true });
    try {
      const problem = await act<string | null>("answer", { run, version, text } satisfies Answer);
      setAnswered(true);
      setDraft(key, undefined);
      if (problem !== null) showError(`The run has its answer, and was not resumed. ${problem}`);
    } catch (error) {
      setDraft(key, { run, prompt, text, refusal: error instanceof Error ? error.message : String(error) });
    }
  };
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        void answer(draft?.text ?? "");
      }}
    >
      <MessageCircleQuestionMark />
      <p className="asked">
        <small>
          Step {id.replace(/#.*/, "")} asks{until !== undefined && `, until ${dateOf(until)}`}
        </small>
        <span>{prompt}</span>
      </p>
      {elsewhere !== undefined ? (
        <span className="soft">{elsewhere}</span>
      ) : choices ? (
        choices.map((choice) => (
          <button
            key={choice}
            type="button"
            className="button choice"
            disabled={isBusy || settledAt !== place}
            onClick={onFirstClick(() => void answer(choice))}
          >
            {choice}
          </button>
        ))
      ) : (
        <>
          <input
            aria-label={`Answer to ${id}`}
            placeholder={question.default === undefined ? undefined : `${question.default} (default)`}
            value={draft?.text ?? ""}
            readOnly={isBusy}
            onChange={({ target: { value: text } }) =>
              setDraft(key, text ? { run, prompt, text } : undefined)
            }
          />
          <button
            className="button primary"
            disabled={isBusy}
            onClick={(event) => event.detail > 1 && event.preventDefault()}
          >
            Answer
          </button>
        </>
      )}
      <Values title="Arguments" values={question.arguments} run={run} />
      <Note tone="error" text={draft?.refusal} />
    </form>
  );
}

interface UnusedProps {
  /** Absent for those of every run. */
  readonly run?: string;
  readonly open: readonly { run: string; question: Question }[];
  /** Whether `open` has every question that waits. */
  readonly isComplete: boolean;
}

/** What the user typed or chose for a question that is gone stays until it is dismissed. */
export function UnusedAnswers({ run, open, isComplete }: UnusedProps): ReactNode {
  const keys = new Set(open.map((each) => draftKey(each.run, each.question)));
  return Object.entries(useDrafts())
    .filter(([key, draft]) => !keys.has(key) && !draft.isSending && draft.run === (run ?? draft.run))
    .filter(([, { refusal }]) => isComplete || refusal !== undefined)
    .map(([key, { prompt, text, refusal }]) => (
      <div key={key} className="unused">
        <Note tone="error" text={refusal ?? "The question no longer waits. Your answer was not used."} />
        <Passage label={`Your answer to: ${prompt}`} text={text} />
        <button className="button" onClick={onFirstClick(() => setDraft(key, undefined))}>
          Dismiss
        </button>
      </div>
    ));
}
