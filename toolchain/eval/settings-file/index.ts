/** Works out which evaluations a command line asks for. */

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Sources, withoutYamlEnding } from "../../../compiler/1-parse/sources.js";
import type { Report } from "../../../compiler/diagnostics/diagnostic.js";
import { isProgram } from "../../../compiler/project.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { disk, inputsAt, isFolder } from "../../system/files.js";
import { kebabCase } from "../../system/run-flags.js";
import { SCORER_OPTIONS, type EvalFlags, type Plan } from "../flags.js";
import { readSettings, SETTINGS_ENDING } from "./read.js";

/** Each of these means one thing for a whole command, and cannot be shared out among evaluations. */
const FOR_ONE = ["out", "baseline", "budgetUsd", "budgetTokens", "budgetCalls"] as const;

/**
 * A workflow with data is evaluated by the flags alone. Otherwise `target` is a settings file, a workflow with one
 * beside it, or a folder of them, and the flags override their keys.
 */
export function plansFor(
  target: string = ".",
  paths: readonly string[],
  flags: EvalFlags,
  report: Report,
): Plan[] {
  const sources = new Sources(disk);
  // A workflow may have such a name too.
  const isSettings = (path: string): boolean => SETTINGS_ENDING.test(path) && !isProgram(sources, path);
  const found = inputsAt([target]).map(({ path }) => path);
  sources.accept(resolve(target));
  let files = found.filter(isSettings);
  if (paths.length > 0 && (isFolder(target) || files.length === 0)) return [{ file: target, paths, flags }];
  if (files.length === 0 && !isFolder(target))
    files = [".eval.yaml", ".eval.yml"]
      .map((ending) => resolve(withoutYamlEnding(target) + ending))
      .filter(existsSync);
  if (files.length === 0)
    throw new UsageError(
      `there is no evaluation ${isFolder(target) ? "in" : "for"} ${target}. Give a workflow and its data, or put the settings of x.yaml in x.eval.yaml`,
    );
  const single = FOR_ONE.find((name) => flags[name] !== undefined);
  if (single && files.length > 1)
    throw new UsageError(`--${kebabCase(single)} is for one evaluation, and ${target} has ${files.length}`);
  return files.flatMap((path) => {
    const plan = readSettings(sources, path, report);
    return plan ? { ...plan, ...(paths.length > 0 && { paths }), flags: overridden(plan.flags, flags) } : [];
  });
}

function overridden(written: EvalFlags, given: EvalFlags): EvalFlags {
  // The options of the file's scorer are not those of another.
  const isOther = (["scorer", "fields", "reader"] as const).some(
    (name) => given[name] !== undefined && given[name] !== written[name],
  );
  const dropped = isOther
    ? ["scorer", "reader", "judgeModel", "scorerMount", ...SCORER_OPTIONS.map(([name]) => name)]
    : [];
  return {
    ...written,
    ...Object.fromEntries(dropped.map((name) => [name, undefined])),
    ...given,
    input: written.input ? [...written.input, ...(given.input ?? [])] : given.input,
  };
}
