import { RUN_VARIABLES } from "../../../runtime/core/index.js";
import type { Span } from "../../1-parse/source.js";
import type { Argument, CallStep, ToolStep } from "../../3-ir/step.js";
import { ANY, holdsFiles, type Type } from "../../3-ir/types.js";
import type { Parameter, Workflow } from "../../3-ir/workflow.js";
import { nearest, suggest } from "../../diagnostics/suggest.js";
import { takesPath } from "../analyses/files.js";
import { expectType } from "./expect.js";
import { modulesReachedBy } from "./selection.js";
import type { Subject } from "./subject.js";

interface Callee {
  readonly name: string;
  readonly parameters: ReadonlyMap<string, { type: Type; isOptional: boolean; span?: Span }>;
  /** The original lets a call pass a module more than it takes. */
  readonly toleratesExtras: boolean;
}

/** Calls of modules and tools pass what is needed, and nothing unknown. */
export function checkArguments(subject: Subject): void {
  for (const step of subject.steps) {
    if (step.kind === "tool") checkToolCall(subject, step);
    if (step.kind === "call")
      for (const module of modulesReachedBy(subject, step)) checkModuleCall(subject, step, module);
  }
}

function checkToolCall(subject: Subject, step: ToolStep): void {
  const { tool, type, arguments: all, span } = step;
  if (!type) return;
  const given = all.filter(({ name }) => !type.takesOthers || type.parameters.has(name));
  // A tool that takes text is given any other value in its printed form.
  const withFiles = given.filter(
    ({ name, value }) => takesPath(step, name) && holdsFiles(subject.flow.typing.of(value)),
  );
  const isBound = (name: string): boolean =>
    subject.policies.get(step)?.every((policy) => policy.on(tool.name).bindings.has(name)) ?? false;
  const parameters = new Map(
    [...type.parameters].map(([name, field]) => {
      const isPrinted =
        field.type.kind === "string" ||
        (!holdsFiles(field.type) && withFiles.some((each) => each.name === name));
      return [name, { type: isPrinted ? ANY : field.type, isOptional: field.isOptional || isBound(name) }];
    }),
  );
  checkCall(subject, { name: tool.name, parameters, toleratesExtras: false }, given, span);
}

function checkModuleCall(subject: Subject, step: CallStep, module: Workflow): void {
  const inputs = subject.liveness.inputsOf(module);
  const parameters = new Map(
    inputs.map(({ variable, type, span, default: value }) => [
      variable.name,
      { type, span, isOptional: value !== undefined },
    ]),
  );
  const callee = { name: module.name, parameters, toleratesExtras: true };
  // With a computed `module`, an argument may be meant for another of the candidates.
  const isTaken = ({ name }: Argument): boolean => !step.selector || parameters.has(name);
  if (!step.spread) checkEnvFallbacks(subject, step, inputs);
  if (!step.spread) return checkCall(subject, callee, step.arguments.filter(isTaken), step.span);
  const spread = subject.flow.typing.of(step.spread);
  if (spread.kind !== "record") return;
  // Each field is an argument, with no place of its own in the source.
  const { spread: of } = step;
  const { span } = of;
  const given = [...spread.fields.keys()]
    .filter((name) => parameters.has(name) || nearest(name, leftOutOf(callee, [...spread.fields.keys()])))
    .map((name): Argument => ({ name, span, value: { kind: "field", of, name, isLenient: false, span } }));
  checkCall(subject, callee, given, span);
}

/** `memory_file: "${NOTES}"` is most often a required parameter, but it may be meant to read the environment. */
function checkEnvFallbacks({ report }: Subject, call: CallStep, inputs: readonly Parameter[]): void {
  const given = call.arguments.map(({ name }) => name);
  for (const { variable, default: written, span } of inputs) {
    const { name } = variable;
    const [value] = written?.kind === "apply" ? written.operands : [written];
    if (value?.kind !== "env" || value.fallback || RUN_VARIABLES.includes(value.name)) continue;
    if (given.includes(name) || nearest(name, given) !== undefined) continue;
    report(
      "argument-from-env",
      call.span,
      `This call leaves out \`${name}\`, so the run needs ${value.name} in its environment.`,
      {
        help: `Pass \`${name}\`. If the environment is meant, pass it as "\${${value.name}}".`,
        related: [{ span, message: "it has no other default" }],
      },
    );
  }
}

function checkCall(subject: Subject, callee: Callee, given: readonly Argument[], span: Span): void {
  const covered = new Set(given.map(({ name }) => name));
  const leftOut = leftOutOf(callee, [...covered]);
  const required = leftOut.filter((name) => !callee.parameters.get(name)?.isOptional);
  const unknown = given.filter(({ name }) => !callee.parameters.has(name));
  // One argument too many and one too few are one mistake, however different their names are.
  const [swapped] = !callee.toleratesExtras && required.length === 1 && unknown.length === 1 ? required : [];
  for (const argument of given) {
    const { name, value } = argument;
    const parameter = callee.parameters.get(name);
    if (parameter) {
      const declaration = parameter.span && { span: parameter.span, message: "declared here" };
      expectType(subject, value, parameter.type, `The argument \`${name}\``, declaration);
      continue;
    }
    const meant = nearest(name, leftOut) ?? swapped;
    if (meant !== undefined) covered.add(meant);
    const code = meant === undefined && callee.toleratesExtras ? "argument-unused" : "argument-unknown";
    subject.report(
      code,
      argument.span,
      `\`${callee.name}\` has no parameter \`${name}\`.`,
      meant === undefined
        ? suggest(name, callee.parameters.keys())
        : { help: `Did you mean \`${meant}\`?`, replacement: argument.span === span ? undefined : meant },
    );
  }
  for (const name of required.filter((each) => !covered.has(each))) {
    const declared = callee.parameters.get(name)?.span;
    subject.report("argument-missing", span, `\`${callee.name}\` needs the argument \`${name}\`.`, {
      related: declared && [{ span: declared, message: "it has no default" }],
      help: `Pass \`${name}\` in this call.`,
    });
  }
}

function leftOutOf({ parameters }: Callee, given: readonly string[]): string[] {
  return [...parameters.keys()].filter((name) => !given.includes(name));
}
