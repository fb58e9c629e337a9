/** Finds the steps that ask in the same words, so that after an edit a resumed run gives none of them another's answer. */

import { fitsPattern, obtain } from "../../../runtime/core/index.js";
import { shortHash } from "../../../runtime/journal/hash.js";
import { textOf } from "../../1-parse/source.js";
import { constantOf } from "../../3-ir/constant.js";
import type { Block, Step } from "../../3-ir/step.js";
import { eventPatternOf } from "../../3-ir/steps/wait.js";
import { blocksOf, modulesOf, operandsOf, savedBy, stepsIn } from "../../3-ir/walk.js";
import type { Program, Workflow } from "../../3-ir/workflow.js";
import { reached } from "../../support/graphs.js";

/** A step that asks, or that calls a module which does. */
interface Site {
  readonly step: Step;
  readonly block: Block;
  readonly path: string;
  readonly patterns: readonly string[];
}

/** For each question or event that several steps may ask for, those steps in the order of the program. */
export function sameWordsIn({ workflows }: Program): Map<string, string[]> {
  const found = new Map<string, string[]>();
  const asked = new Map<Workflow, string[]>();
  const modulesIn = (steps: readonly Step[]): Workflow[] =>
    steps.flatMap(modulesOf).map(({ module }) => module);
  const patternsIn = (workflow: Workflow): string[] =>
    obtain(asked, workflow, () =>
      [...reached([workflow], ({ body }) => modulesIn(stepsIn(body)))].flatMap(({ body }) =>
        stepsIn(body).flatMap(patternOf),
      ),
    );
  const patterns = new Set(workflows.flatMap(({ body }) => stepsIn(body).flatMap(patternOf)));
  if (patterns.size === 0) return found;

  const sitesIn = (block: Block, path: string): Site[] =>
    block.flatMap((step) => [
      { step, block, path, patterns: [...patternOf(step), ...modulesIn([step]).flatMap(patternsIn)] },
      ...blocksOf(step).flatMap((inner) => sitesIn(inner, path)),
    ]);
  // A module is lowered once for each way in which it is called.
  const files = new Map(workflows.map(({ file, body }) => [file.path, body]));
  const all = [...files].flatMap(([path, body]) => sitesIn(body, path)).filter((each) => each.patterns[0]);
  for (const pattern of patterns) {
    const overlaps = (other: string): boolean => fitsPattern(pattern, other) || fitsPattern(other, pattern);
    const sites = all.filter((each) => each.patterns.some(overlaps));
    const askers = sites.filter(({ step }) => patternOf(step).length > 0);
    if (askers.length > 1 || new Set(sites.map(({ path }) => path)).size < sites.length)
      found.set(pattern, labelsOf(sites, askers.length < sites.length));
  }
  return found;
}

function patternOf(step: Step): string[] {
  if (step.kind === "input") return [`input: ${eventPatternOf(step.prompt)}`];
  return step.kind === "wait" && step.for === "event" ? [`event: ${eventPatternOf(step.value)}`] : [];
}

/** A step is told by its name, or by where it saves its result, or else by the steps that act on that. */
function labelsOf(sites: readonly Site[], hasCalls: boolean): string[] {
  const steps = new Set(sites.map(({ step }) => step));
  const candidates = sites.map(({ step }) => {
    const name = "name" in step && step.name ? constantOf(step.name) : undefined;
    const saved = savedBy(step)?.variables[0]?.name;
    // A name in a module does not say which call of it is meant, so it is not listed as one.
    return [typeof name === "string" && (hasCalls ? `named ${name}` : name), saved && `saves ${saved}`];
  });
  const counts = new Map<unknown, number>();
  for (const label of candidates.flat()) counts.set(label, (counts.get(label) ?? 0) + 1);
  return sites.map(({ step, block }, index) => {
    const label = candidates[index]?.find((each) => each && counts.get(each) === 1);
    if (label) return label;
    const from = block.indexOf(step);
    const next = block.findIndex((each, at) => at > from && steps.has(each));
    const following = stepsIn(block.slice(from, next < 0 ? undefined : next));
    return `before ${shortHash(following.map(outlineOf).join("\n")).slice(0, 8)}`;
  });
}

function outlineOf(step: Step): string {
  const called = step.kind === "tool" ? [step.tool.name] : modulesOf(step).map(({ module }) => module.name);
  const operands = operandsOf(step).map(({ span }) => textOf(span));
  return [step.kind, ...called, ...operands].join(" ").replace(/\s+/g, " ");
}
