import type { Span } from "../../compiler/1-parse/source.js";
import type { YamlScalar } from "../../compiler/1-parse/yaml.js";
import { constantOf } from "../../compiler/3-ir/constant.js";
import { spellingsOf } from "../../compiler/3-ir/expression.js";
import type { Block, Step } from "../../compiler/3-ir/step.js";
import { blocksOf, canSuspend, isLoop, modulesOf, stepsIn } from "../../compiler/3-ir/walk.js";
import type { Program } from "../../compiler/3-ir/workflow.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import { nearest, suggest } from "../../compiler/diagnostics/suggest.js";
import { show } from "../../runtime/core/index.js";
import { branchesOf } from "./sites.js";

/** One execution of a step or a branch. It does not depend on the order of concurrent steps. */
export interface Visit {
  /** Without the numbers of tries. */
  readonly id: string;
  readonly name?: string;
  /** The names of the calls around it, outermost first. */
  readonly callers: readonly string[];
  /** The iteration of each enclosing loop, outermost first. */
  readonly iterations: readonly number[];
  /** Which try it is in, of the nearest step that has been tried again. */
  readonly try: number;
}

/** Picks steps: `review`, `research/review`, `review@2`, `3.2.1`, `3.*.1` or `*`. */
export interface Selector {
  readonly text: string;
  readonly span: Span;
  /** Among the keys of one map, the higher is tried first. */
  readonly rank: number;
  picks(visit: Visit): boolean;
}

const ID = /^(\d+|\*)(\.(\w+|\*))*$/;

export const EVERY_STEP = (span: Span): Selector => ({ text: "*", span, rank: 0, picks: () => true });

/** Reads selectors, and reports those that could pick no step. `agents` are the names of a chatbot's own requests. */
export function selectorReader(
  programs: readonly Program[],
  agents: readonly string[],
  report: Report,
): (node: YamlScalar) => Selector {
  const all = programs
    .flatMap(({ workflows }) => workflows)
    .flatMap(({ body, name }) => [name, ...stepsIn(body).flatMap(namesOf)]);
  const names = [...agents, ...all.filter((name) => typeof name === "string")];
  const patterns = all.filter((name) => name instanceof RegExp);
  const isKnown = (name: string): boolean => names.includes(name) || patterns.some((each) => each.test(name));

  return ({ text, span }) => {
    if (text === "*") return EVERY_STEP(span);
    if (names.includes(text)) return { text, span, rank: 1, picks: ({ name }) => name === text };
    if (ID.test(text)) {
      const parts = text.split(".");
      if (agents.length > 0 || !programs.some(({ entry }) => hasId(entry.body, parts)))
        report("test-invalid", span, `No step has the id \`${text}\`.`, {
          help: parts.some((part) => /^try\d/.test(part))
            ? "An id leaves out the try. Pick one with `try` in a rule."
            : "Give the step a `name`, and use that.",
        });
      const rank = parts.includes("*") ? 1000 : 1001;
      return { text, span, rank, picks: ({ id }) => fits(parts, id.split(".")) };
    }
    const [, path = "", numbers] = /^(.*?)(?:@(\d+(?:\.\d+)*))?$/s.exec(text) ?? [];
    const iterations = numbers?.split(".").map(Number) ?? [];
    const unknown = path.split("/").find((each) => !isKnown(each));
    // A step's own name may contain a slash.
    const callers = names.includes(path) || unknown !== undefined ? [path] : path.split("/");
    const name = callers.pop();
    if (unknown !== undefined && !isKnown(path)) {
      const replacement = nearest(unknown, names);
      report(
        "test-invalid",
        span,
        `No ${agents.length > 0 ? "agent or step" : "step"} is named \`${unknown}\`.`,
        {
          help: suggest(unknown, new Set(names)).help,
          replacement: replacement && text.replace(unknown, replacement),
        },
      );
    }
    const picks = (visit: Visit): boolean =>
      visit.name === name &&
      isSubsequence(callers, visit.callers) &&
      iterations.every((iteration, index) => visit.iterations.at(index - iterations.length) === iteration);
    return { text, span, rank: 1 + callers.length + iterations.length, picks };
  };
}

/** A computed name is returned as a pattern of its possible values. */
function namesOf(step: Step): (string | RegExp)[] {
  const tool = step.kind === "tool" ? [step.tool.name] : [];
  if (!canSuspend(step) || !step.name) return tool;
  const constant = constantOf(step.name);
  if (constant !== undefined) return [...tool, show(constant)];
  return [...tool, spellingsOf(step.name.kind === "text" ? step.name.parts : [step.name])];
}

function fits(pattern: readonly string[], parts: readonly string[]): boolean {
  return pattern.length === parts.length && pattern.every((part, at) => part === "*" || part === parts[at]);
}

function isSubsequence(wanted: readonly string[], names: readonly string[]): boolean {
  return names.reduce((count, name) => count + Number(name === wanted[count]), 0) === wanted.length;
}

/** Whether some run could come to a position that fits the pattern. */
function hasId(block: Block, pattern: readonly string[]): boolean {
  return block.some((step) => {
    // Only the ids in a loop's body start again.
    if (!isLoop(step) && blocksOf(step).some((inner) => hasId(inner, pattern))) return true;
    if (branchesOf(step).some(({ id }) => fits(pattern, id.split(".")))) return true;
    const own = step.id === "" ? [] : step.id.split(".");
    if (step.isImplicit || !fits(pattern.slice(0, own.length), own)) return false;
    const rest = pattern.slice(own.length);
    if (rest.length === 0) return true;
    if (isLoop(step)) return /^(\d+|\*)$/.test(rest[0] ?? "") && hasId(step.body, rest.slice(1));
    // A module that a model calls stands under `tool`, the turn, and the call's place in it.
    const inside = step.kind === "model" ? rest.slice(3) : rest;
    return modulesOf(step).some(({ module }) => inside.length === 0 || hasId(module.body, inside));
  });
}
