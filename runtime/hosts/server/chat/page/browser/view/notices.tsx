import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Session } from "../session.js";
import { isAwaitingReply, lastIdOf, type ChatState } from "../state.js";
import { WORDS } from "../words.js";

const SLOW_MS = 15_000;

export interface NoticesProps {
  readonly session: Session;
  readonly state: ChatState;
  /** Each button here goes away when it is pressed, so the focus needs another place. */
  readonly onAction: () => void;
}

interface Notice {
  readonly text?: string;
  readonly isProblem?: boolean;
  readonly action?: readonly [label: string, act: () => unknown];
}

/** The one thing that the customer should know under the last line. */
export function Notices({ session, state, onAction }: NoticesProps): VNode {
  const isWaiting = isAwaitingReply(state) || !state.history;
  const isSlow = useHasLasted(isWaiting && !state.history?.partial, SLOW_MS);
  const { text, isProblem, action } = noticeOf(session, state) ?? { text: isSlow ? WORDS.slow : undefined };
  const showsDots = isWaiting && !isProblem && !state.history?.partial;
  return (
    <div class="notices">
      <div role="status">
        {showsDots && (
          <p class="dots" role="img" aria-label={WORDS.answering}>
            <i />
            <i />
            <i />
          </p>
        )}
        {text && <p class={isProblem ? "problem" : "note"}>{text}</p>}
      </div>
      {action && <button onClick={() => (onAction(), action[1]())}>{action[0]}</button>}
    </div>
  );
}

function noticeOf(session: Session, state: ChatState): Notice | undefined {
  const { outgoing, history, isDisconnected } = state;
  if (outgoing?.state === "unknown") return { text: WORDS.unknown, isProblem: true };
  if (outgoing?.state === "unsent") {
    const action: Notice["action"] =
      outgoing.replyTo === lastIdOf(history)
        ? [WORDS.tryAgain, () => session.sendAgain(outgoing)]
        : [WORDS.edit, () => session.edit(outgoing)];
    return { text: `${WORDS.unsent} ${outgoing.reason ?? ""}`, isProblem: true, action };
  }
  if (isDisconnected)
    return { text: WORDS.disconnected, isProblem: true, action: [WORDS.tryAgain, session.reconnect] };
  if (isAwaitingReply(state)) return undefined;
  const action = [WORDS.start, () => session.start()] as const;
  if (history?.status === "closed") return { text: WORDS.ended, action };
  return history?.status === "new" ? { action } : undefined;
}

function useHasLasted(holds: boolean, ms: number): boolean {
  const [hasLasted, setLasted] = useState(false);
  useEffect(() => {
    setLasted(false);
    const timer = holds ? setTimeout(() => setLasted(true), ms) : undefined;
    return () => clearTimeout(timer);
  }, [holds]);
  return holds && hasLasted;
}
