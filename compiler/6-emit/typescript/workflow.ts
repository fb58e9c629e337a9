import { builders } from "prettier/doc";
import { literal, readsIn, type Expression } from "../../3-ir/expression.js";
import { ANY, isSameInTypeScript, type Type } from "../../3-ir/types.js";
import { modulesOf, stepsIn, writtenBy } from "../../3-ir/walk.js";
import {
  atom,
  braces,
  enclose,
  propertyName,
  statement,
  type Code,
  type Doc,
  type Statement,
} from "./code.js";
import { Declarations } from "./declarations.js";
import { emitDefinition, type Input } from "./definition.js";
import { conformed, emit, fitsAsItIs } from "./expressions.js";
import type { ModuleFile } from "./file.js";
import { emitBlock } from "./statements.js";
import { typeText } from "./types.js";

interface Parameter extends Input {
  readonly default?: Expression;
}

/** The call of `defineWorkflow`. TypeScript infers the type of the input from the definition's schemas. */
export function emitWorkflow(file: ModuleFile): Code {
  const { workflow, analysis } = file;
  claimNames(file);
  const inputs = parametersOf(file);
  const taken = inputs
    .filter(({ variable }) => analysis.liveness.isLiveAtStart(workflow.body, variable))
    .map((input) => takeInput(file, input));
  const bindings = taken.map(({ binding }) => binding);
  const parameters = [
    file.run.doc,
    ...(taken.length > 0 ? [enclose("{", bindings, "}", builders.line)] : []),
  ];

  const scope = {
    file,
    declarations: new Declarations(workflow, analysis.liveness),
    run: file.run,
    loops: [],
  };
  const body = [...taken.flatMap(({ rebinding }) => rebinding), ...emitBlock(scope, workflow.body)];
  const result = typeText(file, analysis.types.resultOf(workflow));
  const start = file.mark({ span: workflow.span, label: "parameters" });
  const implementation = atom([
    start,
    "async ",
    enclose("(", parameters, ")"),
    `: Promise<${result}> => `,
    braces(body),
  ]);
  return file.helper("defineWorkflow", emitDefinition(file, inputs), implementation);
}

/** The author's variables claim their names first, so that a clash renames one of ours. */
function claimNames(file: ModuleFile): void {
  const { workflow, analysis, identifiers } = file;
  const steps = stepsIn(workflow.body);
  const name = file.exportOf(workflow);
  if (steps.some((step) => modulesOf(step).some(({ module }) => module === workflow)))
    identifiers.reserve(name);
  const used = [
    ...workflow.parameters.map(({ variable }) => variable),
    ...steps.flatMap(writtenBy),
    ...readsIn(steps.flatMap((step) => analysis.liveness.operandsOf(step))).map(({ variable }) => variable),
  ];
  for (const variable of used) if (variable.role === "named") identifiers.of(variable);
  identifiers.reserve(name);
}

function parametersOf({ workflow, analysis: { liveness } }: ModuleFile): Parameter[] {
  const { previousOutput, span } = workflow;
  const previous =
    previousOutput && liveness.takesPreviousOutput(workflow)
      ? [{ variable: previousOutput, type: ANY, default: literal("", span) }]
      : [];
  return [...liveness.inputsOf(workflow), ...previous].map((parameter) => ({
    ...parameter,
    name: parameter.variable.name,
    isOptional: parameter.default !== undefined,
  }));
}

/** A parameter that the body gives values of other types is copied to a variable of the wider type. */
function takeInput(
  file: ModuleFile,
  { name, variable, type, default: fallback }: Parameter,
): { binding: Doc; rebinding: Statement[] } {
  const own = file.identifiers.of(variable);
  const wider = file.analysis.types.of(variable);
  const local = isSameInTypeScript(wider, type) ? own : file.identifiers.fresh(`given_${name}`);
  return {
    binding: [
      local === name ? name : `${propertyName(name)}: ${local}`,
      fallback ? [" = ", emitDefault(file, fallback, type, name).doc] : "",
    ],
    rebinding: local === own ? [] : [statement(`let ${own}: ${typeText(file, wider)} = ${local}`)],
  };
}

function emitDefault(file: ModuleFile, value: Expression, type: Type, name: string): Code {
  return fitsAsItIs(file, value, type)
    ? emit(file, value)
    : conformed(file, emit(file, value), type, `the default of \`${name}\``);
}
