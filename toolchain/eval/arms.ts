import { resolve, type Config, type ValueMap, type Workflow } from "../../runtime/core/index.js";
import { chainOfThought, react } from "./baselines.js";
import type { DataItem } from "./data/index.js";
import type { Mode } from "./flags.js";
import type { Subject } from "./setting.js";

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

type Method = Omit<Arm, "mode" | "model" | "overrides">;

const METHODS: Readonly<Record<Mode, (subject: Subject) => Method>> = {
  workflow: ({ workflow, hash, field }) => ({
    workflow,
    program: hash,
    usesTools: true,
    field,
    inputsFor: ({ inputs }) => inputs,
  }),
  cot: (subject) => ({ ...chainOfThought(subject), program: "cot", usesTools: false, field: [] }),
  // The workflow's own tools are part of its code.
  react: (subject) => ({ ...react(subject), program: subject.hash, usesTools: true, field: [] }),
};

export function armsOf(subject: Subject, overrides: Config): Arm[] {
  const { mode: modes = ["workflow"], model: models = [undefined] } = subject.flags;
  return modes.flatMap((mode) => {
    const method = METHODS[mode](subject);
    const needed = resolve(method.workflow.definition.needs ?? {}, subject.environment).models ?? [];
    const own = [...new Set(needed.map(({ model }) => model))].join(" + ") || "its own";
    return models.map((model) => ({
      ...method,
      mode,
      model: model ?? own,
      overrides: model === undefined ? overrides : { ...overrides, model },
    }));
  });
}
