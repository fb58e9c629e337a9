import type { ReactNode } from "react";
import { counted } from "../../runtime/hosts/figures.js";
import type { StepEvent } from "../../toolchain/studio/runs/protocol.js";
import { Note } from "../shell/note.js";
import { costOf, Passage, timeOf } from "./parts.js";

/** One request of a step, with what came back. */
export function EventView({ event }: { event: StepEvent }): ReactNode {
  if (event.kind === "failure")
    return <Note tone="warning" text={`It failed, and the run went on: ${event.message}`} />;
  const usage = event.isReused ? undefined : event.usage;
  const facts = [
    usage && `${usage.inputTokens.toLocaleString("en")} in, ${usage.outputTokens.toLocaleString("en")} out`,
    usage?.usd !== undefined && costOf(usage),
    event.ms !== undefined && !event.isReused && timeOf(event.ms),
  ];
  return (
    <article className="event" data-family={event.kind === "model" ? "model" : "effect"}>
      <header>
        <strong>
          {event.kind === "model" ? event.model : event.kind === "tool" ? event.tool : "A person"}
        </strong>
        {event.isReused && (
          <span className="badge" data-tone="replayed">
            reused
          </span>
        )}
        {event.isSetAside && (
          <span className="badge" data-tone="warning">
            set aside
          </span>
        )}
        <small>{facts.filter(Boolean).join(" · ")}</small>
      </header>
      <Exchange event={event} />
    </article>
  );
}

function Exchange({ event }: { event: Exclude<StepEvent, { kind: "failure" }> }): ReactNode {
  switch (event.kind) {
    case "question":
      return (
        <>
          <Passage label="Question">{event.prompt}</Passage>
          {event.answer !== undefined && (
            <Passage label="Answer" kind="reply">
              {event.answer}
            </Passage>
          )}
        </>
      );
    case "tool":
      return (
        <>
          <Passage label="Arguments" kind="data">
            {event.given}
          </Passage>
          <Passage label={event.isError ? "Error" : "Result"} kind={event.isError ? "error" : "data"}>
            {event.result}
          </Passage>
        </>
      );
    case "model":
      return (
        <>
          {event.earlier.length > 0 && (
            <details>
              <summary>
                {event.earlier.length === 1
                  ? "System prompt"
                  : `System prompt and ${counted(event.earlier.length - 1, "earlier message")}`}
              </summary>
              {event.earlier.map(({ name, text }, index) => (
                <Passage key={index} label={name}>
                  {text}
                </Passage>
              ))}
            </details>
          )}
          {event.sent.map(({ text }, index) => (
            <Passage key={index} label="Prompt">
              {text}
            </Passage>
          ))}
          {(event.reply !== "" || event.asks.length === 0) && (
            <Passage label="Reply" kind="reply">
              {event.reply}
            </Passage>
          )}
          {event.asks.map(({ name, text }, index) => (
            <Passage key={index} label={`Calls ${name}`} kind="data">
              {text}
            </Passage>
          ))}
          <Note tone="warning" text={event.flaw} />
        </>
      );
  }
}
