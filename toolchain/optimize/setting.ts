import { join, parse } from "node:path";
import type { CheckedProgram } from "../../compiler/project.js";
import { resolve } from "../../runtime/core/index.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { checkModels } from "../../runtime/hosts/run/preflight.js";
import { examplesIn } from "../eval/data/overlap.js";
import type { Plan } from "../eval/flags.js";
import { formerHashOf } from "../eval/former-runs.js";
import { defaultFolderOf, prepareSetting, type Setting } from "../eval/setting.js";
import { PARTS, type OptimizeFlags } from "./flags.js";
import { reflectionSettings } from "./moves/reflection.js";
import { Project } from "./project.js";
import { split, type Splits } from "./splits.js";

export interface SearchSetting extends Setting {
  /** Where `spexc eval` keeps its runs of the workflow. */
  readonly evaluation: Pick<Setting, "folder" | "formerHash">;
}

/** What a settings file may say about how its evaluation is run and judged. None of it holds for a search. */
const EVALUATION_ONLY = {
  mode: undefined,
  model: undefined,
  batch: undefined,
  temporal: undefined,
  store: undefined,
  baseline: undefined,
};

/** `plan` is the evaluation whose data and scorer the search takes. Throws for whatever can be known to be wrong before the first call. */
export async function prepareSearch(
  { file, paths, flags: shared }: Plan,
  program: CheckedProgram,
  flags: OptimizeFlags,
  say: (message: string) => void,
  signal: AbortSignal,
): Promise<{ setting: SearchSetting; project: Project; splits: Splits }> {
  const {
    search: parts = PARTS,
    model: models = [],
    out = join(".spexc", "optimize", parse(file).name),
  } = flags;
  const project = new Project(program);
  checkParts(project, flags);
  const fixed = [flags.validation, flags.test].filter((path) => path !== undefined);
  if (fixed.length > 0 && shared.limit !== undefined)
    throw new UsageError("--limit cannot go with --validation or --test, whose rows it would leave out");

  // No side effect is run, so no call can act a second time.
  const forEval = { ...shared, ...EVALUATION_ONLY, out, repeatTools: true };
  const setting = await prepareSetting(
    file,
    program,
    [...new Set([...paths, ...fixed])],
    forEval,
    say,
    signal,
  );
  const { model, account } = setting.runner;
  const needs = resolve(setting.workflow.definition.needs ?? {}, setting.environment);
  for (const name of models) checkModels(needs, model, { model: name }, account.budget);
  if (parts.includes("instruction"))
    checkModels({ models: [reflectionSettings(setting, flags)] }, model, {}, account.budget);
  const splits = split(setting.data.items, flags, examplesIn(setting.analysis));
  const folder = shared.out ?? defaultFolderOf(file);
  const evaluation = { folder, formerHash: await formerHashOf(setting.hash, folder) };
  return { setting: { ...setting, evaluation }, project, splits };
}

function checkParts({ steps }: Project, { search: parts = PARTS, ...flags }: OptimizeFlags): void {
  if (steps.length === 0)
    throw new UsageError("the workflow has no `task` or `step`, so there is nothing to search");
  const owners = [
    ["--model", flags.model, "model"],
    ["--reflection-model", flags.reflectionModel, "instruction"],
    ["--max-examples", flags.maxExamples, "examples"],
  ] as const;
  for (const [flag, value, part] of owners)
    if (value !== undefined && !parts.includes(part)) throw new UsageError(`${flag} is for --search ${part}`);
  if (parts.join() === "model" && !flags.model)
    throw new UsageError("--search model needs --model, with the models to try");
  if (parts.join() === "examples" && !steps.some(({ examples }) => examples))
    throw new UsageError(
      "no step can take examples: only a `task` can, and not in a file that it shares with another",
    );
}
