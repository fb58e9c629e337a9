/** The words and figures that the terminal and the page both show. */

import { cost, counted, describeSpend } from "../../../runtime/hosts/display.js";
import type { Spend } from "../../../runtime/journal/history.js";
import type { Estimate } from "../../eval/report/statistics.js";
import { percent, signedEstimate } from "../../eval/report/summary.js";
import type { HeldOut, Report } from "./report.js";

export function headline({ workflow, verdict, finalist, heldOut, splits }: Report): string {
  if (!heldOut)
    return `${workflow}: no candidate beat the original on the validation items, so nothing changes.`;
  const gain = `${signedEstimate(heldOut.difference)} points on ${counted(splits.test.length, "item")} that the search never saw`;
  const findings = {
    better: `#${finalist} is better, by ${gain}.`,
    cheaper: `#${finalist} is cheaper and keeps the score, at ${gain}.`,
    unchanged: `nothing beats the original beyond noise, so nothing changes. The best candidate, #${finalist}, has ${gain}.`,
  };
  return `${workflow}: ${findings[verdict]}`;
}

export function heldOutTable({ before, after, costBefore, costAfter }: HeldOut): string[][] {
  return [
    ["", ...FIGURES],
    ["Before", ...figures(before, costBefore)],
    ["After", ...figures(after, costAfter)],
  ];
}

export function candidateTable({ candidates }: Report): string[][] {
  return [
    ["Candidate", "Items", ...FIGURES],
    ...candidates.map(({ number, parent, title, items, score, cost: spend }) => [
      `#${number} ${parent ? `#${parent} with ` : ""}${title}`,
      `${items}`,
      ...figures(score, spend),
    ]),
  ];
}

export function remarks(report: Report): string[] {
  const { heldOut, splits, leftOut, stuck, isLimited, isScripted, judge, spend } = report;
  const gains = heldOut?.changed.filter(({ before, after }) => after.score > before.score).length ?? 0;
  return [
    heldOut !== undefined &&
      `Of the test items, ${gains} got better and ${heldOut.changed.length - gains} worse.`,
    `The data was split into ${splits.train.length} training, ${splits.validation.length} validation and ${splits.test.length} test items.`,
    leftOut > 0 &&
      `${counted(leftOut, "row")} went unused, for repeating the inputs of another or of an example, or for being more than a search needs.`,
    `The search took ${describeSpend(spend.search)}.${heldOut ? ` The test took ${describeSpend(spend.heldOut)}.` : ""}`,
    isLimited && "The budget ended the search early. A larger one pays only for the requests that are new.",
    stuck > 0 &&
      `${counted(stuck, "run")} of candidates needed a side effect that is not recorded, or a person. Each scores 0.`,
    isScripted && "The replies were scripted, so these figures say nothing about a model.",
    judge !== undefined && `The scores are model-labelled, by ${judge}.`,
  ].filter((remark) => remark !== false);
}

const FIGURES = ["Score", "95% interval", "Calls a run", "Tokens a run", "Cost a run"];

function figures({ mean, low, high }: Estimate, spend: Spend): string[] {
  return [
    percent(mean),
    `${percent(low)} to ${percent(high)}`,
    spend.calls.toFixed(1),
    (spend.inputTokens + spend.outputTokens).toFixed(0),
    spend.usd === undefined ? "unknown" : cost(spend),
  ];
}
