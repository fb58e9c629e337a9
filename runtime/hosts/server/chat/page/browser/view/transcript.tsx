import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Line } from "../../../../../chat/lines.js";
import { renderMarkdown } from "../markdown.js";
import { WORDS } from "../words.js";
import { Notices, type NoticesProps } from "./notices.js";
import { useScrolling } from "./scrolling.js";

export function Transcript(props: NoticesProps): VNode {
  const { history, outgoing, isDisconnected } = props.state;
  const scroller = useScrolling(props.state);
  return (
    <div ref={scroller} class="transcript" tabIndex={0} role="region" aria-label={WORDS.conversation}>
      {/* A screen reader reads out what is added to a log, so the log comes with its earlier lines in it. */}
      {history && (
        <div role="log">
          {history.lines.map((line) => (
            <Bubble key={line.id} {...line} />
          ))}
        </div>
      )}
      {/* A draft may have been withdrawn since the connection was lost. */}
      {history?.partial && !isDisconnected && <Bubble from="bot" text={history.partial} state="partial" />}
      {outgoing && <Bubble from="user" text={outgoing.text} state={outgoing.state} />}
      <Notices {...props} />
    </div>
  );
}

function Bubble({ from, text, state }: Pick<Line, "from" | "text"> & { state?: string }): VNode {
  const markup = useMemo(
    () => (from === "user" ? undefined : { __html: renderMarkdown(text) }),
    [from, text],
  );
  return (
    <div class={`line ${from}`} data-state={state}>
      <span class="speaker">{WORDS.speakers[from]}</span>
      <div class="bubble" dir="auto" dangerouslySetInnerHTML={markup}>
        {markup ? undefined : text}
      </div>
    </div>
  );
}
