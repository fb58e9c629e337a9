import { lineOf } from "../../compiler/1-parse/source.js";
import { constantOf } from "../../compiler/3-ir/constant.js";
import type { Block, ModelStep, Step } from "../../compiler/3-ir/step.js";
import { blocksOf, isLoop, modulesOf } from "../../compiler/3-ir/walk.js";
import type { Program, Workflow } from "../../compiler/3-ir/workflow.js";
import { show } from "../../runtime/core/index.js";
import { UsageError } from "../../runtime/hosts/exit.js";

/** A step, and the block that it stands in. */
export interface Stop {
  readonly block: Block;
  readonly step: Step;
  /** For a loop: the iteration that was asked for, from 1. */
  readonly iteration?: number;
}

/** The way from the top of one file to a step: the model step itself, or the one that calls the next file. */
export interface Level {
  readonly workflow: Workflow;
  readonly stops: readonly Stop[];
}

export interface Located {
  readonly step: ModelStep;
  /** The entry file's first. */
  readonly levels: readonly Level[];
  /** Its position in a run, with `*` for an iteration that is left open. */
  readonly id: string;
}

const MAX_LISTED = 20;

/** The model step that has this name, `save_as` or id. `name@2` is that step in the second iteration of its loop. */
export function locateStep(program: Program, written: string | undefined): Located {
  const all = modelStepsIn(program);
  const [, name = written, iteration] = /^(.+)@([1-9]\d*)$/.exec(written ?? "") ?? [];
  const ways = [
    ({ id }: Located) => written === undefined || fitsId(id, written) || fitsId(written, id),
    ({ step }: Located) => nameOf(step) === name,
    ({ step }: Located) => step.target?.variables.some((variable) => variable.name === name),
  ];
  const found = ways.map((fits) => all.filter(fits)).find(({ length }) => length > 0) ?? [];
  const [only] = found;
  if (only && found.length === 1) {
    const isId = written !== undefined && fitsId(only.id, written);
    return inIterations(
      only,
      isId ? written : iteration ? only.id.replace(/\*(?!.*\*)/, iteration) : only.id,
    );
  }
  if (all.length === 0) throw new UsageError(`no step of ${program.entry.name} asks a model`);
  const problem =
    written === undefined
      ? "name a step"
      : `${only ? "more than one" : "no"} model step is called ${written}`;
  const listed = (only ? found : all).map(describeStep);
  const more = listed.length > MAX_LISTED ? [`and ${listed.length - MAX_LISTED} more`] : [];
  throw new UsageError(
    [`${problem}. Choose one of these:`, ...listed.slice(0, MAX_LISTED), ...more].join("\n  "),
  );
}

/** Whether the id is one of those that the pattern stands for. */
export function fitsId(pattern: string, id: string): boolean {
  const [wanted, parts] = [pattern.split("."), id.split(".")];
  return (
    wanted.length === parts.length &&
    wanted.every((part, at) => part === parts[at] || (part === "*" && /^[1-9]\d*$/.test(parts[at] ?? "")))
  );
}

export function nameOf({ name }: ModelStep): string | undefined {
  const constant = name && constantOf(name);
  return constant === undefined ? undefined : show(constant);
}

function describeStep({ step, id }: Located): string {
  const name = nameOf(step) ?? step.target?.variables[0]?.name;
  return `${id}${name === undefined ? "" : ` ${name}`} (line ${lineOf(step.span)} of ${step.span.file.path.replace(/.*[\\/]/, "")})`;
}

/** Gives each loop on the way the iteration that the id has for it. */
function inIterations({ step, levels, id: pattern }: Located, id: string): Located {
  const parts = id.split(".");
  const numbers = pattern.split(".").flatMap((part, at) => (part === "*" ? Number(parts[at]) || 1 : []));
  const numbered = (stop: Stop): Stop => {
    // A module that a model calls stands under the turn, and the call's place in it.
    if (stop.step !== step && stop.step.kind === "model") numbers.splice(0, 2);
    return isLoop(stop.step) ? { ...stop, iteration: numbers.shift() } : stop;
  };
  return {
    step,
    id,
    levels: levels.map(({ workflow, stops }) => ({ workflow, stops: stops.map(numbered) })),
  };
}

/** In written order, with a module's steps once for each way to it. */
export function modelStepsIn({ entry }: Program): Located[] {
  return modelStepsOf(entry, [], []);
}

function modelStepsOf(workflow: Workflow, callers: readonly Level[], position: readonly string[]): Located[] {
  if (callers.some((caller) => caller.workflow === workflow)) return [];
  const search = (block: Block, above: readonly Stop[], scope: readonly string[]): Located[] =>
    block.flatMap((step) => {
      const stops = [...above, { block, step }];
      const levels = [...callers, { workflow, stops }];
      const own = step.id === "" ? scope : [...scope, step.id];
      const called = step.kind === "model" ? [...own, "tool.*.*"] : own;
      return [
        ...(step.kind === "model" ? [{ step, levels, id: own.join(".") }] : []),
        ...blocksOf(step).flatMap((inner) => search(inner, stops, isLoop(step) ? [...own, "*"] : scope)),
        // Every step of a file may offer the same submodule, and one way to it is enough.
        ...modulesOf(step).flatMap(({ module }) =>
          step.kind === "model" && offered.size === offered.add(module).size
            ? []
            : modelStepsOf(module, levels, called),
        ),
      ];
    });
  const offered = new Set<Workflow>();
  return search(workflow.body, [], position);
}
