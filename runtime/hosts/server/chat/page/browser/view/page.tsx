import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { tellWidget, useIsTabVisible, usePanel } from "../frame.js";
import type { Session } from "../session.js";
import { unreadIn, type ChatState } from "../state.js";
import { Composer } from "./composer.js";
import { Denied } from "./denied.js";
import { Transcript } from "./transcript.js";

const NO_CHAT: ChatState = { draft: "", seen: null, denial: "unknown" };

interface PageProps {
  /** Absent if there is no such chatbot. */
  readonly session: Session | undefined;
  readonly title: string;
  readonly url: string | undefined;
}

export function Page({ session, title, url }: PageProps): VNode {
  const [state, setState] = useState(session?.state ?? NO_CHAT);
  useLayoutEffect(() => session?.open(setState), []);
  const panel = usePanel();
  const isVisible = useIsTabVisible() && panel.isOpen;

  // Opening the chat asks for the greeting, once. A conversation that is erased later does not start by itself.
  const isReady = panel.isOpen && state.history !== undefined;
  useLayoutEffect(() => void (isReady && state.history?.status === "new" && session?.start()), [isReady]);

  const unread = isVisible ? 0 : unreadIn(state);
  useEffect(() => void (isVisible && session?.markRead()), [isVisible, state.history]);
  useEffect(() => {
    document.title = unread > 0 ? `(${unread}) ${title}` : title;
    tellWidget({ kind: "unread", count: unread });
  }, [unread]);

  const field = useRef<HTMLTextAreaElement>(null);
  const focusField = (): void => field.current?.focus();
  useEffect(() => void (panel.takesFocus && focusField()), [panel]);

  return (
    <>
      <header>
        <h1>{title}</h1>
      </header>
      {session && !state.denial ? (
        <main>
          <Transcript session={session} state={state} onAction={focusField} />
          <Composer session={session} state={state} field={field} />
        </main>
      ) : (
        <Denied denial={state.denial ?? "unknown"} url={url} />
      )}
    </>
  );
}
