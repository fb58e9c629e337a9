import type { CheckedProgram } from "../../../compiler/project.js";
import { loadProgram } from "../../system/load.js";
import type { Coverage } from "../coverage.js";
import { StepSites } from "../sites.js";
import type { Suite } from "../suite.js";
import { readWorkflowTests } from "../workflow/workflow-test.js";
import type { Runnable, SuiteParts } from "./suites.js";
import { toolSpecsOf } from "./tool-specs.js";
import { WorkflowRun, type Subject } from "./workflow-run.js";

/** The workflow is built when its first test is run. */
export function workflowTests(
  suite: Suite,
  checked: CheckedProgram,
  { sources, coverage, report }: SuiteParts,
): Runnable[] {
  let loading: Promise<Subject> | undefined;
  return readWorkflowTests(suite, checked.analysis.program, sources, report).map((test) => ({
    name: test.name,
    span: test.span,
    async run(runDir) {
      const run = new WorkflowRun(await (loading ??= load(checked, coverage)), test, runDir);
      const failures = await run.failures();
      return { failures, unused: test.ownRules.filter((rule) => !run.script.used.has(rule)) };
    },
  }));
}

async function load(checked: CheckedProgram, coverage: Coverage): Promise<Subject> {
  const sites = new StepSites();
  return {
    ...(await loadProgram(checked, sites)),
    program: checked.analysis.program,
    tools: await toolSpecsOf(checked.analysis),
    reach: coverage.track(sites.all),
  };
}
