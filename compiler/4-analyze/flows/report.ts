/** The warning about a flow, for workflows and chatbots alike. */

import type { Named } from "../../1-parse/source.js";
import type { Label, Report, Rewrite } from "../../diagnostics/diagnostic.js";
import type { Sink, Source } from "./cells.js";

export interface FlowFinding {
  readonly flow: Sink["flow"];
  readonly untested?: Sink["untested"];
  readonly tool: Named;
  /** Further tools that the same flow reaches at the same place. */
  readonly others?: readonly string[];
  /** From the source to the call. */
  readonly path: readonly Label[];
  /** Such as where the private data comes from. */
  readonly notes?: readonly Label[];
  /** Each is an order, such as "list it under `approve`". */
  readonly remedies: readonly string[];
  readonly rewrites?: readonly Rewrite[];
}

/** Of a longer path, the middle is left out. */
const MAX_SHOWN = 100;

export function reportFlow(
  report: Report,
  { flow, untested = [], tool, others = [], path, notes = [], remedies, rewrites }: FlowFinding,
): void {
  const numbered = path
    .map(({ span, message }, index) => ({ span, message: `${index + 1}. ${message}` }))
    .toSpliced(MAX_SHOWN / 2, Math.max(0, path.length - MAX_SHOWN));
  const message =
    flow === "acts"
      ? `A model that has read untrusted text can call \`${tool.name}\`, which acts.`
      : `Untrusted text can decide where \`${tool.name}\` sends private data.`;
  const open = quoted(untested);
  const orders = open
    ? [
        `test ${open} in the condition too`,
        `\`bind\` ${open}`,
        "name a function's real addresses with `@sends`",
      ]
    : remedies;
  const choices = orders
    .map((each, index) => (index > 0 && index === orders.length - 1 ? `or ${each}` : each))
    .join("; ");
  const gap = open && ` Its guard does not test ${open}.`;
  const more = others.length > 0 ? ` The same holds for ${quoted(others)}.` : "";
  report("flow-unguarded", tool.span, message + gap + more, {
    help: `${choices.charAt(0).toUpperCase()}${choices.slice(1)}.`,
    path: numbered,
    related: [...numbered, ...notes],
    rewrites,
  });
}

function quoted(names: readonly string[]): string {
  return names.map((name) => `\`${name}\``).join(", ");
}

export function describeSource({ kind, name, span, label, reason }: Source): Label {
  if (kind !== "tool") return { span, message: `the ${kind} \`${name}\` is ${label}` };
  const what = label === "untrusted" ? "untrusted text" : "private data";
  return { span, message: `\`${name}\` gives ${what}${reason ? `: ${reason.why}` : ""}` };
}
