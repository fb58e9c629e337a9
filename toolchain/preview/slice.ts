/** Cuts a program down to one model step and what computes its values, so that the step is reached with no call. */

import {
  apply,
  literal,
  partsOf,
  read,
  readsIn,
  type Expression,
  type Variable,
} from "../../compiler/3-ir/expression.js";
import {
  implicitAssign,
  targetOf,
  type CallStep,
  type ModelStep,
  type Step,
} from "../../compiler/3-ir/step.js";
import { holdsFiles, withoutNever, type Type } from "../../compiler/3-ir/types.js";
import {
  boundOnEntry,
  canSuspend,
  hasControl,
  modulesOf,
  operandsOf,
  stepsIn,
  writtenIn,
} from "../../compiler/3-ir/walk.js";
import type { Parameter, Workflow } from "../../compiler/3-ir/workflow.js";
import { Analysis } from "../../compiler/4-analyze/index.js";
import { suggest } from "../../compiler/diagnostics/suggest.js";
import { reached } from "../../compiler/support/graphs.js";
import { obtain, type Value, type ValueMap } from "../../runtime/core/index.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import type { Level, Located, Stop } from "./locate.js";
import { placeholder, shapesIn, type Shape } from "./placeholders.js";

export interface Slice {
  readonly analysis: Analysis;
  /** The variables that the step reads, and that have a placeholder for a value. */
  readonly placeholders: readonly string[];
  /** The inputs that hold the placeholders. They do not fit their types, so they must not be checked. */
  readonly unchecked: ValueMap;
  /** Whether the step's conversation lacks turns, which depend on a branch or a loop. */
  readonly lacksTurns: boolean;
}

/** An input of the slice, which each file passes on to the next. It has its variable's type, so the step's code is the same. */
interface Input {
  /** Its name in the entry file. */
  readonly key: string;
  readonly name: string;
  readonly type: Type;
  /** Absent for a value that is given. */
  readonly placeholder?: Value;
}

/**
 * For a `request`, the slice follows `--param`, and ends where the step begins. A step that runs `alone` has no earlier
 * turns, takes each given value as it is for its own variable of that name, and returns its value.
 */
export type Purpose = "request" | "alone";

/** The step's name in the slice of a request, where positions mean nothing. */
export const SLICED_NAME = "spexc prompt";

/** The slice has an input for each of the `given` names, which may be those of any variables. */
export function sliceFor(
  whole: Analysis,
  { step, levels }: Located,
  given: readonly string[],
  purpose: Purpose = "request",
): Slice {
  const inputs = new Map(
    given.map((name) => [name, { key: name, name, type: typeOfGiven(whole, levels, name, purpose) }]),
  );
  const { used, ...slice } = cut(whole, levels, { given: inputs, purpose });
  const file = purpose === "request" && step.attach.length > 0 && used.find(({ type }) => holdsFiles(type));
  if (file) throw new UsageError(`the step needs a file: add --param ${file.name}=PATH`);
  if (purpose === "request") return slice;
  // With no input for a placeholder that nothing reads, a step that has all its values is an ordinary program.
  return cut(whole, levels, { given: inputs, purpose, only: new Set(used.map(({ key }) => key)) });
}

interface Cutting {
  readonly given: ReadonlyMap<string, Input>;
  readonly purpose: Purpose;
  /** The keys of the placeholders to set. All of them, if absent. */
  readonly only?: ReadonlySet<string>;
}

function cut(whole: Analysis, levels: readonly Level[], cutting: Cutting): Slice & { used: Input[] } {
  const slicers: Slicer[] = [];
  for (const level of levels)
    slicers.push(new Slicer(whole, level, cutting, slicers.at(-1), level === levels.at(-1)));
  const entry = slicers[0]!.finish(slicers.slice(1));
  const workflows = reached([entry], ({ body }) =>
    stepsIn(body)
      .flatMap(modulesOf)
      .map(({ module }) => module),
  );
  const analysis = new Analysis({ ...whole.program, entry, workflows: [...workflows] });

  const all = slicers.flatMap(({ placeholders }) => [...placeholders]);
  const used = all.flatMap(([assignment, input]) => (analysis.liveness.isDead(assignment) ? [] : input));
  return {
    analysis,
    used,
    placeholders: [...new Set(used.map(({ name }) => name))],
    unchecked: Object.fromEntries(all.map(([, input]) => [input.key, input.placeholder ?? null])),
    lacksTurns: slicers.some(({ lacksTurns }) => lacksTurns),
  };
}

/** Walks one file's part of the way, and keeps each step that computes from known values alone. */
class Slicer {
  /** By the step that assigns each. */
  readonly placeholders = new Map<Step, Input>();
  lacksTurns = false;
  private readonly body: Step[] = [];
  private readonly unknown = new Set<Variable>();
  /** The file's own parameters that keep their meaning. */
  private readonly parameters: Parameter[] = [];
  private readonly carriers = new Map<Input, Variable>();
  private readonly last: Step;
  private readonly shapes: ReadonlyMap<Variable, Shape>;
  private readonly depth: number;
  private readonly isAlone: boolean;
  private lastIndex: number;
  private placeholderCount = 0;

  constructor(
    private readonly whole: Analysis,
    private readonly level: Level,
    private readonly cutting: Cutting,
    private readonly caller: Slicer | undefined,
    private readonly hasStep: boolean,
  ) {
    const { workflow, stops } = level;
    this.isAlone = cutting.purpose === "alone";
    this.last = stops.at(-1)!.step;
    this.depth = caller ? caller.depth + 1 : 0;
    this.shapes = shapesIn(stepsIn(workflow.body).flatMap(operandsOf));
    this.lastIndex = variablesOf(workflow).reduce((most, { index }) => Math.max(most, index), 0);
    for (const input of cutting.given.values()) this.carrierOf(input);
    for (const parameter of workflow.parameters) this.takeParameter(parameter);
    if (workflow.previousOutput) this.leaveOpen(workflow.previousOutput);
    for (const [depth, stop] of stops.entries()) {
      for (const step of stop.block.slice(0, stop.block.indexOf(stop.step))) this.pass(step);
      const inner = stops[depth + 1];
      if (inner) this.enter(stop, inner);
    }
  }

  /** The file's slice, which ends in a call of the next one's, or else in the step itself. */
  finish([callee, ...deeper]: readonly Slicer[]): Workflow {
    const { workflow } = this.level;
    const { span } = workflow;
    const last = callee ? this.callOf(callee, callee.finish(deeper)) : this.last;
    const carried = Array.from(this.carriers, ([input, variable]): Parameter => {
      const isRequired = this.caller !== undefined || input.placeholder === undefined;
      return {
        variable,
        span,
        type: input.type,
        origin: "declared",
        default: isRequired ? undefined : literal(null, span),
      };
    });
    return {
      ...workflow,
      // The file may also be a submodule that the step offers.
      variant: this.caller && "prompt",
      config: withoutRunSettings(workflow.config),
      parameters: [...this.parameters, ...carried],
      previousOutput: undefined,
      returns: undefined,
      body: [...this.body, ...this.endingIn(last)],
    };
  }

  private endingIn(last: Step): Step[] {
    const { span } = this.level.workflow;
    const end = { kind: "return", id: "", span, isImplicit: true } as const;
    if (!this.isAlone || (last.kind !== "model" && last.kind !== "call"))
      return [withoutResult(last, SLICED_NAME), { ...end, value: literal(null, span) }];
    const result: Variable = { name: "result", role: "builtin", index: (this.lastIndex += 1) };
    return [
      {
        ...(last.kind === "model" ? { ...last, config: withoutRunSettings(last.config) } : last),
        retry: undefined,
        previous: undefined,
        target: targetOf(result, span),
      },
      { ...end, value: read(result, span) },
    ];
  }

  private callOf(callee: Slicer, module: Workflow): CallStep {
    const { span, id } = this.last;
    const own = callee.parameters.flatMap(({ variable: { name } }) => {
      const value = this.argument(name);
      return value ? [{ name, span, value }] : [];
    });
    const carried = Array.from(callee.carriers, ([input, { name }]) => ({
      name,
      span,
      value: read(this.carrierOf(input), span),
    }));
    const [modules, previousOutput] = [new Map([["", module]]), literal("", span)];
    return { kind: "call", id, span, modules, arguments: [...own, ...carried], previousOutput, ambient: [] };
  }

  private argument(name: string): Expression | undefined {
    return this.last.kind === "call"
      ? this.last.arguments.find((each) => each.name === name)?.value
      : undefined;
  }

  private carrierOf(input: Input): Variable {
    const name = this.caller ? `passed ${input.key}` : input.key;
    return obtain(this.carriers, input, () => ({ name, role: "builtin", index: (this.lastIndex += 1) }));
  }

  private takeParameter(parameter: Parameter): void {
    const { variable } = parameter;
    const { caller } = this;
    const argument = caller?.argument(variable.name);
    // A model or a list of maps may pass anything.
    const isLeftOut = !caller || (caller.last.kind === "call" && !caller.last.spread);
    const isKnown = argument ? caller?.knows([argument]) : isLeftOut && parameter.default;
    const isGiven = caller ? this.isOverridden(variable) : this.cutting.given.has(variable.name);
    if (isKnown && !isGiven) this.parameters.push(parameter);
    else this.leaveOpen(variable);
  }

  private pass(step: Step): void {
    const inside = stepsIn([step]);
    const written = new Set(writtenIn([step]));
    const isComputed =
      written.size > 0 && inside.every(onlyComputes) && this.knows(inside.flatMap(operandsOf));
    if (!isComputed && !setsPrompt(step)) {
      this.keepTurns(step);
      return this.leaveAllOpen(written);
    }
    // What is implicit is dropped if the step does not need it.
    this.body.push(
      step.kind === "assign" && !step.target.computedName ? { ...step, isImplicit: true } : step,
    );
    for (const variable of written) {
      if (this.isOverridden(variable)) this.leaveOpen(variable);
      // A block may leave the earlier value in place.
      else if (step.kind === "assign") this.unknown.delete(variable);
    }
  }

  /** An earlier `step` of the same conversation is asked too, and is answered with a placeholder. */
  private keepTurns(step: Step): void {
    if (!isTurn(this.last) || step.kind === "parallel") return;
    const certain = this.isAlone ? [] : (step.kind === "try" ? step.body : [step]).filter(isTurn);
    for (const turn of certain)
      this.body.push(withoutResult({ ...turn, output: undefined, tools: [], submodules: [] }));
    this.lacksTurns ||= stepsIn([step]).filter(isTurn).length > certain.length;
  }

  private enter({ step, iteration = 1 }: Stop, { block }: Stop): void {
    const variable = boundOnEntry(step, block);
    if (step.kind === "try" && variable) this.leaveAllOpen(new Set(writtenIn(step.body)));
    if (iteration > 1) {
      this.leaveAllOpen(new Set(writtenIn(block)));
      this.lacksTurns ||= isTurn(this.last);
    }
    if (!variable) return;
    if (step.kind !== "each" || !this.knows([step.source]) || this.isOverridden(variable))
      return this.leaveOpen(variable);
    const { span, source } = step;
    const binding: Variable = { name: "each", role: "bound", index: 0 };
    const items: Expression = { kind: "comprehension", binding, source, element: read(binding, span), span };
    this.body.push(implicitAssign(variable, apply("item", [items, literal(iteration - 1, span)], span)));
    this.unknown.delete(variable);
  }

  private leaveAllOpen(variables: ReadonlySet<Variable>): void {
    for (const variable of variables) if (variable.role !== "conversation") this.leaveOpen(variable);
  }

  /** Sets a variable whose value only a run could compute: to the given one, or else to a placeholder. */
  private leaveOpen(variable: Variable): void {
    const { span, parameters } = this.level.workflow;
    const { name } = variable;
    const given = this.cutting.given.get(name);
    if (given) {
      const value = read(this.carrierOf(given), span);
      const isParameter = parameters.some((each) => each.variable === variable);
      // A step saves text that holds a literal as that value.
      this.body.push(
        implicitAssign(variable, isParameter || this.isAlone ? value : apply("literalOrText", [value], span)),
      );
      // A caller's variable may only share its name with the step's, so nothing is computed from it.
      if (this.isAlone && !this.hasStep) this.unknown.add(variable);
      else this.unknown.delete(variable);
      return;
    }
    this.unknown.add(variable);
    const key = `placeholder ${this.depth} ${this.placeholderCount++}`;
    if (this.cutting.only?.has(key) === false) return;
    const type = typeIn(this.whole, this.level, variable);
    const messages = this.last.kind === "model" ? this.last.messages : undefined;
    const value =
      messages?.kind === "read" && messages.variable === variable
        ? [{ role: "user", content: `<${name}>` }]
        : placeholder(name, type, this.shapes.get(variable));
    const input = { key, name, type, placeholder: value };
    const assignment = implicitAssign(variable, read(this.carrierOf(input), span));
    this.body.push(assignment);
    this.placeholders.set(assignment, input);
  }

  /** A given value replaces a computed one, unless it is an input of the program, from which that is computed. */
  private isOverridden({ name }: Variable): boolean {
    return (
      this.cutting.given.has(name) &&
      (this.isAlone || !this.whole.program.entry.parameters.some(({ variable }) => variable.name === name))
    );
  }

  private knows(expressions: readonly Expression[]): boolean {
    return readsIn(expressions).every(({ variable }) => !this.unknown.has(variable));
  }
}

/** A budget is for a whole run, and a provider's batch may take hours. */
function withoutRunSettings(config: ModelStep["config"]): ModelStep["config"] {
  return new Map([...config].filter(([key]) => key !== "budget" && key !== "batch"));
}

function withoutResult(step: Step, name?: string): Step {
  if (step.kind !== "model") return step;
  const unset = { ensures: [], retry: undefined, timeout: undefined, target: undefined, previous: undefined };
  return { ...step, ...unset, name: name === undefined ? step.name : literal(name, step.span) };
}

function isTurn(step: Step): step is ModelStep {
  return step.kind === "model" && step.conversation !== undefined;
}

function onlyComputes(step: Step): boolean {
  return !canSuspend(step) && step.kind !== "contract" && hasControl(step, "next", "branch", "loop", "yield");
}

/** The system prompt and the conversation are built even from placeholders. */
export function setsPrompt(step: Step): boolean {
  if (step.kind !== "assign" || !step.isImplicit) return false;
  const isText = step.value.kind === "apply" && step.value.operation === "promptText";
  return isText || step.target.variables.some(({ role }) => role === "prompt" || role === "conversation");
}

function variablesOf({ parameters, body, previousOutput }: Workflow): Variable[] {
  const reads = partsOf(stepsIn(body).flatMap(operandsOf)).flatMap((part) =>
    part.kind === "read" ? part.variable : [],
  );
  return [
    ...parameters.map(({ variable }) => variable),
    ...writtenIn(body),
    ...reads,
    previousOutput ?? [],
  ].flat();
}

/** The type where the file's last step reads it, which may be narrower than the variable's own. */
function typeIn({ pathTyping, types }: Analysis, { stops }: Level, variable: Variable): Type {
  const uses = readsIn(operandsOf(stops.at(-1)!.step)).filter((each) => each.variable === variable);
  return withoutNever(uses[0] ? pathTyping.of(uses[0]) : types.of(variable));
}

export function typeOfGiven(whole: Analysis, levels: readonly Level[], name: string, purpose: Purpose): Type {
  const input = whole.program.entry.parameters.find(({ variable }) => variable.name === name);
  if (input && purpose === "request") return input.type;
  const candidates = levels.toReversed().flatMap((level) =>
    variablesOf(level.workflow)
      .filter((variable) => variable.role === "named" || variable.name === "prev_output")
      .map((variable) => ({ level, variable })),
  );
  const found = candidates.find(({ variable }) => variable.name === name);
  if (found) return typeIn(whole, found.level, found.variable);
  const { help = "" } = suggest(name, new Set(candidates.map(({ variable }) => variable.name)));
  throw new UsageError(`there is no variable \`${name}\`. ${help}`.trim());
}
