/** The figures and remarks that the terminal, the page and Markdown all show. */

import { cost, counted, describeSpend, duration, oneLine } from "../../../runtime/hosts/display.js";
import { totalOf, type ArmSummary, type Report } from "./report.js";
import { sum, type Estimate } from "./statistics.js";

/** The columns before this one are words. */
export const FIRST_FIGURE = 2;

export function headline({ workflow, data, rows, items }: Report): string {
  const taken = counted(items.length, "item") + (rows > items.length ? ` of ${counted(rows, "row")}` : "");
  return `${workflow} on ${data.join(", ")}: ${taken}`;
}

/** A header, then a row for each arm. */
export function summaryTable({ metric, arms, items, isComplete }: Report): string[][] {
  const columns: [title: string, cell: (arm: ArmSummary) => string, isShown?: boolean][] = [
    ["Mode", ({ mode }) => mode],
    ["Model", ({ model }) => model],
    [metric === "accuracy" ? "Accuracy" : "Mean score", ({ score }) => percent(score.mean)],
    ["95% interval", ({ score }) => `${points(score.low)} to ${points(score.high)}`],
    [
      "Against the first",
      ({ difference }) => (difference ? signedEstimate(difference) : ""),
      arms.length > 1,
    ],
    [
      "Right",
      ({ right }) => `${right}/${items.length}`,
      metric === "accuracy" || arms.some(({ fields }) => fields),
    ],
    ["No answer", ({ unanswered }) => `${unanswered}`, arms.some(({ unanswered }) => unanswered > 0)],
    ["Failed", ({ failed }) => `${failed}`],
    ["Unfinished", ({ unfinished }) => `${unfinished}`, !isComplete],
    ["Calls", ({ usage }) => `${usage.calls}`],
    ["Tokens", ({ usage }) => `${usage.inputTokens + usage.outputTokens}`],
    ["Cost", ({ usage }) => (usage.usd === undefined ? "unknown" : cost(usage))],
    ["Time an item", ({ milliseconds }) => duration(milliseconds / items.length)],
  ];
  const shown = columns.filter(([, , isShown = true]) => isShown);
  return [shown.map(([title]) => title), ...arms.map((arm) => shown.map(([, cell]) => cell(arm)))];
}

/** A header, then a row for each field, the worst first. Empty if the scorer has no fields. */
export function fieldTable(report: Report): string[][] {
  const { arms, items } = report;
  const meanOf = (name: string): number => arms[0]?.fields?.[name]?.mean ?? 1;
  const rows = [...new Set(arms.flatMap(({ fields = {} }) => Object.keys(fields)))]
    .toSorted((a, b) => meanOf(a) - meanOf(b))
    .map((name) => [
      oneLine(name) || "the result",
      ...arms.map(({ fields }) => {
        const field = fields?.[name];
        return field ? percent(field.mean) + (field.items < items.length ? ` of ${field.items}` : "") : "";
      }),
    ]);
  const titles = arms.map((_, arm) => (arms.length > 1 ? armName(report, arm) : "Score"));
  return rows.length > 0 ? [["Field", ...titles], ...rows] : [];
}

export function armName({ arms }: Report, arm: number): string {
  return `${arms[arm]?.mode}, ${arms[arm]?.model}`;
}

/** What a reader must know before quoting a figure. */
export function remarks(
  { arms, isScripted, judge }: Report,
  quote: (name: string) => string = String,
): string[] {
  const [failed, unfinished] = [sum(arms.map((arm) => arm.failed)), sum(arms.map((arm) => arm.unfinished))];
  const judging = describeSpend(totalOf(arms.map(({ judgeUsage }) => judgeUsage)));
  return [
    unfinished > 0 &&
      `Incomplete: ${counted(unfinished, "run")} did not finish. Each scores 0 until it does.`,
    failed > 0 && `${counted(failed, "run")} failed. Each scores 0.`,
    isScripted && "The replies were scripted, so these figures say nothing about a model.",
    judge !== undefined &&
      `The scores are model-labelled, by ${quote(judge)}, which took a further ${judging}.`,
    spreadOf(arms),
  ].filter((remark) => remark !== false);
}

export function percent(share: number): string {
  return `${points(share)}%`;
}

/** How much each mode's score depends on the model. */
function spreadOf(arms: readonly ArmSummary[]): string | false {
  const spreads = [...new Set(arms.map(({ mode }) => mode))].map((mode) => {
    const means = arms.filter((arm) => arm.mode === mode).map(({ score }) => score.mean);
    return `${mode} ${points(Math.max(...means) - Math.min(...means))}`;
  });
  return arms.length > spreads.length && `Points from the best model to the worst: ${spreads.join(", ")}.`;
}

export function signedEstimate({ mean, low, high }: Estimate): string {
  const signed = (share: number): string => (share > 0 ? "+" : "") + points(share);
  return `${signed(mean)} (${signed(low)} to ${signed(high)})`;
}

function points(share: number): string {
  return (share * 100).toFixed(1);
}

export function shortened(text: string, max: number): string {
  return text.length > max ? `${text.slice(0, max).replace(/\p{Surrogate}$/u, "")}…` : text;
}
