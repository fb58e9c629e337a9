import { DEFAULT_START, labelsOf } from "../../../runtime/core/index.js";
import type { Block, Step } from "../../3-ir/step.js";
import { failuresOf, modulesOf, stepsIn } from "../../3-ir/walk.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { reached } from "../../support/graphs.js";
import { batchedSteps } from "../analyses/batched.js";
import { hasChildren, isIsolated } from "../analyses/children.js";
import { WorkspaceCells } from "../flows/workspace.js";
import type { Analysis } from "../index.js";

const bodiesOf = (step: Step): Block[] => modulesOf(step).map(({ module }) => module.body);

/** The steps that these blocks lead to, through the calls that pass the test. */
function stepsFrom(blocks: readonly Block[], isFollowed: (call: Step) => boolean): Step[] {
  const all = reached(blocks, (block) => stepsIn(block).filter(isFollowed).flatMap(bodiesOf));
  return [...all].flatMap((block) => stepsIn(block));
}

export function checkChildren(analysis: Analysis, report: Report): void {
  if (!hasChildren(analysis.program)) return;
  checkLoops(analysis, report);
  checkFiles(analysis, report);
}

/** A provider's batch and a list of failed items each belong to one journal. */
function checkLoops(analysis: Analysis, report: Report): void {
  const batched = batchedSteps(analysis);
  for (const call of analysis.program.workflows.flatMap(({ body }) => stepsIn(body)).filter(isIsolated)) {
    const inner = stepsFrom(bodiesOf(call), () => true);
    const refuse = (message: string, help: string): void =>
      report("isolation-unsupported", call.isolatedAt, message, { help });
    if (batched.has(call) || inner.some((step) => step.kind === "each" && step.isBatched))
      refuse(
        "The model calls of a child run cannot go in a provider's batch.",
        "Remove `isolated` or `batch`.",
      );
    else if (inner.some((step) => failuresOf(step)))
      refuse(
        "This module has a loop with `failures`, whose items `--retry-failed` could not reach in a child run.",
        "Move that loop to the caller, and isolate the call for each item.",
      );
  }
}

/** Reports a `tool` step that reads a fixed path which a child writes, if nothing in its own run may write there. */
function checkFiles({ program, configuredSteps }: Analysis, report: Report): void {
  const pathsOf = (step: Step, use: "reads" | "writes"): string[] =>
    step.kind === "tool"
      ? new WorkspaceCells(program, [], false)
          .written(labelsOf(step.tool.name, DEFAULT_START)[use], step.arguments)
          .map(({ name }) => name)
      : [];
  const own = new Set(stepsFrom([program.entry.body], (call) => !isIsolated(call)));
  const mayWrite = (tool: string): boolean => labelsOf(tool, DEFAULT_START).writes.length > 0;
  const hasWritingModel = configuredSteps.some(
    ({ step, settings }) =>
      own.has(step) && step.kind === "model" && (settings.toolsOf(step)?.some(mayWrite) ?? true),
  );
  if (hasWritingModel) return;
  const written = [...own].flatMap((step) => pathsOf(step, "writes"));
  const inner = stepsFrom([...own].filter(isIsolated).flatMap(bodiesOf), () => true);
  const ofChildren = new Set(inner.flatMap((step) => pathsOf(step, "writes")));
  for (const step of own)
    for (const path of pathsOf(step, "reads"))
      if (path && ofChildren.has(path) && !written.some((each) => !each || `${path}/`.startsWith(`${each}/`)))
        report(
          "file-isolated",
          step.span,
          `Only a child run writes \`${path}\`, and its workspace is its own.`,
          {
            help: "Have the module return the text, or the file that `fs_file` gives.",
          },
        );
}
