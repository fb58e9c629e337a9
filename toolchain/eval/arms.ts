import { resolve, type Config, type ValueMap, type Workflow } from "../../runtime/core/index.js";
import type { LoadedProgram } from "../system/load.js";
import { chainOfThought, react, type Original } from "./baselines.js";
import type { DataItem } from "./data/index.js";
import type { EvalFlags, Mode } from "./flags.js";

/** One of the things that are compared: a mode with a model. */
export interface Arm {
  readonly mode: Mode;
  readonly model: string;
  readonly workflow: Workflow;
  readonly overrides: Config;
  /** Changes when its code does, beyond what its settings and inputs show. */
  readonly program: string;
  readonly usesTools: boolean;
  /** The path to the part of its result that is scored. */
  readonly field: readonly string[];
  inputsFor(item: DataItem): ValueMap;
}

export function armsOf(
  loaded: LoadedProgram,
  original: Original,
  overrides: Config,
  flags: EvalFlags,
): Arm[] {
  const { mode: modes = ["workflow"], model: models = [undefined] } = flags;
  return modes.flatMap((mode) => {
    const way = wayOf(mode, loaded, original);
    const needed = resolve(way.workflow.definition.needs ?? {}, original.environment).models ?? [];
    const own = [...new Set(needed.map(({ model }) => model))].join(" + ") || "its own";
    return models.map((model) => ({
      ...way,
      mode,
      model: model ?? own,
      overrides: model === undefined ? overrides : { ...overrides, model },
    }));
  });
}

function wayOf(
  mode: Mode,
  { workflow, hash }: LoadedProgram,
  original: Original,
): Omit<Arm, "mode" | "model" | "overrides"> {
  switch (mode) {
    case "workflow":
      return {
        workflow,
        program: hash,
        usesTools: true,
        field: original.field,
        inputsFor: ({ inputs }) => inputs,
      };
    case "cot":
      return { ...chainOfThought(original), program: mode, usesTools: false, field: [] };
    case "react":
      // The workflow's own tools are part of its code.
      return { ...react(original), program: hash, usesTools: true, field: [] };
  }
}
