/** The conditions that an evaluation must meet to exit with 0. */

import { counted } from "../../../runtime/hosts/display.js";
import { FEWEST_ITEMS, gapBetween } from "../report/paired.js";
import type { Report } from "../report/report.js";
import { percent, signedEstimate } from "../report/summary.js";
import type { Setting } from "../setting.js";
import { compareWithBaseline, type Comparison } from "./comparison.js";

export interface Gate {
  readonly kind: "floor" | "baseline";
  /** Its index among the report's arms. */
  readonly arm: number;
  readonly isPassed: boolean;
  /** It holds only figures, and no text of a user or a model. */
  readonly reason: string;
  readonly comparison?: Comparison;
}

type Finding = Omit<Gate, "kind" | "arm">;

const UNFINISHED: Finding = { isPassed: false, reason: "The evaluation is not finished." };

/** Beside the workflow, the other modes are only there to be compared with. */
export async function gatesOf(setting: Setting, report: Report): Promise<Gate[]> {
  const { baseline, flags } = setting;
  const hasWorkflow = report.arms.some(({ mode }) => mode === "workflow");
  const gates: Gate[] = [];
  for (const [arm, { mode, score }] of report.arms.entries()) {
    if (hasWorkflow && mode !== "workflow") continue;
    const add = async (kind: Gate["kind"], find: () => Finding | Promise<Finding>): Promise<void> =>
      void gates.push({ kind, arm, ...(report.isComplete ? await find() : UNFINISHED) });
    const { failUnder } = flags;
    if (failUnder !== undefined) await add("floor", () => againstFloor(score.mean, failUnder));
    if (baseline)
      await add("baseline", async () => {
        const comparison = await compareWithBaseline(setting, report, arm, baseline);
        return { ...againstBaseline(comparison, report.items.length), comparison };
      });
  }
  return gates;
}

function againstFloor(score: number, floor: number): Finding {
  const isPassed = gapBetween(score, floor) >= 0;
  const shown =
    !isPassed && percent(score) === percent(floor) ? `${(score * 100).toFixed(4)}%` : percent(score);
  return { isPassed, reason: `${shown} is ${isPassed ? "not " : ""}under the floor of ${percent(floor)}.` };
}

/** A comparison that could not have shown a drop is no pass. */
export function againstBaseline(
  { compared, couldBreak, test, broke, mended }: Comparison,
  items: number,
): Finding {
  if (!test || compared * 2 < items)
    return {
      isPassed: false,
      reason: `Only ${compared} of ${counted(items, "item")} can be compared, and half are needed. --update-baseline writes a new baseline.`,
    };
  const { difference, change, p } = test;
  const figures = `${signedEstimate(difference)} points on ${counted(compared, "item")}: ${broke.length} broke, ${mended.length} mended.`;
  if (change === "noise" && couldBreak < FEWEST_ITEMS)
    return {
      isPassed: false,
      reason: `${figures} No drop could be told from noise: that takes ${FEWEST_ITEMS} items that score in the baseline, and it has ${couldBreak}. Add items, or use --fail-under.`,
    };
  const chance = p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`;
  const verdict = { worse: "The drop is more than", better: "The gain is more than", noise: "That may be" }[
    change
  ];
  const isSame = broke.length + mended.length === 0;
  return {
    isPassed: change !== "worse",
    reason: isSame ? figures : `${figures} ${verdict} noise (${chance}).`,
  };
}
