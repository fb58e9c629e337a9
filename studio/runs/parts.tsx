/** Small pieces that the views of a run share. Text from a model or a tool only ever becomes a text node. */

import {
  CircleCheck,
  CirclePause,
  CircleStop,
  CircleX,
  History,
  LoaderCircle,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Usage } from "../../runtime/core/index.js";
import { cost, duration } from "../../runtime/hosts/figures.js";
import type { Attachment, ListedRun, NamedValue, Row, Spend } from "../../toolchain/studio/runs/protocol.js";
import { Badge } from "../shell/controls.js";
import { Attachments } from "./attachments.js";

const LOOKS: Readonly<Record<string, readonly [typeof CircleX, tone: string]>> = {
  running: [LoaderCircle, "running"],
  waiting: [CirclePause, "paused"],
  paused: [CirclePause, "paused"],
  interrupted: [CircleStop, "paused"],
  partial: [TriangleAlert, "recovered"],
  recovered: [TriangleAlert, "recovered"],
  stopped: [CircleStop, "stopped"],
  cancelled: [CircleStop, "stopped"],
  done: [CircleCheck, "done"],
  replayed: [History, "replayed"],
};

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

export function countOf(count: number): string {
  return count.toLocaleString("en");
}

export function Iterations({ iterations }: Pick<Row, "iterations">): ReactNode {
  if (!iterations) return undefined;
  const { begun, failed, total = begun } = iterations;
  return `×${countOf(begun)}${total > begun ? ` of ${countOf(total)}` : ""}${failed > 0 ? `, ${countOf(failed)} failed` : ""}`;
}

export function tokensOf({ inputTokens, outputTokens }: Usage): string {
  return countOf(inputTokens + outputTokens);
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

export function dateOf(date: string): string {
  return Number.isNaN(Date.parse(date)) ? "" : DATE.format(new Date(date));
}

export function startOf({ started }: ListedRun): string {
  return dateOf(started);
}

export function figuresOf(spend: Spend, milliseconds: number | undefined): Record<string, string> {
  return {
    Calls: countOf(spend.calls),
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

interface PassageProps {
  readonly label: string;
  readonly kind?: string;
  readonly text: ReactNode;
  /** The run that has the `files`. */
  readonly run?: string;
  readonly files?: readonly Attachment[];
}

export function Passage({ label, kind, text, run, files }: PassageProps): ReactNode {
  if (text === undefined) return undefined;
  return (
    <figure className="passage" data-kind={kind}>
      <figcaption>{label}</figcaption>
      <pre tabIndex={0}>{text === "" ? <i className="soft">empty</i> : text}</pre>
      <Attachments run={run} files={files} />
    </figure>
  );
}

interface ValuesProps {
  readonly title: string;
  readonly values?: readonly NamedValue[];
  readonly run: string;
}

export function Values({ title, values = [], run }: ValuesProps): ReactNode {
  if (values.length === 0) return undefined;
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <dl className="values">
        {values.map(({ name, text, files }) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <Attachments run={run} files={files} />
              <div>{text === "" ? <i className="soft">empty</i> : text}</div>
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
