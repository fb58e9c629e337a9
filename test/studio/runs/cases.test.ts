import { expect, test } from "vitest";
import { check, emit } from "../../../compiler/index.js";
import { launch } from "../../../runtime/hosts/library/launch.js";
import { readRun } from "../../../runtime/journal/index.js";
import { itemReportOf } from "../../../runtime/journal/history.js";
import { localStore } from "../../../runtime/storage/folder.js";
import { retrace } from "../../../toolchain/studio/runs/retrace.js";
import { watchesFor } from "../../../toolchain/studio/runs/watches.js";
import { disk } from "../../../toolchain/system/files.js";
import { casesIn } from "../../support/cases.js";
import { loadWorkflow } from "../../support/load.js";
import { byRules } from "../../support/model-server.js";
import { project } from "../../support/project.js";

async function loaded(program, probes?) {
  const { files } = await emit([program], { bundles: "none", probes });
  return loadWorkflow(
    Object.fromEntries(
      files.filter(({ kind }) => kind === "typescript").map(({ path, text }) => [path, text]),
    ),
  );
}

for (const { name, folder, replies, env, stdin = "" } of casesIn("run")) {
  test(`retracing ${name} comes to every recorded step, and to nothing that is not recorded`, async (context) => {
    const [program] = check([{ path: `${folder}/workflow.yaml`, root: folder }], disk).programs;
    const scratch = project(context);
    const model = await scratch.serve(byRules(replies));
    const answers = stdin.split("\n").slice(0, -1);
    const options = {
      runId: "a",
      runDir: scratch.path("run"),
      env: { ...model.env, ...env },
      ask: () => answers.shift(),
    };
    const outcome = await launch({ workflow: await loaded(program), bundle: {}, hash: "a" }, options);
    expect(outcome.status, outcome.message).toBe("done");

    const history = await readRun(localStore, options.runDir);
    const { watches, probes } = watchesFor(program);
    const { visits, frontier, recovered, failed, changed } = await retrace(
      { workflow: await loaded(program, probes), watches },
      history,
      options.env,
    );
    expect([[...frontier.keys()], failed, changed]).toEqual([[], undefined, undefined]);
    const steps = [...history.effects.values()]
      .filter((entry) => entry.kind !== "toolbox" && !itemReportOf(entry))
      .map(({ step }) => step);
    expect(steps.filter((step) => !visits.has(step))).toEqual([]);
    const unsaved = [...visits.values()].filter(({ watch, sets }) => watch?.saves && !sets.has(watch.saves));
    const failures = history.entries.filter(({ kind }) => kind === "failure");
    if (failures.length === 0 && recovered.size === 0) expect(unsaved.map(({ id }) => id)).toEqual([]);
  });
}
