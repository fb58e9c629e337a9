import { builders } from "prettier/doc";
import { isSameInTypeScript } from "../../3-ir/types.js";
import { modulesOf, stepsIn, writtenBy } from "../../3-ir/walk.js";
import type { Input } from "../../4-analyze/analyses/liveness.js";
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
import { emitDefinition } from "./definition.js";
import { emitChecked } from "./expressions.js";
import type { ModuleFile } from "./file.js";
import { startLabels } from "./labels.js";
import { emitBlock } from "./statements.js";
import { typeText } from "./types.js";

/** The call of `defineWorkflow`. TypeScript infers the type of the input from the definition's schemas. */
export function emitWorkflow(file: ModuleFile): Code {
  const { workflow, analysis } = file;
  claimNames(file);
  const inputs = analysis.liveness.passedTo(workflow);
  const live = inputs.filter(({ variable }) => analysis.liveness.isLiveAtStart(workflow.body, variable));
  const taken = live.map((input) => takeInput(file, input));
  const bindings = taken.map(({ binding }) => binding);
  const parameters = [
    file.run.doc,
    ...(taken.length > 0 ? [enclose("{", bindings, "}", builders.line)] : []),
  ];
  const declarations = new Declarations(
    workflow,
    analysis.liveness,
    (step) => file.guard?.steps.has(step) ?? false,
  );
  const { labels, statements } = startLabels(
    file,
    live.map(({ variable }) => variable),
  );
  const scope = { file, declarations, run: file.run, loops: [], labels };
  const body = [
    ...taken.flatMap(({ rebinding }) => rebinding),
    ...statements,
    ...emitBlock(scope, workflow.body),
  ];
  const result = typeText(file, analysis.types.resultOf(workflow));
  const start = file.mark({ span: workflow.span, label: "parameters" });
  const signature = [start, "async ", enclose("(", parameters, ")"), `: Promise<${result}>`];
  return file.helper("defineWorkflow", emitDefinition(file, inputs), atom([signature, " => ", braces(body)]));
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
    ...analysis.liveness.readsOf(steps).map(({ variable }) => variable),
  ];
  for (const variable of used) if (variable.role === "named") identifiers.of(variable);
  identifiers.reserve(name);
}

/** A parameter that the body gives values of other types is copied to a variable of the wider type. */
function takeInput(
  file: ModuleFile,
  { variable, type, default: fallback, paths }: Input,
): { binding: Doc; rebinding: Statement[] } {
  const { name } = variable;
  const own = file.identifiers.of(variable);
  const wider = file.analysis.types.of(variable);
  const local = isSameInTypeScript(wider, type) ? own : file.identifiers.fresh(`given_${name}`);
  return {
    binding: [
      local === name ? name : `${propertyName(name)}: ${local}`,
      fallback ? [" = ", emitChecked(file, fallback, type, `the default of \`${name}\``).doc] : "",
      paths ? [" = ", file.helper("fromHost", name).doc] : "",
    ],
    rebinding: local === own ? [] : [statement(`let ${own}: ${typeText(file, wider)} = ${local}`)],
  };
}
