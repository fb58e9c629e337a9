import { existsSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { attaches } from "../../compiler/4-analyze/analyses/files.js";
import {
  modelsIn,
  field,
  fieldOrNull,
  filesIn,
  messageOf,
  resolve,
  type Config,
  type Definition,
  type Value,
  type ValueMap,
} from "../../runtime/core/index.js";
import { keyIn } from "../../runtime/hosts/files/run-files.js";
import { keyOfFile } from "../../runtime/hosts/files/source.js";
import { formerKeysIn, marking } from "../../runtime/journal/format-1.js";
import { shortHash } from "../../runtime/journal/hash.js";
import { NO_SPEND, type Spend } from "../../runtime/journal/history.js";
import { withoutDigests } from "../../runtime/journal/references.js";
import { packValue } from "../../runtime/journal/values.js";
import { baseUrl } from "../../runtime/model/protocols/openai/access.js";
import { routeFor } from "../../runtime/model/route.js";
import type { Arm } from "./arms.js";
import type { DataItem } from "./data/index.js";
import { formerDefinition, isReproducible } from "./former-runs.js";
import type { Job } from "./runner.js";
import { compareWith } from "./scorers/index.js";
import { scoreFields } from "./scorers/fields.js";
import { scoreByFunction } from "./scorers/function.js";
import { judgeInputs, judgeVerdict } from "./scorers/judge.js";
import type { Verdict } from "./scorers/verdict.js";
import type { Setting } from "./setting.js";

/** One arm's outcome on one item. Unless its status is `scored`, its score is 0. */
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

/** Returns each item's trials, in the arms' order. Items run in order, so after a stop all arms have covered the same ones. */
export function evaluate(setting: Setting, onTrial: (trial: Trial) => void): Promise<Trial[][]> {
  const { batch, concurrency } = setting.flags;
  // Each item under way has open files, and with tools it may have a container.
  const isLight = batch && !setting.bundle.openToolbox && setting.flags.scorer !== "command";
  const limit = pLimit(concurrency ?? (isLight ? 1000 : 8));
  const samples = new Map<string, number>();
  const attempt = async (arm: Arm, item: DataItem): Promise<Trial> => {
    const key = keyOfTrial(setting, arm, item);
    // Identical items each get a sample of their own.
    const sample = (samples.get(key) ?? 0) + 1;
    samples.set(key, sample);
    const trial = await tryItem(setting, arm, item, await findJob(setting, arm, item, sample, key));
    onTrial(trial);
    return trial;
  };
  return Promise.all(
    setting.data.items.map((item) => Promise.all(setting.arms.map((arm) => limit(attempt, arm, item)))),
  );
}

/** The arm's run on the item, which is that of spexc 0.1.0 if it left one that still holds. */
export async function findJob(
  setting: Setting,
  arm: Arm,
  item: DataItem,
  sample: number = 1,
  key: string = keyOfTrial(setting, arm, item),
): Promise<Job> {
  const jobAt = (each: string): Job => jobFor(setting, arm, item, each, sample);
  const former =
    setting.formerHash &&
    jobAt(keyOfTrial(setting, arm, item, setting.formerHash, formerDefinition(arm, setting.environment)));
  return former && (await isReproducible(setting.runner, former)) ? former : jobAt(key);
}

function keyOfTrial(
  setting: Setting,
  arm: Arm,
  item: DataItem,
  program: string = arm.program,
  definition: Definition = arm.workflow.definition,
): string {
  // Workers have their own tools and model addresses.
  const isRemote = setting.flags.temporal !== undefined && arm.mode === "workflow";
  const tools = isRemote ? "temporal" : arm.usesTools && [setting.access.summary, item.image, item.scratch];
  return keyFor(setting, definition, arm.overrides, arm.inputsFor(item), [program, tools], (each) =>
    join(setting.folder, "runs", `${arm.mode}-${each}-1`),
  );
}

function jobFor(setting: Setting, arm: Arm, item: DataItem, key: string, sample: number): Job {
  const { workflow, program, overrides, usesTools, mode } = arm;
  const runId = `${mode}-${key}-${sample}`;
  return {
    workflow,
    program,
    overrides,
    inputs: arm.inputsFor(item),
    runId,
    sources: item.sources,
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
  const unscored = { score: 0, ...ending, judgeUsage: NO_SPEND, runDir };
  if (ending.status !== "done") return { ...unscored, status: ending.status };
  const result = withoutDigests(ending.result);
  try {
    return { ...unscored, result, ...(await score(setting, item, answerIn(result, arm, item), runDir)) };
  } catch (error) {
    const status = setting.signal.aborted ? "unfinished" : "failed";
    const message = setting.secrets.mask(`it could not be scored: ${messageOf(error)}`);
    return { ...unscored, result, status, message };
  }
}

/** The score of an earlier result by the item's scorer. Undefined if that needs the run, or cannot score it. */
export async function scoreAgain(
  setting: Setting,
  arm: Arm,
  item: DataItem,
  result: Value,
): Promise<number | undefined> {
  try {
    return (await verdictOf(setting, item, answerIn(result, arm, item)))?.score;
  } catch {
    return undefined;
  }
}

/** A field that should be null may be left out. */
function answerIn(result: Value, arm: Arm, { scorer }: DataItem): Value {
  return (scorer.expected === null ? fieldOrNull : field)(result, ...arm.field);
}

/** Undefined for the scorers that need more than the answer. */
async function verdictOf(setting: Setting, item: DataItem, answer: Value): Promise<Verdict | undefined> {
  const { scorer } = item;
  if (scorer.kind === "command" || scorer.kind === "judge") return undefined;
  if (scorer.kind === "fields") return scoreFields(scorer, answer, setting.scoredType);
  if (scorer.kind !== "function") return compareWith(scorer, answer);
  const verdict = await scoreByFunction(scorer, answer, item);
  return { ...verdict, note: verdict.note && setting.secrets.mask(verdict.note) };
}

async function score(setting: Setting, item: DataItem, answer: Value, runDir: string): Promise<Scoring> {
  const { scorer } = item;
  if (scorer.kind === "command")
    return { status: "scored", ...(await setting.commands.score(scorer, answer, runDir, item.image)) };
  if (scorer.kind !== "judge") return { status: "scored", ...(await verdictOf(setting, item, answer)) };

  const inputs = judgeInputs(scorer, item, answer, attaches(setting.analysis));
  const sources = new Map(filesIn(inputs).map((file) => [keyOfFile(file), keyIn(runDir, file)]));
  const runId = `judge-${keyFor(setting, setting.judge.definition, {}, inputs, [], (key) => join(runDir, `judge-${key}`))}`;
  const job = {
    workflow: setting.judge,
    program: "judge",
    inputs,
    sources,
    runId,
    runDir: join(runDir, runId),
  };
  const judged = await setting.runner.settle(job);
  const judgeUsage = judged.usage;
  if (judged.status === "done")
    return { status: "scored", judgeUsage, ...judgeVerdict(scorer, judged.result) };
  return { status: judged.status, judgeUsage, message: `the judge gave no mark: ${judged.message}` };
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
    // One name may stand for another model at another address.
    script ??
      models.map((needed) =>
        baseUrl(routeFor({ ...needed, model: modelsIn(overrides.model ?? needed.model)[0] }, setting.env)),
      ),
    packValue(inputs),
    more,
  ];
  const json = JSON.stringify(parts);
  // Secrets count by name, so that an evaluation resumes after one is rotated.
  const key = shortHash(secrets.mask(json));
  const former = shortHash(marking(formerKeysIn(secrets.env, definition.keys), secrets.env)(json));
  return former !== key && existsSync(folderOf(former)) ? former : key;
}
