import type { RefObject, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { MAX_MESSAGE_LENGTH } from "../../../../../chat/lines.js";
import type { Session } from "../session.js";
import { canSend, type ChatState } from "../state.js";
import { WORDS } from "../words.js";

interface ComposerProps {
  readonly session: Session;
  readonly state: ChatState;
  readonly field: RefObject<HTMLTextAreaElement | null>;
}

export function Composer({ session, state, field }: ComposerProps): VNode {
  const excess = state.draft.trim().length - MAX_MESSAGE_LENGTH;
  const isReady = canSend(state);
  const [wasEarly, setEarly] = useState(false);
  useEffect(() => setEarly(false), [state.draft]);

  const submit = (event: Event): void => {
    event.preventDefault();
    field.current?.focus();
    // A second press may come before the page is drawn again, so `state` is too old.
    const { state: now } = session;
    const { length } = now.draft.trim();
    if (length === 0 || length > MAX_MESSAGE_LENGTH) return;
    if (canSend(now)) session.sendDraft();
    else setEarly(true);
  };

  const early = wasEarly && (isReady ? WORDS.sendNow : WORDS.notYet);
  return (
    <form onSubmit={submit}>
      <p id="hint" class="problem" role="alert">
        {excess > 0 ? WORDS.tooLong(excess, MAX_MESSAGE_LENGTH) : early}
      </p>
      <textarea
        ref={field}
        rows={1}
        dir="auto"
        autocomplete="off"
        enterkeyhint="send"
        placeholder={WORDS.placeholder}
        aria-label={WORDS.field}
        aria-describedby="hint"
        aria-invalid={excess > 0}
        value={state.draft}
        onInput={({ currentTarget }) => session.setDraft(currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event)}
      />
      <button class="primary" aria-disabled={!isReady || excess > 0}>
        {WORDS.send}
      </button>
    </form>
  );
}
