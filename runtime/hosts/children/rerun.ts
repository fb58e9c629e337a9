/** Runs recorded work again on the results in its journal. No call is made, and nothing is written. */

import { join } from "node:path";
import { toJson, type ChildBody, type Value, type Workflow } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { forksIn } from "../../journal/children.js";
import type { History } from "../../journal/history.js";
import { readRunIfAny } from "../../journal/reader.js";
import { localStore } from "../../storage/folder.js";
import { align, type DryRun } from "../run/alignment.js";
import { Redaction } from "../run/redaction.js";
import { Scheduler } from "../run/scheduler.js";
import { Variables } from "../run/variables.js";
import { withMasks, workflowOf, type Origin } from "./advance.js";

export interface Surroundings extends Omit<Origin, "input" | "body"> {
  readonly env: Env;
}

export function dryRunOf(
  { setup, env, secrets, variables }: Surroundings,
  workflow: Workflow,
  history: History,
): DryRun {
  const toolbox = history.effects.get("#toolbox");
  return {
    workflow,
    history,
    setup: {
      ...history.setup,
      program: setup.program,
      overrides: setup.overrides,
      sameWords: setup.sameWords,
    },
    overrides: setup.overrides,
    mounts: setup.mounts,
    redaction() {
      const own = new Variables(env, secrets, { runId: setup.runId, own: history });
      for (const name of variables.read.keys()) own.optionalEnv(name);
      return new Redaction(own, secrets);
    },
    contextWindow: (name) => history.windows.get(name) ?? Infinity,
    tools: async () => (toolbox?.kind === "toolbox" ? toolbox.result : []),
  };
}

/**
 * Returns the child's result, if the program still makes exactly the requests in its journal. Labels are not journaled,
 * so this is also how those of a child that has ended reach its parent.
 */
export async function rerun(
  around: Surroundings,
  runDir: string,
  body: ChildBody,
): Promise<Value | undefined> {
  const history = await readRunIfAny(around.options.store ?? localStore, runDir);
  if (!history) return undefined;
  let value: Value | undefined;
  let hasChanged = false;
  const forks = new Map(forksIn(history).map(({ step, folder }) => [step, folder]));
  const scheduler = new Scheduler();
  const workflow = workflowOf(around, async (host) => {
    [value, hasChanged] = [undefined, false];
    return (value = withMasks(around, await body.run(host)));
  });
  const { unmatched } = await align({
    ...dryRunOf(around, workflow, history),
    onRequest: ({ step }, { child, isInOrder }, entry) =>
      scheduler.run(async () => {
        if (isInOrder) await scheduler.idle("recorded answer", entry?.line ?? Infinity);
        const folder = entry?.kind === "child" ? entry.folder : forks.get(step.id);
        const inner = child && folder ? await rerun(around, join(runDir, folder), child) : undefined;
        hasChanged ||= entry?.kind === "child" && !isSameResult(inner, entry.result);
        // The call that failed a child has no result, but what it has read counts.
        if (!entry) throw new Error("no result is recorded");
      }),
  });
  return unmatched.length === 0 && !hasChanged ? value : undefined;
}

export function isSameResult(value: Value | undefined, recorded: Value): boolean {
  return value !== undefined && toJson(value) === toJson(recorded);
}
