/** What the terminal, the page, Markdown and JUnit all say about gates and changed items. */

import { oneLine } from "../../../runtime/hosts/display.js";
import { feedbackOn } from "../feedback.js";
import type { Change } from "../gates/comparison.js";
import type { Gate } from "../gates/index.js";
import type { Report } from "./report.js";
import { armName, percent, shortened } from "./summary.js";

const MAX_LISTED = 10;
const MAX_FEEDBACK_LENGTH = 200;

export interface Listing {
  readonly title: string;
  /** The first few. */
  readonly items: readonly { readonly id: string; readonly scores?: string; readonly feedback?: string }[];
  /** How many more the JSON report has. */
  readonly more: number;
}

export interface GateView {
  readonly title: string;
  /** Which arm it is about, if there are several. */
  readonly arm?: string;
  readonly reason: string;
  readonly listings: readonly Listing[];
}

export function gateViews(report: Report): GateView[] {
  return report.gates.map((gate) => ({
    title: `${gate.isPassed ? "Passed" : "Missed"} the ${gate.kind}`,
    arm: report.arms.length > 1 ? armName(report, gate.arm) : undefined,
    reason: gate.reason,
    listings: listingsOf(report, gate).filter(({ items }) => items.length > 0),
  }));
}

export function gateLines(report: Report): string[] {
  return gateViews(report).flatMap(({ title, arm, reason, listings }) => [
    `${title}${arm ? ` (${arm})` : ""}: ${reason}`,
    ...listings.flatMap(({ title, items, more }) => [
      `  ${title}:`,
      ...items.map(
        ({ id, scores, feedback }) => `    ${[oneLine(id), scores, feedback].filter(Boolean).join("  ")}`,
      ),
      ...(more > 0 ? [`    and ${more} more`] : []),
    ]),
  ]);
}

/** The items that are the reason why a gate is missed. */
export function culpritsOf({ items, isComplete }: Report, { arm, isPassed, comparison }: Gate): string[] {
  if (isPassed || !isComplete) return [];
  if (comparison) return comparison.broke.map(({ id }) => id);
  const scores = items.map(({ id, trials }) => ({ id, score: trials[arm]?.score ?? 0 }));
  return scores
    .filter(({ score }) => score < 1)
    .toSorted((a, b) => a.score - b.score)
    .map(({ id }) => id);
}

function listingsOf(report: Report, gate: Gate): Listing[] {
  const { arm, comparison } = gate;
  const outcomeOf = (id: string): Listing["items"][number] => {
    const item = report.items.find((each) => each.id === id);
    const trial = item?.trials[arm] ?? { score: 0 };
    const feedback = oneLine(feedbackOn(trial, item?.expected).replaceAll("\n", "; "));
    return { id, scores: percent(trial.score), feedback: shortened(feedback, MAX_FEEDBACK_LENGTH) };
  };
  if (!comparison) return [listing("Lowest scores", culpritsOf(report, gate), outcomeOf)];
  const changeOf = ({ id, before, after }: Change): Listing["items"][number] => ({
    ...(after < 1 && outcomeOf(id)),
    id,
    scores: `${percent(before)} to ${percent(after)}`,
  });
  const named = (title: string, ids: readonly string[]): Listing => listing(title, ids, (id) => ({ id }));
  return [
    listing("Broke", comparison.broke, changeOf),
    listing("Mended", comparison.mended, changeOf),
    named("Scored again, since the scorer or the expected answer has changed", comparison.rescored),
    named("Not compared: new items", comparison.added),
    named("Not compared: only in the baseline", comparison.removed),
    named("Not compared: the baseline has no score by this scorer", comparison.unscored),
  ];
}

function listing<Item>(
  title: string,
  all: readonly Item[],
  view: (item: Item) => Listing["items"][number],
): Listing {
  return { title, items: all.slice(0, MAX_LISTED).map(view), more: Math.max(0, all.length - MAX_LISTED) };
}
