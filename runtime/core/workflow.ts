import { PlanFollower, type CachePlan } from "./cache/plan.js";
import { DEFAULTS, inheritConfig, type Config } from "./config.js";
import { StepFailure } from "./errors.js";
import type { Frame, StepContext } from "./frame.js";
import type { StepInfo, ToolSpec } from "./host.js";
import { Run, type Environment } from "./run.js";
import { runStep } from "./steps/attempt.js";
import { asChild } from "./steps/isolated.js";
import type { ModuleTool } from "./steps/model-options.js";
import { defaultSystemPrompt } from "./steps/reminders.js";
import { asMap, asNumber } from "./values/coerce.js";
import { withoutFiles, type FileValue } from "./values/file.js";
import { conform, convert, isRequired, type InferFields, type Schemas } from "./values/schema.js";
import { isList, isMap, lookUp, ValueError, type Value, type ValueMap } from "./values/value.js";

/** A part of a definition that holds `${NAME}` is a function, so that it is read when the workflow runs. */
export type FromEnvironment<T> = T | ((run: Environment) => T);

export interface Definition<Inputs extends Schemas = Schemas> {
  name: string;
  goal: FromEnvironment<string>;
  inputs?: Inputs;
  config?: FromEnvironment<Config>;
  /** How a model sees this module. */
  tool?: ToolSpec;
  /** In an entry file: what the whole program needs, so that a host can say what is missing before the first call. */
  needs?: FromEnvironment<Needs>;
  /** In an entry file: the environment variables that the program sends to a model's server as credentials. */
  keys?: readonly string[];
  /** In an entry file: whether a run can hold file values. */
  usesFiles?: boolean;
  /** In an entry file: whether some call is isolated. */
  hasChildren?: boolean;
  /** In an entry file: whether some step has a deadline or waits for an event. */
  hasWaits?: boolean;
  /** In an entry file: the paths that stand for an input's files unless others are given. */
  defaultFiles?: Readonly<Record<string, FromEnvironment<Value>>>;
  /** In an entry file: the files that examples attach, each with its content in base64. */
  exampleFiles?: () => readonly (readonly [FileValue, string])[];
  /** In an entry file: it changes with the code of any module, so that a resumed run can tell. */
  version?: string;
  /** In an entry file: describes the program's MCP servers and functions, for a host that has no bundle. */
  ownTools?: () => object;
  /** In an entry file: the prefixes that the program's requests share. */
  cachePlan?: () => CachePlan;
  /** In an entry file: the events that the program waits for, so that a sender can be told of a mistake. */
  events?: readonly EventType[];
  /** In an entry file: the steps that ask in the same words, in which `*` is any text. A resumed run compares them. */
  sameWords?: Readonly<Record<string, readonly string[]>>;
  /** In an entry file that takes a `message`: the steps whose reply is the result, which a chat can stream. */
  answerSteps?: readonly string[];
}

export interface EventType {
  /** `*` stands for any text. */
  readonly name: string;
  /** A JSON Schema for the payload. */
  readonly schema?: ValueMap;
}

export interface Needs {
  models?: readonly { model: string; apiBase?: string; batch?: true }[];
  /** The tools that the program names. */
  tools?: readonly string[];
  /** Some step is offered every tool that there is. */
  anyTool?: boolean;
  /** The environment variables that it reads. One is not needed if its `input` is given, or one of `unless` is set. */
  env?: readonly { name: string; input?: string; unless?: readonly string[]; optional?: boolean }[];
}

export interface Workflow<Input = never, Result extends Value = Value> {
  (run: Run, input: Input): Promise<Result>;
  readonly definition: Definition;
  /** Calls it with arguments whose types are only known at run time. */
  checked(run: Run, input: Value): Promise<Result>;
  /** Offers it to a model. `context` holds the arguments that come from the caller and that the model cannot set. */
  asTool(context?: Readonly<Record<string, Value | undefined>>): ModuleTool;
}

export type InputOf<W extends Workflow> = Parameters<W>[1];

export function defineWorkflow<Inputs extends Schemas = Record<string, never>, Result extends Value = Value>(
  definition: Definition<Inputs>,
  body: (run: Run, input: InferFields<Inputs>) => Promise<Result>,
): Workflow<InferFields<Inputs>, Result> {
  type Input = InferFields<Inputs>;
  const call = (run: Run, input: Input): Promise<Result> => {
    const { frame, id, callOptions } = run;
    const step: StepInfo = {
      id,
      name: callOptions.name ?? definition.name,
      kind: frame.depth < 0 ? "run" : "call",
    };
    const action = async (context: StepContext): Promise<Result> => {
      const inside = new Run(enter(definition, run, context), context.step.id);
      try {
        // With no prototype, a parameter called `constructor` is absent unless it is given.
        return await body(inside, Object.assign(Object.create(null), input));
      } catch (error) {
        // A value fails in the emitted code itself, so its own stack holds the place. A `RangeError` is what the
        // engine throws for one that is too long or too deep.
        throw error instanceof ValueError || error instanceof RangeError
          ? new StepFailure(step, error, error)
          : error;
      }
    };
    return runStep(
      frame,
      step,
      callOptions,
      !globalThis.SPEXC_NO_CHILDREN && callOptions.isolated
        ? asChild(definition.name, input, action)
        : action,
      // No step calls the whole run, and a stack is slow to capture.
      frame.depth < 0 ? {} : undefined,
    );
  };
  const checked = (run: Run, input: Value): Promise<Result> =>
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- `readInputs` has checked each field against its schema.
    call(run, readInputs(definition, asMap(input), convert) as Input);
  const asTool = (context = {}): ModuleTool => {
    const spec = definition.tool ?? { name: definition.name, description: "", parameters: {} };
    const call: ModuleTool["call"] = (run, given) =>
      checked(run, { ...withoutFiles(advertisedOnly(spec, given)), ...context });
    return { spec, call };
  };
  return Object.assign(call, { definition, checked, asTool });
}

/** The module that a computed path spells. */
export function pickModule(modules: Readonly<Record<string, Workflow>>, path: string): Workflow {
  const module = lookUp(modules, path.trim());
  if (!module)
    throw new ValueError(
      `there is no module \`${path}\`; the choices are ${Object.keys(modules).join(", ")}`,
    );
  return module;
}

/** Checks each argument against its declared type. Arguments that the workflow does not declare are dropped. */
export function readInputs(
  { name: workflow, inputs = {} }: Definition,
  given: ValueMap,
  read: typeof conform = conform,
): Record<string, unknown> {
  const entries = Object.entries(inputs).flatMap(([name, schema]) => {
    const value = lookUp(given, name);
    return value === undefined
      ? []
      : [[name, read(schema, value, `the input \`${name}\` of ${workflow}`)] as const];
  });
  const missing = Object.entries(inputs)
    .filter(([name, schema]) => isRequired(schema) && lookUp(given, name) === undefined)
    .map(([name]) => `\`${name}\``);
  if (missing.length > 0)
    throw new ValueError(`${workflow} needs the input${missing.length > 1 ? "s" : ""} ${missing.join(", ")}`);
  return Object.fromEntries(entries);
}

export function resolve<T extends object | string>(part: FromEnvironment<T>, environment: Environment): T {
  return typeof part === "function" ? part(environment) : part;
}

function enter(
  definition: Definition,
  run: Run,
  { frame: caller, step, signal, rules, labels }: StepContext,
): Frame {
  const depth = caller.depth + 1;
  const maxDepth = asNumber(run.callOptions.recursionMaxDepth ?? DEFAULTS.maxModuleDepth);
  if (depth > maxDepth)
    throw new Error(
      `modules are nested more than ${maxDepth} deep. The variable \`recursion_max_depth\` sets this limit`,
    );
  const own = resolve(definition.config ?? {}, run);
  return {
    shared: caller.shared,
    caller,
    depth,
    config: { ...(depth === 0 ? own : inheritConfig(caller.config, own)), ...caller.shared.host.overrides },
    kwargsModels: {
      ...caller.kwargsModels,
      ...Object.fromEntries(Object.keys(own.modelKwargs ?? {}).map((name) => [name, own.model])),
    },
    defaultSystemPrompt: defaultSystemPrompt(definition.name, resolve(definition.goal, run)),
    cachePlan:
      !globalThis.SPEXC_NO_CACHE && definition.cachePlan
        ? new PlanFollower(definition.cachePlan(), step.id)
        : caller.cachePlan,
    rules,
    labels,
    signal,
    isFailing: false,
  };
}

function advertisedOnly({ parameters: { properties, required } }: ToolSpec, given: ValueMap): ValueMap {
  const isAdvertised = (name: string): boolean => isMap(properties) && Object.hasOwn(properties, name);
  const isLeftOut = (name: string, value: Value): boolean =>
    value === null && !(isList(required) && required.includes(name));
  return Object.fromEntries(
    Object.entries(given).filter(([name, value]) => isAdvertised(name) && !isLeftOut(name, value)),
  );
}
