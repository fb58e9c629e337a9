import { mkdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { fieldIn, typeAtPath, type Type } from "../../compiler/3-ir/types.js";
import type { Analysis } from "../../compiler/4-analyze/index.js";
import type { CheckedProgram } from "../../compiler/project.js";
import type { Environment, Workflow } from "../../runtime/core/index.js";
import type { Env } from "../../runtime/files/env.js";
import { optionsIn } from "../../runtime/hosts/cli/run-flags.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { checkModels, preflight } from "../../runtime/hosts/run/preflight.js";
import { environmentOf } from "../../runtime/hosts/run/variables.js";
import { loadEnv } from "../../runtime/hosts/setup/environment.js";
import { readScript } from "../../runtime/hosts/setup/model.js";
import { shortHash } from "../../runtime/journal/hash.js";
import { Secrets } from "../../runtime/journal/secrets.js";
import { servedModel } from "../../runtime/model/served.js";
import { realPathOf } from "../../runtime/sandbox/mounts.js";
import { loadProgram, type LoadedProgram } from "../system/load.js";
import { asBundleFlags } from "../system/run-flags.js";
import { accessFor, type Access } from "./access.js";
import { armsOf, type Arm } from "./arms.js";
import { modelSettingsOf } from "./baselines.js";
import { readDataSet, type DataSet } from "./data/index.js";
import type { EvalFlags } from "./flags.js";
import { formerHashOf } from "./former-runs.js";
import { readBaseline, type Baseline } from "./gates/baseline.js";
import { Runner } from "./runner.js";
import { Commands } from "./scorers/command.js";
import { judgeWorkflow } from "./scorers/judge.js";
import { checkForTemporal } from "./temporal.js";

/** The workflow that is evaluated, with the command's flags and environment. */
export interface Subject extends LoadedProgram {
  readonly file: string;
  readonly analysis: Analysis;
  readonly flags: EvalFlags;
  /** The path to the part of the result that is scored. */
  readonly field: readonly string[];
  /** Where the runs and reports are kept. */
  readonly folder: string;
  readonly env: Env;
  readonly environment: Environment;
  readonly signal: AbortSignal;
  readonly notify: (message: string) => void;
}

/** All that an evaluation's trials share. */
export interface Setting extends Subject {
  /** The program's hash in the runs that spexc 0.1.0 left in the folder. */
  readonly formerHash?: string;
  readonly data: DataSet;
  /** The type of the part of the result that is scored, as far as the compiler knows it. */
  readonly scoredType?: Type;
  readonly baseline?: Baseline;
  readonly arms: readonly Arm[];
  readonly runner: Runner;
  readonly judge: Workflow;
  readonly judgeModel: string;
  readonly commands: Commands;
  readonly secrets: Secrets;
  /** A hash of the scripted replies, if there are any. */
  readonly script?: string;
  readonly access: Access;
}

export function defaultFolderOf(file: string): string {
  return join(".spexc", "evals", parse(file).name);
}

/** Throws for whatever can be known to be wrong before the first call: a row, a key, a price, a scorer's sandbox. */
export async function prepareSetting(
  file: string,
  program: CheckedProgram,
  paths: readonly string[],
  flags: EvalFlags,
  say: (message: string) => void,
  signal: AbortSignal,
): Promise<Setting> {
  const { analysis } = program;
  const { replies, out: folder = defaultFolderOf(file) } = flags;
  const loaded = await loadProgram(program);
  const { definition } = loaded.workflow;
  const { parameters } = analysis.program.entry;
  const field = flags.field?.split(".") ?? [];
  const scoredType = typeAtPath(analysis.types.resultOf(analysis.program.entry), field);
  const data = await readDataSet(paths, { file, definition, parameters, scoredType }, flags, say);
  const baseline = readBaseline(flags, folder);
  checkForTemporal(flags, data);
  const uses = (kind: string): boolean => data.items.some(({ scorer }) => scorer.kind === kind);
  if (flags.judgeModel !== undefined && !uses("judge"))
    throw new UsageError("--judge-model is for --scorer judge");
  if (flags.scorerMount && !uses("command")) throw new UsageError("--scorer-mount is for --scorer command");

  const env = loadEnv(file, "");
  const secrets = new Secrets(env, definition.keys);
  const environment = environmentOf(env);
  const notify = (message: string): void => say(secrets.mask(message));
  const subject = { ...loaded, file, analysis, flags, field, folder, env, environment, signal, notify };
  checkField(subject);
  // Only these mean what they do in a run. `--model`, for one, is a list with an item for each arm.
  const { temperature, budgetUsd, budgetTokens, budgetCalls } = flags;
  const { overrides = {}, budget = {} } = await optionsIn(
    asBundleFlags({ temperature, budgetUsd, budgetTokens, budgetCalls }),
  );
  const arms = armsOf(subject, overrides);
  const judging = flags.judgeModel === undefined ? modelSettingsOf(subject) : { model: flags.judgeModel };
  const model = replies === undefined ? servedModel(env) : await readScript(replies);
  const batching = flags.batch ? { batch: flags.batch } : {};
  const [first] = data.items;
  for (const arm of arms) {
    const needs = preflight(arm.workflow.definition, first ? arm.inputsFor(first) : {}, environment);
    // The workers have keys of their own.
    if (flags.temporal !== undefined && arm.mode === "workflow") continue;
    checkModels(needs, model, { ...arm.overrides, ...batching }, budget);
  }
  if (uses("judge")) checkModels({ models: [judging] }, model, batching, budget);

  const access = accessFor(subject, data.answerPaths);
  const commands = new Commands(flags.sandbox, access.forCommands, signal);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (uses("command")) await commands.checkReady(realPathOf(join(folder, "runs")), first?.image);
  return {
    ...subject,
    data,
    scoredType,
    baseline,
    arms,
    runner: new Runner(subject, model, budget, access.privatePaths),
    judge: judgeWorkflow(judging),
    judgeModel: judging.model,
    commands,
    secrets,
    formerHash: flags.temporal === undefined ? await formerHashOf(loaded.hash, folder) : undefined,
    script: replies === undefined ? undefined : shortHash(readFileSync(replies)),
    access,
  };
}

function checkField({ analysis, field }: Subject): void {
  let type = analysis.program.entry.returns?.type;
  for (const name of field) {
    if (!type || type.kind === "any") return;
    type = fieldIn(type, name)?.type;
    if (!type) throw new UsageError(`--field: the workflow's result has no field \`${field.join(".")}\``);
  }
}
