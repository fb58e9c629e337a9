import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Problem } from "../../toolchain/studio/protocol.js";

export const SEVERITIES = ["error", "warning", "note"] as const;
const ICONS = { error: CircleAlert, warning: TriangleAlert, note: Info };

export function worstOf(problems: readonly Problem[]): Problem["severity"] | undefined {
  return SEVERITIES.find((severity) => problems.some((problem) => problem.severity === severity));
}

export function SeverityIcon({ severity }: Pick<Problem, "severity">): ReactNode {
  const Icon = ICONS[severity];
  return <Icon className="severity" data-tone={severity} aria-label={severity} />;
}
