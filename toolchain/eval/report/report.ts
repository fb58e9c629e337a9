import { obtain, toJson, type Value } from "../../../runtime/core/index.js";
import { shortHash } from "../../../runtime/journal/hash.js";
import type { Spend } from "../../../runtime/journal/history.js";
import type { DataItem } from "../data/index.js";
import type { Trial } from "../evaluation.js";
import type { Mode } from "../flags.js";
import type { Gate } from "../gates/index.js";
import { isGraded } from "../scorers/index.js";
import type { Setting } from "../setting.js";
import { difference, estimate, meanOf, sum, type Estimate } from "./statistics.js";

export interface Report {
  readonly workflow: string;
  readonly data: readonly string[];
  /** How many rows the files have, of which `items` were taken. */
  readonly rows: number;
  readonly metric: "accuracy" | "mean score";
  /** False while any trial is unfinished. */
  readonly isComplete: boolean;
  /** True if the replies came from a file, and no model. */
  readonly isScripted: boolean;
  readonly judge?: string;
  readonly arms: readonly ArmSummary[];
  readonly gates: readonly Gate[];
  readonly items: readonly ItemReport[];
}

export interface ArmSummary {
  readonly mode: Mode;
  readonly model: string;
  /** Over all the items. One that failed or is unfinished counts as 0. */
  readonly score: Estimate;
  /** From the first arm, item by item. */
  readonly difference?: Estimate;
  /** By field: its mean score, over the items that have one for it. */
  readonly fields?: Readonly<Record<string, { readonly mean: number; readonly items: number }>>;
  /** How many items have the full score. */
  readonly right: number;
  /** How many results state no single answer. */
  readonly unanswered: number;
  readonly failed: number;
  readonly unfinished: number;
  readonly usage: Spend;
  readonly judgeUsage: Spend;
  /** The items' running times, added up. */
  readonly milliseconds: number;
}

export interface ItemReport {
  readonly id: string;
  readonly place: string;
  /** Finds the item in another report, wherever its row has moved. */
  readonly inputsHash?: string;
  readonly scorer: string;
  /** For a judge or a command. Their scores compare only if this is the same. */
  readonly scorerHash?: string;
  readonly expected?: Value;
  /** In the order of the arms. */
  readonly trials: readonly Trial[];
}

/** It has no gates yet, since those are judged from it. */
export function reportOn(
  setting: Setting,
  paths: readonly string[],
  trials: readonly (readonly Trial[])[],
): Report {
  const { items, rows } = setting.data;
  const graded =
    items.some(({ scorer }) => isGraded(scorer)) ||
    trials.flat().some(({ score }) => !Number.isInteger(score));
  const trialsOf = (arm: number): Trial[] => trials.flatMap((each) => each[arm] ?? []);
  const scoresOf = (arm: number): number[] => trialsOf(arm).map(({ score }) => score);
  const arms = setting.arms.map(({ mode, model }, arm): ArmSummary => {
    const own = trialsOf(arm);
    return {
      mode,
      model,
      score: estimate(scoresOf(arm), graded),
      difference: arm > 0 ? difference(scoresOf(arm), scoresOf(0), graded) : undefined,
      fields: fieldMeansOf(own),
      right: own.filter(({ score }) => score === 1).length,
      unanswered: own.filter(({ answer }) => answer === null).length,
      failed: own.filter(({ status }) => status === "failed").length,
      unfinished: own.filter(({ status }) => status === "unfinished").length,
      usage: totalOf(own.map(({ usage }) => usage)),
      judgeUsage: totalOf(own.map(({ judgeUsage }) => judgeUsage)),
      milliseconds: sum(own.map(({ milliseconds }) => milliseconds)),
    };
  });
  return {
    workflow: setting.workflow.definition.name,
    data: paths,
    rows,
    metric: graded ? "mean score" : "accuracy",
    isComplete: arms.every(({ unfinished }) => unfinished === 0),
    isScripted: setting.script !== undefined,
    judge: items.some(({ scorer }) => scorer.kind === "judge") ? setting.judgeModel : undefined,
    arms,
    gates: [],
    items: items.map((item, index) => itemReport(setting, item, trials[index] ?? [])),
  };
}

export function hasFailures({ arms }: Report): boolean {
  return arms.some(({ failed }) => failed > 0);
}

export function hasPassed(report: Report): boolean {
  return report.isComplete && !hasFailures(report) && report.gates.every(({ isPassed }) => isPassed);
}

function itemReport(
  setting: Setting,
  { id, place, inputs, scorer }: DataItem,
  trials: readonly Trial[],
): ItemReport {
  const { kind, expected } = scorer;
  const means = kind === "judge" ? setting.judgeModel : kind === "command" && setting.commands.stamp;
  return {
    id,
    place,
    inputsHash: shortHash(toJson(inputs, { sortKeys: true })),
    scorer: kind,
    scorerHash: means ? shortHash(JSON.stringify([scorer, setting.field, means])) : undefined,
    expected,
    trials,
  };
}

function fieldMeansOf(trials: readonly Trial[]): ArmSummary["fields"] {
  const scores = new Map<string, number[]>();
  for (const [name, score] of trials.flatMap(({ fields = {} }) => Object.entries(fields)))
    obtain(scores, name, () => []).push(score);
  const means = [...scores].map(
    ([name, each]) => [name, { mean: meanOf(each), items: each.length }] as const,
  );
  return means.length > 0 ? Object.fromEntries(means) : undefined;
}

/** As in a bundle's `--json` line, a cost that is unknown is null. */
export function reportJson(report: Report): string {
  const withPrice = (spend: Spend): object => ({ ...spend, usd: spend.usd ?? null });
  const priced = (each: ArmSummary | Trial): object => ({
    ...each,
    usage: withPrice(each.usage),
    judgeUsage: withPrice(each.judgeUsage),
  });
  const items = report.items.map((item) => ({ ...item, trials: item.trials.map(priced) }));
  return JSON.stringify({ ...report, arms: report.arms.map(priced), items });
}

export function totalOf(spends: readonly Spend[]): Spend {
  const total = (key: keyof Spend): number => sum(spends.map((spend) => spend[key] ?? NaN));
  const usd = total("usd");
  return {
    calls: total("calls"),
    inputTokens: total("inputTokens"),
    outputTokens: total("outputTokens"),
    usd: Number.isNaN(usd) ? undefined : Number(usd.toFixed(10)),
  };
}
