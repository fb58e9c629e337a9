import { existsSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import {
  field,
  fieldOrNull,
  messageOf,
  resolve,
  type Config,
  type Definition,
  type Value,
  type ValueMap,
} from "../../runtime/core/index.js";
import { formerKeysIn, marking } from "../../runtime/journal/format-1.js";
import { shortHash } from "../../runtime/journal/hash.js";
import { NO_SPEND, type Spend } from "../../runtime/journal/history.js";
import { withoutDigests } from "../../runtime/journal/references.js";
import { packValue } from "../../runtime/journal/values.js";
import type { Arm } from "./arms.js";
import type { DataItem } from "./data/index.js";
import { formerDefinition } from "./former-runs.js";
import type { Job } from "./runner.js";
import { compareWith } from "./scorers/index.js";
import { judgeInputs, judgeVerdict } from "./scorers/judge.js";
import type { Verdict } from "./scorers/verdict.js";
import type { Setting } from "./setting.js";

/** What one arm made of one item. Unless its status is `scored`, its score is 0. */
export interface Trial extends Verdict {
  readonly status: "scored" | "failed" | "unfinished";
  readonly result?: Value;
  /** Why it has no score. */
  readonly message?: string;
  readonly usage: Spend;
  readonly judgeUsage: Spend;
  readonly milliseconds: number;
  readonly runDir: string;
}

type Scoring = Partial<Trial> & Pick<Trial, "status">;

/** Gives each item's trials, in the arms' order. Items go first to last, so that arms that are stopped have met the same ones. */
export function evaluate(
  setting: Setting,
  concurrency: number,
  onTrial: (trial: Trial) => void,
): Promise<Trial[][]> {
  const limit = pLimit(concurrency);
  const samples = new Map<string, number>();
  const attempt = async (arm: Arm, item: DataItem): Promise<Trial> => {
    const inputs = arm.inputsFor(item);
    const tools = arm.usesTools && [setting.access.summary, item.image, item.scratch];
    const keyOf = (program: string, definition: Definition): string =>
      keyFor(setting, definition, arm.overrides, inputs, [program, tools], (each) =>
        join(setting.folder, "runs", `${arm.mode}-${each}-1`),
      );
    const key = keyOf(arm.program, arm.workflow.definition);
    // Items that are alike each get a sample of their own.
    const sample = (samples.get(key) ?? 0) + 1;
    samples.set(key, sample);
    const jobAt = (each: string): Job => jobFor(setting, arm, item, inputs, `${arm.mode}-${each}-${sample}`);
    const former =
      setting.formerHash && jobAt(keyOf(setting.formerHash, formerDefinition(arm, setting.environment)));
    const job = former && (await setting.runner.reproduces(former)) ? former : jobAt(key);
    const trial = await tryItem(setting, arm, item, job);
    onTrial(trial);
    return trial;
  };
  return Promise.all(
    setting.data.items.map((item) => Promise.all(setting.arms.map((arm) => limit(attempt, arm, item)))),
  );
}

function jobFor(setting: Setting, arm: Arm, item: DataItem, inputs: ValueMap, runId: string): Job {
  const { workflow, program, overrides, usesTools } = arm;
  return {
    workflow,
    program,
    overrides,
    inputs,
    runId,
    runDir: join(setting.folder, "runs", runId),
    ...(usesTools && {
      mounts: setting.access.mounts,
      scratch: item.scratch,
      openTools: setting.access.toolsIn(item.image),
      standsAlone: item.image !== undefined,
    }),
  };
}

async function tryItem(setting: Setting, arm: Arm, item: DataItem, job: Job): Promise<Trial> {
  const { runDir } = job;
  const ending = await setting.runner.settle(job);
  const unscored = {
    score: 0,
    usage: ending.spend,
    judgeUsage: NO_SPEND,
    milliseconds: ending.milliseconds,
    runDir,
  };
  if (ending.status !== "done") return { status: ending.status, message: ending.message, ...unscored };
  const result = withoutDigests(ending.result);
  // A field that should be null may be left out.
  const part = item.scorer.expected === null ? fieldOrNull : field;
  const scoring = await score(setting, item, () => part(result, ...arm.field), runDir).catch(
    (error: unknown): Scoring => ({
      status: setting.signal.aborted ? "unfinished" : "failed",
      message: `it could not be scored: ${messageOf(error)}`,
    }),
  );
  return { ...unscored, result, ...scoring };
}

async function score(
  setting: Setting,
  item: DataItem,
  answerOf: () => Value,
  runDir: string,
): Promise<Scoring> {
  const { scorer } = item;
  const answer = answerOf();
  if (scorer.kind === "command")
    return { status: "scored", ...(await setting.commands.score(scorer, answer, runDir, item.image)) };
  if (scorer.kind !== "judge") return { status: "scored", ...compareWith(scorer, answer) };

  const inputs = judgeInputs(scorer, item, answer);
  const runId = `judge-${keyFor(setting, setting.judge.definition, {}, inputs, [], (key) => join(runDir, `judge-${key}`))}`;
  const job = { workflow: setting.judge, program: "judge", inputs, runId, runDir: join(runDir, runId) };
  const judged = await setting.runner.settle(job);
  return judged.status === "done"
    ? { status: "scored", judgeUsage: judged.spend, ...judgeVerdict(scorer, judged.result) }
    : {
        status: judged.status,
        judgeUsage: judged.spend,
        message: `the judge gave no mark: ${judged.message}`,
      };
}

/**
 * A run's folder is named by all that decides its requests. The same work is thus found again wherever its row has
 * moved and however it is now scored, and a result of other settings is never taken for it. A folder that spexc 0.1.0
 * named by its own guess at keys is kept.
 */
function keyFor(
  setting: Setting,
  definition: Definition,
  overrides: Config,
  inputs: ValueMap,
  more: readonly unknown[],
  folderOf: (key: string) => string,
): string {
  const { environment, secrets, script } = setting;
  const { env = [], models = [] } = resolve(definition.needs ?? {}, environment);
  const parts = [
    resolve(definition.config ?? {}, environment),
    overrides,
    env.map(({ name }) => environment.optionalEnv(name)),
    script ??
      models.map((needed) => setting.addressOf({ ...needed, model: overrides.model ?? needed.model })),
    packValue(inputs),
    more,
  ];
  const json = JSON.stringify(parts);
  // Secrets count by name, so that an evaluation goes on after one is rotated.
  const key = shortHash(secrets.mask(json));
  const former = shortHash(marking(formerKeysIn(secrets.env, definition.keys), secrets.env)(json));
  return former !== key && existsSync(folderOf(former)) ? former : key;
}
