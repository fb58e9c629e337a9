import { obtain } from "../../../runtime/core/index.js";
import { childrenOf, partsOf, type Expression, type Variable } from "../../3-ir/expression.js";
import type { Argument, Step } from "../../3-ir/step.js";
import { describe } from "../../3-ir/steps/index.js";
import {
  blocksOf,
  failuresOf,
  hasControl,
  modulesOf,
  operandsOf,
  savedBy,
  stepsIn,
  toolArgumentsOf,
} from "../../3-ir/walk.js";
import type { Program, Workflow } from "../../3-ir/workflow.js";
import { reached } from "../../support/graphs.js";
import { computedFrom } from "./copies.js";
import type { Liveness } from "./liveness.js";

/** What holds a value. A step stands for its output, a workflow for its result, and the program for any failure. */
type Holder = Expression | Variable | Step | Workflow | Program;

/**
 * The expressions, block steps and inputs that write lists and maps as JSON: those whose text cannot reach a prompt
 * through any variable or module. The rest print as Python does.
 */
export function jsonPlaces(program: Program, liveness: Liveness): Set<Holder> {
  const sources = new Map<Holder, Holder[]>();
  const flows = (from: Holder | undefined, to: Holder | undefined): void => {
    if (from && to) obtain(sources, to, () => []).push(from);
  };
  const pass = (given: readonly Argument[], { parameters }: Workflow): void => {
    for (const { name, value } of given)
      flows(value, parameters.find(({ variable }) => variable.name === name)?.variable);
  };
  const inPrompts = new Set<Holder>();
  const places = new Set<Holder>();

  for (const workflow of program.workflows) {
    for (const { variable } of workflow.parameters) places.add(variable);
    for (const step of stepsIn(workflow.body)) {
      for (const part of partsOf(liveness.operandsOf(step)))
        for (const source of part.kind === "read" ? [part.variable] : childrenOf(part)) flows(source, part);
      if (describe(step).mapData) for (const part of partsOf(operandsOf(step))) places.add(part);
      for (const part of partsOf(toolArgumentsOf(step).map(({ argument }) => argument.value)))
        places.add(part);
      places.add(step);

      for (const value of computedFrom(step)) flows(value, hasControl(step, "return") ? workflow : step);
      for (const variable of savedBy(step)?.variables ?? []) flows(step, variable);
      if (liveness.isLiveAfter(step, step.previous)) flows(step, step.previous);
      for (const inner of blocksOf(step).flat())
        if (inner.kind === "yield" || liveness.isCollected(inner)) flows(inner, step);
      if (step.kind === "fail") flows(step.message, program);
      if (step.kind === "try") flows(program, step.error);
      if (step.kind === "each") flows(step.source, step.variable);
      if (step.kind === "each") for (const from of [program, step.source]) flows(from, failuresOf(step));
      if (step.kind === "each" && !step.target) flows(step.source, step);
      for (const { module, previousOutput } of modulesOf(step)) {
        flows(previousOutput, module.previousOutput);
        if (step.kind !== "call") continue;
        flows(module, step);
        pass(step.arguments, module);
        for (const { variable } of module.parameters) flows(step.spread, variable);
      }

      for (const prompt of describe(step).prompts?.(step) ?? []) if (prompt) inPrompts.add(prompt);
      if (step.kind !== "model") continue;
      for (const { module, context } of step.submodules) {
        inPrompts.add(module).add(program);
        pass(context, module);
      }
    }
  }
  for (const holder of reached(inPrompts, (each) => sources.get(each) ?? [])) places.delete(holder);
  return places;
}
