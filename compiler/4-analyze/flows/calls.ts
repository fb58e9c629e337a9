/** The flow equations and the sinks of a step's calls of tools and modules. */

import { CODE_TOOLS, FILE_READER, NO_LABELS, obtain } from "../../../runtime/core/index.js";
import type { Named, Span } from "../../1-parse/source.js";
import { untestedAddresses } from "../../3-ir/addresses.js";
import { childrenOf, unwrapped, type Expression } from "../../3-ir/expression.js";
import { argumentsTestedBy } from "../../3-ir/policy.js";
import { expressionOf, leavesNoChoice, type Rule } from "../../3-ir/rules.js";
import { typeOfTool } from "../../3-ir/schema-type.js";
import type { CallStep, ModelStep, ModuleOffer, Step, ToolStep } from "../../3-ir/step.js";
import type { ModuleUse } from "../../3-ir/steps/description.js";
import type { ToolType } from "../../3-ir/tools.js";
import type { ExplainedInput } from "../../3-ir/trust.js";
import { rulesOf } from "../../3-ir/walk.js";
import { attachedPaths } from "../analyses/files.js";
import {
  grow,
  termOf,
  type Call,
  type Cell,
  type Equation,
  type ModuleCall,
  type Sink,
  type Source,
  type Term,
  type ToolCall,
} from "./cells.js";
import type { Frame, ProgramEquations } from "./equations.js";
import { heldBy, ofType, rootOf, set, type Holder, type Labelled } from "./values.js";

export function sourcesOf(kind: Source["kind"], origin: Named, labels: ExplainedInput): Source[] {
  return (["untrusted", "private"] as const)
    .filter((label) => labels[label])
    .map((label) => ({ ...origin, kind, label, reason: labels.reasons[label] }));
}

/** The tools and the modules that a step's model is offered. */
export function chosenCalls(frame: Frame, step: ModelStep): Call[] {
  const { program, workflow } = frame;
  const settings = frame.settings.inside(step);
  const enabled = program.leavesNoTurn(settings) ? [] : settings.submodulesOf(step);
  const offers = step.submodules.filter(({ module }) => enabled.includes(module));
  const tools = program.toolsOf({ step, workflow, settings });
  const shared = obtain(frame.sharedCalls, frame.errorOf(step), () => new Map<string, ToolCall>());
  return [
    ...tools
      .filter((name) => !offers.some(({ module }) => module.tool?.spec.name === name))
      .map((name) => {
        const make = (): ToolCall => toolCall(frame, step, { name, span: workflow.span });
        return rulesOf(step).length > 0 && program.mayHaveRules(name) ? make() : obtain(shared, name, make);
      }),
    ...offers.map((offer) => offeredModule(frame, step, offer)),
  ];
}

/** What the paths in a step's `attach` may hold. */
export function attachedBy({ program }: Frame, step: ModelStep): Term[] {
  return attachedPaths(program.analysis, step).flatMap((value) => [
    ...sourcesOfFile(program, value.span),
    ...program.files
      .read([{ parameter: "path" }], [{ name: "path", span: value.span, value }])
      .map((cell): Term => ({ kind: "cell", cell, read: value })),
  ]);
}

/** A run learns the label of an attached path only once it has read it, so it applies these equations then. */
export function attachingCall(frame: Frame, step: ModelStep): ToolCall[] {
  const { context } = frame.program;
  const attached = attachedBy(frame, step);
  const after = [...grow(context, attached), ...grow(frame.errorOf(step), [termOf(context)])];
  const tool = { name: FILE_READER, span: step.span };
  return attached.length > 0 ? [{ kind: "tool", tool, answer: [], sinks: [], after }] : [];
}

function sourcesOfFile({ tools }: ProgramEquations, span: Span): Source[] {
  const labels = tools.get(FILE_READER);
  return labels ? sourcesOf("tool", { name: FILE_READER, span }, labels) : [];
}

export function toolCall(frame: Frame, step: ModelStep | ToolStep, tool: Named): ToolCall {
  const { program } = frame;
  const { values, files, context, chooser } = program;
  const labels = program.tools.get(tool.name) ?? { ...NO_LABELS, reasons: {} };
  const { guards, tested, bound, isFixed } = rulesOn(frame, step, tool.name, () => program.typeOf(tool.name));
  const given = program.knownArguments(step);
  const sources = sourcesOf("tool", tool, labels);
  // A function's own labels say whether its file is untrusted, but not whether it is given private data.
  const opened = (program.takingFiles.has(tool.name) ? sourcesOfFile(program, tool.span) : [])
    .filter(({ label }) => label === "private")
    .map((source) => ({ ...source, isOfFile: true }));
  const read = [...files.read(labels.reads, given).map(termOf), ...opened];
  const boundTerms = [...bound.values()].flat();

  const sinks: Sink[] = [];
  const chosen = isFixed ? [] : [termOf(context)];
  if (step.kind === "tool" && (labels.acts || labels.sends)) guards.push(...requirements(frame, step));
  if (labels.acts) {
    const choice = [...(step.kind === "model" ? chosen : []), ...(frame.isChosen ? [termOf(chooser)] : [])];
    sinks.push({ flow: "acts", choice: isFixed ? [] : choice, guards });
  }
  if (labels.sends) {
    const written = (name?: string): readonly Term[] =>
      step.kind === "model"
        ? chosen
        : step.arguments.flatMap((each) =>
            name === undefined || each.name === name ? values.termsOf(each.value) : [],
          );
    const addressIn = (name: string): readonly Term[] => bound.get(name) ?? written(name);
    const addresses = labels.addresses.flatMap(addressIn);
    // Code does what the files that it runs say, and can send what it reads. A page is the address of what is typed into it.
    const isCode = CODE_TOOLS.includes(tool.name);
    const choice = labels.addresses.length === 0 ? sources : [...addresses, ...(isCode ? read : [])];
    const data = [...written(), ...boundTerms, ...read, ...(isCode ? sources : [])];
    sinks.push({ flow: "sends", choice, data, guards });
    const required = step.kind === "tool" ? argumentsRequired(frame, step) : [];
    const untested = untestedAddresses(
      tool.name,
      labels.addresses,
      tested ? [...tested, ...required] : [],
    ).filter((name) => addressIn(name).length > 0);
    if (untested.length > 0)
      sinks.push({ flow: "sends", choice: untested.flatMap(addressIn), data, guards: [], untested });
  }
  const after = [
    ...grow(context, [...sources, ...boundTerms, ...read]),
    ...files.written(labels.writes, given).flatMap((cell) => grow(cell, [termOf(context)])),
    ...grow(frame.errorOf(step), [termOf(context)]),
  ];
  return { kind: "tool", tool, answer: [...sources, ...read], sinks, after };
}

/** What the guards on a tool rest on, and what its bound arguments hold. It `isFixed` if `bind` leaves none to choose. */
function rulesOn(
  frame: Frame,
  step: Step,
  tool: string,
  type: () => ToolType | undefined,
): { guards: (readonly Term[])[]; tested?: string[]; bound: Map<string, readonly Term[]>; isFixed: boolean } {
  const { program, workflow, policy } = frame;
  const { guards, bindings } = policy.at(workflow, step).on(tool, program.isAlwaysOnline);
  const termsOf = ({ rule }: { rule: Rule }): Term[] => termsOfRule(frame, step, program.cellOfRule(rule));
  return {
    guards: guards.map(({ isUnconditional, rules }) => (isUnconditional ? [] : rules.flatMap(termsOf))),
    tested: argumentsTestedBy(guards),
    bound: new Map(Array.from(bindings, ([name, binding]) => [name, termsOf(binding)])),
    isFixed: leavesNoChoice(bindings, type),
  };
}

/** A rule reads its variables at a caller's step, at this step, or in a recursion at both. */
function termsOfRule({ program, rules }: Frame, step: Step, cell: Cell): Term[] {
  const own = rulesOf(step).flatMap((rule) => {
    const value = program.cellOfRule(rule) === cell && expressionOf(rule);
    return !value ? [] : rule.kind === "bind" ? program.values.termsOf(value) : program.values.readBy(value);
  });
  return rules.includes(cell) ? [termOf(cell), ...own] : own;
}

/** For each `requires` of a `tool` step, what it reads beside the values that the call is given. */
function requirements(frame: Frame, step: ToolStep): (readonly Term[])[] {
  const given = new Set(step.arguments.flatMap(({ value }) => pathsIn(value)));
  const isGiven = (path: Expression): boolean => pathsIn(path).some((each) => given.has(each));
  return frame.requirementsOf(step).map(({ condition }) => frame.program.values.readBy(condition, isGiven));
}

/** The arguments of a `tool` step whose values some `requires` reads. */
function argumentsRequired(frame: Frame, step: ToolStep): string[] {
  const read = new Set(frame.requirementsOf(step).flatMap(({ condition }) => pathsIn(condition)));
  return step.arguments.flatMap(({ name, value }) =>
    pathsIn(value).some((path) => read.has(path)) ? name : [],
  );
}

/** Such as `mail.sender`. A variable and its copy have one name. */
function pathsIn(value: Expression): string[] {
  const path = unwrapped(value);
  if (path.kind === "read") return [path.variable.name];
  if (path.kind !== "field" || !rootOf(path)) return childrenOf(path).flatMap(pathsIn);
  return pathsIn(path.of).map((owner) => `${owner}.${path.name}`);
}

/** Holds the result of the step's module. */
export function returnedBy({ program }: Frame, step: Step): Holder {
  return program.holderOf(step, "returned", program.analysis.types.output(step));
}

export function moduleCalls(frame: Frame, step: CallStep): ModuleCall[] {
  const { values, chooser } = frame.program;
  const argument =
    (name: string): Labelled =>
    (field) => [
      ...step.arguments.flatMap((each) => (each.name === name ? values.termsOf(each.value, field) : [])),
      ...(step.spread ? values.termsOf(step.spread, name) : []),
    ];
  const choice = frame.isChosen ? [termOf(chooser)] : [];
  return [...step.modules.values()].map((module) =>
    moduleCall(frame, step, { module, previousOutput: step.previousOutput }, argument, choice),
  );
}

/** The model that calls a module chooses its arguments, and with them the calls in it that act. */
function offeredModule(frame: Frame, step: ModelStep, offer: ModuleOffer): ModuleCall {
  const { values, context, chooser } = frame.program;
  const { name, tool } = offer.module;
  const type = tool && typeOfTool({ spec: tool.spec });
  const { guards, bound, isFixed } = rulesOn(frame, step, tool?.spec.name ?? name, () => type);
  const argument =
    (parameter: string): Labelled =>
    (field) => {
      const copied = offer.context.find((each) => each.name === parameter);
      const chosen = bound.get(parameter) ?? (type?.parameters.has(parameter) ? [termOf(context)] : []);
      return [...chosen, ...(copied ? values.termsOf(copied.value, field) : [])];
    };
  // Behind a guard, untrusted text decides only as far as it decides the guard.
  const [guard] = guards.toSorted((a, b) => a.length - b.length);
  const choice = [
    ...(isFixed ? [] : (guard ?? [termOf(context)])),
    ...(frame.isChosen ? [termOf(chooser)] : []),
  ];
  const call = moduleCall(frame, step, offer, argument, choice);
  const answer = [...[...bound.values()].flat(), termOf(returnedBy(frame, step)[0])];
  return { ...call, after: [...grow(context, answer), ...call.after, ...grow(frame.errorOf(step), answer)] };
}

function moduleCall(
  frame: Frame,
  step: Step,
  { module, previousOutput }: ModuleUse,
  argument: (name: string) => Labelled,
  choice: readonly Term[],
): ModuleCall {
  const { program } = frame;
  const { values, analysis, chooser, error } = program;
  const callee = frame.callee(step, module, choice.length > 0);
  const passes: Equation[] = [
    ...analysis.liveness.passedTo(module).flatMap(({ variable, type }) => {
      const given: Labelled =
        variable === module.previousOutput
          ? (field) => values.termsOf(previousOutput, field)
          : argument(variable.name);
      return set(values.ofVariable(variable), (field) => ofType(given(field), type, field));
    }),
    { cell: chooser, terms: choice },
    ...callee.rules.map((cell) => ({ cell, terms: termsOfRule(frame, step, cell) })),
  ];
  const failed = program.holderOf(module, "returned");
  return {
    kind: "module",
    module: callee,
    passes: passes.filter(({ terms }) => terms.length > 0),
    returns: [
      ...set(returnedBy(frame, step), heldBy(program.resultOf(module))),
      ...set(failed, heldBy([error])),
    ],
    after: grow(frame.errorOf(step), [termOf(failed[0])]),
  };
}
