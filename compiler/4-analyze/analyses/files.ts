import type { Expression } from "../../3-ir/expression.js";
import type { Step, ToolStep } from "../../3-ir/step.js";
import { typeOfTool } from "../../3-ir/schema-type.js";
import { holdsFiles, innerTypes, isMapLike, isText, isUnknown, type Type } from "../../3-ir/types.js";
import type { ToolType } from "../../3-ir/tools.js";
import type { Analysis } from "../index.js";
import { toolsNamed, toolsOf } from "./needs.js";

/** These change the file at their path, so a copy that is discarded would lose the change. */
const EDITS = /^(fs_(write|mkdir|remove)|table_write|string_replace|patch_text|edit|fix_latex_file)$/;

/** Whether a run can hold a file value. They come from inputs and tools, and `attach` makes them of paths. */
export function usesFiles(analysis: Analysis): boolean {
  return (
    analysis.program.entry.parameters.some(({ type }) => holdsFiles(type)) ||
    functionsOf(analysis).some((each) => takesFiles(each) || holdsFiles(each.returns)) ||
    attaches(analysis) ||
    toolsNamed(analysis).includes("fs_file")
  );
}

export function attaches({ configuredSteps }: Analysis): boolean {
  return configuredSteps.some(({ step }) => step.kind === "model" && step.attach.length > 0);
}

/** The first step that may make a file value of a path: one that is attached, or that is given to a function. */
export function stepReadingPaths(analysis: Analysis): Step | undefined {
  const functions = functionsOf(analysis).filter(takesFiles);
  return analysis.configuredSteps.find(
    (each) =>
      functions.some(({ name }) => toolsOf(each)?.includes(name) ?? true) ||
      attachedPaths(analysis, each.step).length > 0,
  )?.step;
}

export function attachedPaths(analysis: Analysis, step: Step): Expression[] {
  return step.kind === "model" ? step.attach.filter((value) => mayBePath(analysis.pathTyping.of(value))) : [];
}

function mayBePath(type: Type): boolean {
  return isText(type) || isUnknown(type) || (!isMapLike(type) && innerTypes(type).some(mayBePath));
}

/** Whether the tool reads the file at this argument, so that a file value can stand there. */
export function takesPath({ tool }: Pick<ToolStep, "tool">, name: string): boolean {
  return (
    /(^|_)(paths?|file)$|[a-z]Paths?$/.test(name) &&
    !/^(out|dest|cwd|memory)/.test(name) &&
    !EDITS.test(tool.name)
  );
}

function functionsOf({ program }: Analysis): (ToolType & { name: string })[] {
  return program.customTools.files
    .flatMap(({ tools }) => tools)
    .map((tool) => ({ ...typeOfTool(tool), name: tool.spec.name }));
}

function takesFiles({ parameters }: ToolType): boolean {
  return [...parameters.values()].some(({ type }) => holdsFiles(type));
}
