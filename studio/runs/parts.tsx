/** Small pieces that the views of a run share. Text from a model or a tool only ever becomes a text node. */

import { CircleCheck, CirclePause, CircleStop, CircleX, History, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import type { Usage } from "../../runtime/core/index.js";
import { cost, duration } from "../../runtime/hosts/figures.js";
import type { NamedValue, RunSummary, Spend } from "../../toolchain/studio/runs/protocol.js";
import { Badge } from "../shell/controls.js";

const LOOKS: Readonly<Record<string, readonly [typeof CircleX, tone: string]>> = {
  running: [LoaderCircle, "running"],
  waiting: [CirclePause, "paused"],
  paused: [CirclePause, "paused"],
  interrupted: [CircleStop, "paused"],
  partial: [CircleX, "paused"],
  done: [CircleCheck, "done"],
  replayed: [History, "replayed"],
};

export function statusOf({ status, questions, waits = [] }: RunSummary): string {
  return status === "running" && questions.length + waits.length > 0 ? "waiting" : status;
}

export function StatusIcon({ status }: { status: string }): ReactNode {
  const [Icon, tone] = LOOKS[status] ?? [CircleX, "failed"];
  return <Icon data-tone={tone} role="img" aria-label={status} />;
}

export function StatusBadge({ status }: { status: string }): ReactNode {
  const [Icon, tone] = LOOKS[status] ?? [CircleX, "failed"];
  return (
    <Badge tone={tone} role="status">
      <Icon data-tone={tone} /> {status}
    </Badge>
  );
}

export function tokensOf({ inputTokens, outputTokens }: Usage): string {
  return (inputTokens + outputTokens).toLocaleString("en");
}

export function costOf(spend: Usage): string {
  return spend.usd === undefined ? "unknown" : cost(spend);
}

export function timeOf(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : duration(milliseconds);
}

const DATE = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

export function startOf({ started }: RunSummary): string {
  return Number.isNaN(Date.parse(started)) ? "" : DATE.format(new Date(started));
}

export function figuresOf(spend: Spend, milliseconds: number | undefined): Record<string, string> {
  return {
    Calls: spend.calls.toLocaleString("en"),
    Tokens: tokensOf(spend),
    Cost: costOf(spend),
    ...(milliseconds !== undefined && { Time: timeOf(milliseconds) }),
  };
}

export function Figures({ figures }: { figures: Readonly<Record<string, ReactNode>> }): ReactNode {
  return (
    <dl className="figures">
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Passage({ label, kind, text }: { label: string; kind?: string; text: ReactNode }): ReactNode {
  if (text === undefined) return undefined;
  return (
    <figure className="passage" data-kind={kind}>
      <figcaption>{label}</figcaption>
      <pre tabIndex={0}>{text === "" ? <i className="soft">empty</i> : text}</pre>
    </figure>
  );
}

export function Values({ title, values = [] }: { title: string; values?: readonly NamedValue[] }): ReactNode {
  if (values.length === 0) return undefined;
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <dl className="values">
        {values.map(({ name, text }) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{text === "" ? <i className="soft">empty</i> : text}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
