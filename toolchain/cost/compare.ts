import { resolve } from "node:path";
import { worstCaseCalls } from "../../compiler/4-analyze/cost/index.js";
import { showPolynomial } from "../../compiler/4-analyze/cost/polynomial.js";
import { filesOf } from "../../compiler/3-ir/workflow.js";
import { Sources } from "../../compiler/1-parse/sources.js";
import { check, isProgram, type CheckedProgram, type CheckResult } from "../../compiler/project.js";
import { pathFrom } from "../../compiler/support/paths.js";
import { Revision } from "../system/revision.js";
import type { Estimate } from "./estimate.js";
import type { Change, Version } from "./markdown.js";
import type { Values } from "./unknowns.js";

export type Estimator = (program: CheckedProgram, inherited?: Values) => Promise<Estimate>;

/** The workflows at these paths in a git revision, by their paths. One that has errors there is `undefined`. */
export function programsAt(ref: string, written: readonly string[]): Map<string, CheckedProgram | undefined> {
  const paths = written.map((path) => resolve(path));
  const revision = Revision.holding(paths, ref);

  const sources = new Sources(revision);
  const { programs, diagnostics } = check(revision.inputsAt(paths), sources, {
    neighbours: revision.inputsAt([revision.root]),
  });
  const faulty = new Set(
    diagnostics.flatMap(({ severity, span }) => (severity === "error" ? span.file.path : [])),
  );
  const found = new Map<string, CheckedProgram | undefined>();
  const unclaimed = new Set(faulty);
  for (const checked of programs) {
    const { workflows, customTools } = checked.analysis.program;
    const files = [...workflows.flatMap(filesOf).map(({ path }) => path), ...customTools.paths];
    found.set(checked.path, files.some((path) => faulty.has(path)) ? undefined : checked);
    for (const path of files) unclaimed.delete(path);
  }
  for (const path of unclaimed) if (isProgram(sources, path)) found.set(path, undefined);
  return found;
}

export async function changesBetween(
  before: ReadonlyMap<string, CheckedProgram | undefined>,
  { programs }: Pick<CheckResult, "programs">,
  estimate: Estimator,
): Promise<Change[]> {
  const changes: Change[] = [];
  const after = new Map(programs.map((program) => [program.path, program]));
  for (const path of [...new Set([...before.keys(), ...after.keys()])].toSorted()) {
    const versions = [before.get(path), after.get(path)];
    // The runs may be of either version, and both are priced at the same sizes.
    const recorded = new Map<string, number>();
    for (const program of versions)
      for (const [name, value] of program ? (await estimate(program)).unknowns.recorded : [])
        if (!recorded.has(name)) recorded.set(name, value);
    const [old, current] = await Promise.all(
      versions.map(async (program): Promise<Version | undefined> => {
        if (!program) return undefined;
        const cost = worstCaseCalls(program.analysis);
        const calls = "calls" in cost ? showPolynomial(cost.calls) : "unbounded";
        return { estimate: await estimate(program, recorded), calls };
      }),
    );
    changes.push({
      path: pathFrom("", path),
      before: old ?? (before.has(path) ? {} : undefined),
      after: current,
    });
  }
  return changes;
}
