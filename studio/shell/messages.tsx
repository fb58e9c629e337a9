/** How errors, warnings and notes are shown. */

import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { PropsWithChildren, ReactNode } from "react";
import type { Problem } from "../../toolchain/studio/protocol.js";

type Severity = Problem["severity"];

/** The worst first. */
export const SEVERITIES = ["error", "warning", "note"] as const;
export const QUOTED_NAME = /`([^`]+)`/;
const ICONS = { error: CircleAlert, warning: TriangleAlert, note: Info };

export function SeverityIcon({ severity }: { severity: Severity }): ReactNode {
  const Icon = ICONS[severity];
  return <Icon data-tone={severity} aria-label={severity} />;
}

/** A compiler message, with its names in backticks shown as code. */
export function Prose({ text }: { text: string }): ReactNode {
  return text
    .split(QUOTED_NAME)
    .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
}

export function ProblemText({ problem: { severity, message, help = "" } }: { problem: Problem }): ReactNode {
  return (
    <>
      <SeverityIcon severity={severity} />
      <span className="finding-text">
        <Prose text={message} />{" "}
        <span className="soft">
          <Prose text={help} />
        </span>
      </span>
    </>
  );
}

/** Its text may quote a model or a tool, so backticks in it are not interpreted. */
export function Note({ tone, text }: { tone: Severity; text: string | undefined }): ReactNode {
  if (text === undefined) return undefined;
  return (
    <div className="problem-note" data-tone={tone} role={tone === "error" ? "alert" : undefined}>
      <SeverityIcon severity={tone} />
      <p className="finding-text">{text}</p>
    </div>
  );
}

export function Banner({
  tone,
  text,
  children,
}: PropsWithChildren<{ tone: Severity; text: string }>): ReactNode {
  return (
    <div className="banner" role="alert" data-tone={tone}>
      <SeverityIcon severity={tone} />
      <span>{text}</span>
      {children}
    </div>
  );
}
