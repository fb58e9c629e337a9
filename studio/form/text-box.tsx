import { useId, useRef, useState, type AriaAttributes, type KeyboardEvent, type ReactNode } from "react";
import { Options } from "../shell/controls.js";
import { Prose } from "../shell/messages.js";
import { showError } from "../state/store.js";

interface TextBoxProps extends AriaAttributes {
  readonly id?: string;
  readonly value: string;
  readonly isCode?: boolean;
  readonly isMultiline?: boolean;
  readonly suggestions?: readonly string[];
  readonly autoFocus?: boolean;
  /** Returns the reason, if the text cannot be taken. */
  readonly onCommit: (text: string) => string | undefined;
}

/** Writes to the file when it is left, so that what is half typed never changes the quoting, and undo takes it all back. */
export function TextBox(props: TextBoxProps): ReactNode {
  const { value, isCode, isMultiline, suggestions, onCommit, ...rest } = props;
  const list = useId();
  const [draft, setDraft] = useState<string>();
  const [refusal, setRefusal] = useState<string>();
  // A save leaves the field and comes back before React has drawn it again.
  const pending = useRef<string>(undefined);
  const type = (text: string | undefined): void => setDraft((pending.current = text));

  const commit = (): void => {
    const refused =
      pending.current === undefined || pending.current === value ? undefined : onCommit(pending.current);
    setRefusal(refused);
    if (refused === undefined) type(undefined);
    // The form may be replaced before the error in it is seen.
    else showError(refused);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Escape" && refusal) type(undefined);
    const isDone =
      event.key === "Enter" &&
      !event.shiftKey &&
      !event.nativeEvent.isComposing &&
      (!isMultiline || event.ctrlKey || event.metaKey);
    if (!isDone) return;
    event.preventDefault();
    commit();
  };
  const shared = {
    ...rest,
    value: draft ?? value,
    spellCheck: false,
    "data-draft": draft !== undefined,
    "data-multiline": isMultiline,
    onChange: ({ target }: { target: { value: string } }) => type(target.value),
    onBlur: commit,
    onKeyDown,
  };
  return (
    <>
      {suggestions ? (
        <input {...shared} list={list} />
      ) : (
        <textarea {...shared} className={isCode ? "mono" : undefined} rows={1} />
      )}
      {suggestions && (
        <datalist id={list}>
          <Options values={suggestions} />
        </datalist>
      )}
      {refusal && (
        <p className="field-error" role="alert">
          <Prose text={refusal} />
        </p>
      )}
    </>
  );
}
