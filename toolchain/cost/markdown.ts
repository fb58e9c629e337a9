/** The change in cost between two versions, for a pull request. */

import { code, table } from "../system/markdown.js";
import { describeDefaultTools, describeTotal, describeValues, dollars, figure } from "./describe.js";
import type { Estimate, StepEstimate } from "./estimate.js";

/** One version of a program. It has no estimate if it has errors. */
export interface Version {
  readonly estimate?: Estimate;
  /** The most calls that it can make. */
  readonly calls?: string;
}

export interface Change {
  readonly path: string;
  readonly before?: Version;
  readonly after?: Version;
}

export function describeChanges(ref: string, changes: readonly Change[]): string {
  const changed = changes.filter(({ before, after }) => summaryOf(before) !== summaryOf(after));
  const rows = changed.map(({ path, before, after }) => [
    code(path) + (before ? (after ? "" : " (deleted)") : " (new)"),
    ...[before, after].map((each) =>
      each?.estimate ? describeTotal(each.estimate) : each ? "unknown (has errors)" : "-",
    ),
    difference(usdOf(before), usdOf(after)),
    fromTo([before?.calls, after?.calls].map((calls) => calls && code(calls))),
  ]);
  const same = changes.length - changed.length;
  return [
    `### Estimated cost of a run, against ${code(ref)}`,
    ...(rows.length > 0 ? [table(["Program", "Before", "After", "Change", "Most model calls"], rows)] : []),
    ...(same > 0
      ? [`No change in ${same} ${rows.length > 0 ? "other " : ""}${same === 1 ? "workflow" : "workflows"}.`]
      : []),
    ...(changes.length === 0 ? ["There is no workflow in either version."] : []),
    ...changed.flatMap(detailsOf),
  ].join("\n\n");
}

function detailsOf({ path, before, after }: Change): string[] {
  const latest = after?.estimate ?? before?.estimate;
  if (!latest || latest.steps.length + (before?.estimate?.steps.length ?? 0) === 0) return [];
  const versions = [before, after].map((each) => each?.estimate?.steps ?? []);
  const rows = [
    ...new Set(
      versions
        .toReversed()
        .flat()
        .map(({ label }) => label),
    ),
  ].map((label) => {
    const steps = versions.map((all) => all.find((step) => step.label === label));
    const column = (show: (step: StepEstimate) => string): string =>
      fromTo(steps.map((step) => step && show(step)));
    return [
      code(label),
      column(({ model }) => code(model)),
      column(({ requests }) => figure(requests)),
      column(({ usd }) => dollars(usd)),
    ];
  });
  const unpriced = new Set([before, after].flatMap((each) => each?.estimate?.unpriced ?? []));
  return [
    `#### ${code(path)}`,
    table(["Step", "Model", "Calls", "Cost"], rows),
    ...(unpriced.size > 0 ? [`No price is known for ${[...unpriced].map(code).join(", ")}.`] : []),
    ...describeValues(latest, code),
    ...(after?.estimate ? describeDefaultTools(after.estimate) : []),
  ];
}

/** It differs if the cost may. Where the price is unknown, the tokens tell. */
function summaryOf(version: Version | undefined): string {
  const steps = version?.estimate?.steps.map((step) => [
    step.model,
    ...[step.requests, step.usd ?? step.tokens].map((each) => each.toFixed(9)),
  ]);
  return JSON.stringify([version === undefined, version?.calls, version?.estimate?.unpriced, steps]);
}

/** A program that does not exist costs nothing. */
function usdOf(version: Version | undefined): number | undefined {
  if (!version) return 0;
  return version.estimate?.unpriced.length === 0 ? version.estimate.usd : undefined;
}

function difference(before: number | undefined, after: number | undefined): string {
  if (before === undefined || after === undefined) return "unknown";
  const [sign, amount] = [after < before ? "-" : "+", Math.abs(after - before)];
  return `${sign}${dollars(amount)}${before > 0 && after > 0 ? ` (${sign}${figure((100 * amount) / before)}%)` : ""}`;
}

function fromTo([before = "-", after = "-"]: readonly (string | undefined)[]): string {
  return before === after ? after : `${before} → ${after}`;
}
