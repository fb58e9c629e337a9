import { useEffect, useId, type KeyboardEvent, type ReactNode } from "react";
import { Refusal, type Edit } from "../../toolchain/yaml-edit/index.js";
import { Prose } from "../shell/messages.js";
import { setDraft } from "../state/drafts.js";
import { tryEdit } from "../state/edits.js";
import { studio, useStudio } from "../state/store.js";
import type { Subject } from "./subject.js";
import { useSuggestions, type Syntax } from "./suggestions.js";

/** What ties a control to its label. */
export interface Labelled {
  readonly label: string;
  readonly id?: string;
  readonly describedBy?: string;
  readonly takesFocus?: boolean;
}

interface TextBoxProps extends Labelled {
  readonly subject: Subject;
  readonly value: string;
  readonly placeholder?: string;
  /** Without it, nothing is completed. */
  readonly syntax?: Syntax;
  /** Throws a `Refusal` if the text cannot be taken. */
  readonly editFor: (text: string) => Edit;
  readonly onWritten?: (text: string) => void;
}

/** Writes to the file when it is left, so that what is half typed never changes the quoting, and undo takes it all back. */
export function TextBox(props: TextBoxProps): ReactNode {
  const { subject, label, value, syntax, editFor } = props;
  const { box, path, node } = subject;
  const { file, item } = box;
  const place = {
    file,
    item: item.key,
    path: path.slice(item.path.length),
    label,
    isYaml: syntax === "yaml",
  };
  // With the value in its key, a draft is never written over a value that its author did not see.
  const key = JSON.stringify([place, value]);
  const [draft, errorId] = [useStudio(({ drafts }) => drafts.get(key)), useId()];
  const type = (text: string): void => setDraft(key, text === value ? undefined : { ...place, text });
  const suggestions = useSuggestions(box, syntax, editFor, type);
  useEffect(() => () => refuse(key, "Its field went away before it was written."), [key]);

  const isMultiline = syntax === "prose" || syntax === "yaml" || value.includes("\n");
  const isInvalid = useStudio(({ marks }) =>
    (marks.get(item.key)?.problems ?? []).some(
      ({ severity, from }) =>
        severity === "error" && syntax && node && node.span.start <= from && from < node.span.end,
    ),
  );

  const commit = (): void => {
    suggestions.close();
    // A save leaves the field and comes back before React has drawn it again.
    const pending = studio().drafts.get(key);
    if (!pending) return;
    const refusal = refusalOf(() => tryEdit(box, editFor(pending.text)));
    setDraft(key, refusal && { ...pending, refusal: refusal.message });
    if (!refusal) props.onWritten?.(pending.text);
  };
  const onKeyDown = (event: KeyboardEvent<HTMLTextAreaElement>): void => {
    if (event.nativeEvent.isComposing) return;
    if (suggestions.onKey(event)) return event.preventDefault();
    if (event.key !== "Enter" || event.shiftKey || (isMultiline && !event.ctrlKey && !event.metaKey)) return;
    event.preventDefault();
    commit();
  };
  return (
    <div className="text-box">
      <textarea
        id={props.id}
        rows={1}
        className={syntax === "yaml" ? "mono" : undefined}
        value={draft?.text ?? value}
        placeholder={props.placeholder}
        autoFocus={props.takesFocus}
        spellCheck={false}
        aria-label={label}
        aria-invalid={isInvalid || draft?.refusal !== undefined}
        aria-describedby={draft?.refusal ? errorId : props.describedBy}
        data-draft={draft !== undefined}
        data-multiline={isMultiline}
        onChange={({ target }) => {
          type(target.value);
          suggestions.follow(target);
        }}
        onClick={({ currentTarget }) => suggestions.onClick(currentTarget)}
        onBlur={commit}
        onKeyDown={onKeyDown}
        {...suggestions.attributes}
      />
      {suggestions.list}
      {draft?.refusal && (
        <p id={errorId} className="field-error" role="alert">
          <Prose text={draft.refusal} />
        </p>
      )}
    </div>
  );
}

function refuse(key: string, reason: string): void {
  const draft = studio().drafts.get(key);
  if (draft && draft.refusal === undefined) setDraft(key, { ...draft, refusal: reason });
}

function refusalOf(work: () => Refusal | undefined): Refusal | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}
