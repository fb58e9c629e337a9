import type { Config, FileValue } from "../../../runtime/core/index.js";
import type { Named } from "../../1-parse/source.js";
import type { YamlMap, YamlScalar } from "../../1-parse/yaml.js";
import type { Expression, Variable } from "../expression.js";
import { ruleOperands, type WithRules } from "../rules.js";
import type { Argument, Contract, Declared, EffectStep } from "../step.js";
import { effectOperands, type ModuleUse, type StepDescription } from "./description.js";

export interface ModelStep extends EffectStep, WithRules {
  readonly kind: "model";
  readonly instruction: Expression;
  /** Each is a file, the path of one in the workspace, or a list of those. */
  readonly attach: readonly Expression[];
  /** Each has a value for the variables that the instruction reads, and the reply to them. */
  readonly examples: readonly Example[];
  /** A list of `{role, content}`, which is sent before the instruction. */
  readonly messages?: Expression;
  /** Present for a `step`, absent for a `task`. */
  readonly conversation?: Expression;
  readonly system?: Expression;
  readonly model?: Expression;
  /** The settings that replace the file's for this step. */
  readonly config: ReadonlyMap<keyof Config, Expression>;
  readonly tools?: readonly Named[];
  readonly submodules: readonly ModuleOffer[];
  /** The tools and modules whose results are marked as untrusted. */
  readonly quotedResults?: readonly string[];
  readonly output?: Declared;
  /** A reply that breaks one is asked for again. They read the reply as `reply`. */
  readonly ensures: readonly Contract[];
  readonly reply: Variable;
  /** Variables that the runtime itself reads, such as `code_path`. */
  readonly ambient: readonly Argument[];
}

export interface Example extends YamlMap {
  /** What the step's `attach` finds in this row. */
  readonly documents: readonly ExampleDocument[];
}

export interface ExampleDocument {
  readonly node: YamlScalar;
  /** The file that the node names. Without one, the node is the document's text. */
  readonly file?: ExampleFile;
}

export interface ExampleFile {
  readonly value: FileValue;
  readonly bytes: Uint8Array;
}

export interface ModuleOffer extends ModuleUse {
  readonly context: readonly Argument[];
}

export const MODEL = {
  operands: (step) => [
    step.instruction,
    ...step.attach,
    step.messages,
    step.conversation,
    step.system,
    step.model,
    ...step.config.values(),
    ...[...step.ambient, ...step.submodules.flatMap(({ context }) => context)].map(({ value }) => value),
    ...step.ensures.flatMap(({ condition, message }) => [condition, message]),
    ...ruleOperands(step),
    ...effectOperands(step),
  ],
  prompts: (step) => [
    step.instruction,
    step.messages,
    step.system,
    step.conversation,
    ...step.ensures.map(({ message }) => message),
  ],
  mapData: null,
  target: ({ target }) => target,
  blocks: null,
  modules: {
    of: ({ submodules }) => submodules,
    map: (step, change) => ({
      ...step,
      submodules: step.submodules.map((offer) => ({ ...offer, module: change(offer.module) })),
    }),
  },
  control: "next",
  effect: "tools",
  canSuspend: true,
} satisfies StepDescription<ModelStep>;
