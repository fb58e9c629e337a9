import type { ReactNode } from "react";
import { counted } from "../../runtime/hosts/figures.js";
import type { StepEvent } from "../../toolchain/studio/runs/protocol.js";
import { colorOf } from "../outline/kinds.js";
import { Badge } from "../shell/controls.js";
import { Note } from "../shell/messages.js";
import { costOf, Passage, timeOf } from "./parts.js";

/** One request of a step, with what came back. */
export function EventView({ run, event }: { run: string; event: StepEvent }): ReactNode {
  if (event.kind === "failure")
    return <Note tone="warning" text={`It failed, and the run continued: ${event.warning}`} />;
  const { earlier = [], passages = [] } = event;
  const usage = event.isReused ? undefined : event.usage;
  const facts = [
    usage && `${usage.inputTokens.toLocaleString("en")} in, ${usage.outputTokens.toLocaleString("en")} out`,
    usage?.usd !== undefined && costOf(usage),
    event.ms !== undefined && !event.isReused && timeOf(event.ms),
  ];
  return (
    <article className="event" style={colorOf(event.kind === "model" ? "model" : "effect")}>
      <header>
        <strong>{event.title}</strong>
        {event.isReused && <Badge tone="replayed">reused</Badge>}
        {event.isSetAside && <Badge tone="warning">set aside</Badge>}
        <small>{facts.filter(Boolean).join(" · ")}</small>
      </header>
      {earlier.length > 0 && (
        <details>
          <summary>
            System prompt{earlier.length > 1 && ` and ${counted(earlier.length - 1, "earlier message")}`}
          </summary>
          {earlier.map((passage, index) => (
            <Passage key={index} run={run} {...passage} />
          ))}
        </details>
      )}
      {passages.map((passage, index) => (
        <Passage key={index} run={run} {...passage} />
      ))}
      <Note tone="warning" text={event.warning} />
    </article>
  );
}
