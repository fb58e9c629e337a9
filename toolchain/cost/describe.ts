/** The words and figures of an estimate, for the terminal and for Markdown. */

import { obtain } from "../../runtime/core/index.js";
import { cost, counted } from "../../runtime/hosts/display.js";
import { CHARACTERS_PER_TOKEN } from "../../compiler/5-optimize/cache/plan.js";
import { tableLines } from "../cli/table.js";
import type { Estimate } from "./estimate.js";
import { termAt } from "./formula.js";
import { ORIGINS, type Origin } from "./unknowns.js";

const MAX_TERMS = 10;
const HEADINGS: Record<Origin, string> = { given: "Given", recorded: "From the runs", assumed: "Assumed" };

export function dollars(usd: number | undefined): string {
  return usd === undefined ? "unknown" : cost({ inputTokens: 0, outputTokens: 0, usd: Math.max(0, usd) });
}

export function figure(value: number): string {
  const digits = Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 };
  return value.toLocaleString("en-US", digits);
}

/** An unknown price never counts as 0. */
export function describeTotal({ usd, unpriced, steps }: Estimate): string {
  if (unpriced.length === 0) return dollars(usd);
  return steps.some((step) => step.usd !== undefined) ? `${dollars(usd)} + unknown` : "unknown";
}

/** The lines that follow a program's count of calls. */
export function describeEstimate(estimate: Estimate): string[] {
  const { steps, usd, withoutCache, unpriced, runs, formula } = estimate;
  if (steps.length + unpriced.length === 0) return [];
  const saving = withoutCache > usd * 1.005 ? ` (${dollars(withoutCache)} with no cache)` : "";
  const rows = steps.map((step) => [step.label, step.model, figure(step.requests), dollars(step.usd)]);
  const spent = runs.map(({ spend }) => spend.usd ?? NaN).reduce((total, each) => total + each, 0);
  return [
    `Estimated cost of a run: ${describeTotal(estimate)}${saving}`,
    ...describeWithoutBatch(estimate),
    ...(unpriced.length > 0 ? [`No price is known for ${unpriced.join(", ")}.`] : []),
    ...(rows.length > 0 ? tableLines([["STEP", "MODEL", "CALLS", "COST"], ...rows], 2) : []),
    ...(formula.terms.length > 0 ? describeFormula(estimate) : []),
    ...describeValues(estimate, String),
    ...(runs.length > 0
      ? [
          `Mean cost of ${counted(runs.length, "recorded run")}: ${dollars(Number.isNaN(spent) ? undefined : spent / runs.length)}`,
        ]
      : []),
    ...describeDefaultTools(estimate),
  ];
}

function describeWithoutBatch({ usd, withoutBatch }: Estimate): string[] {
  if (!withoutBatch) return [];
  const advice =
    usd > withoutBatch * 1.005
      ? ". That is less, since a batch cannot read the history of a tool loop or a conversation from the cache"
      : "";
  return [`Without \`batch\`: ${dollars(withoutBatch)}${advice}`];
}

/** The largest terms first. */
function describeFormula({ formula, unknowns }: Estimate): string[] {
  const terms = formula.terms
    .map((term) => ({ ...term, value: termAt(term, unknowns.valueOf) }))
    .toSorted((a, b) => Math.abs(b.value) - Math.abs(a.value));
  const shown = terms.slice(0, MAX_TERMS).map(({ factor, names }) => {
    return `  ${factor < 0 ? "-" : "+"} ${[figure(Math.abs(factor)), ...names].join(" × ")}`;
  });
  const rest = terms.slice(MAX_TERMS);
  const left = rest.reduce((total, { value }) => total + value, 0);
  return [
    "In millionths of a dollar:",
    ...shown,
    ...(rest.length > 0
      ? [`  ${left < 0 ? "-" : "+"} ${figure(Math.abs(left))} from ${counted(rest.length, "smaller term")}`]
      : []),
  ];
}

/** One line for each origin, in which the unknowns with one value stand together. */
export function describeValues({ names, unknowns }: Estimate, quote: (name: string) => string): string[] {
  return ORIGINS.flatMap((origin) => {
    const byValue = new Map<string, string[]>();
    for (const name of names.filter((each) => unknowns.originOf(each) === origin))
      obtain(byValue, figure(unknowns.valueOf(name)), () => []).push(quote(name));
    const groups = [...byValue].map(([value, group]) => [...group, value].join(" = "));
    return groups.length > 0 ? `${HEADINGS[origin]}: ${groups.join("; ")}` : [];
  });
}

export function describeDefaultTools({ defaultTools }: Estimate): string[] {
  if (!defaultTools) return [];
  const { steps, tokens, usd } = defaultTools;
  const kilobytes = Math.round((tokens * CHARACTERS_PER_TOKEN) / 1000);
  return [
    `Default tools: ${dollars(usd)} a run, for up to ${kilobytes} KB of schemas in each call of ${counted(steps, "step")} with no \`enabled_tools\`. Name the tools that are used, or write \`enabled_tools: []\`.`,
  ];
}
