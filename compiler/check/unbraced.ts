import { readsIn, type Expression, type Variable } from "../ir/expression.js";
import type { ModelStep } from "../ir/step.js";
import { operandsOf, savedBy, writtenBy } from "../ir/walk.js";
import { textOf } from "../syntax/source.js";
import { mentionsIn } from "../syntax/unbraced.js";
import type { Subject } from "./subject.js";

/** A prompt that names a variable is also given its value. */
export function checkUnbracedNames({ workflow, steps, report }: Subject): void {
  const readAnywhere = new Set(variablesIn(steps.flatMap(operandsOf)));
  const known = new Map(workflow.parameters.map(({ variable }) => [variable.name, variable]));
  const inConversation = new Set<Variable>();

  const checkPrompt = ({ span }: Expression, given: readonly Variable[], others: readonly string[]): void => {
    const text = textOf(span);
    const reported = new Set(others);
    for (const { name: path, start, end, isCode } of mentionsIn(text)) {
      const [name = ""] = path.split(".");
      const variable = known.get(name);
      if (!variable || reported.has(name)) continue;
      const isMarked = end - start > path.length;
      // `prev_output` may be that very value.
      const mayBeGiven = given.some((each) => each === variable || each.name === "prev_output");
      // An ordinary word counts only where nothing else can be meant.
      const isSubject =
        given.length === 0 &&
        !readAnywhere.has(variable) &&
        /\b(the|this|these) $/i.test(text.slice(0, start));
      if (!isMarked && (mayBeGiven || !(isCode || isSubject))) continue;
      reported.add(name);
      report(
        "variable-as-text",
        span.file.span(span.start + start, span.start + end),
        `\`${text.slice(start, end)}\` is sent as it is written, and not as the value of \`${name}\`.`,
        { help: `For the value, write \`{{${path}}}\`.`, replacement: `{{${path}}}` },
      );
    }
  };

  for (const step of steps) {
    if (step.kind === "input") checkPrompt(step.prompt, variablesIn([step.prompt]), []);
    if (step.kind === "model") {
      const given = variablesIn([step.instruction, ...(step.system ? [step.system] : [])]);
      checkPrompt(step.instruction, step.conversation ? [...given, ...inConversation] : given, namesOf(step));
      if (step.conversation) for (const each of [...given, ...writtenBy(step)]) inConversation.add(each);
    }
    const written = step.kind === "each" ? [step.variable] : step.isImplicit ? [] : savedBy(step)?.variables;
    for (const variable of written ?? []) known.set(variable.name, variable);
    if (step.kind === "each") for (const each of step.target?.variables ?? []) known.set(each.name, each);
  }
}

function variablesIn(expressions: readonly Expression[]): Variable[] {
  return readsIn(expressions).map(({ variable }) => variable);
}

/** What else a word of the step's prompt may name: its result, a field of that, a tool, or a tool's argument. */
function namesOf({ target, output, tools = [], ambient, submodules }: ModelStep): string[] {
  return [
    ...[...(target?.variables ?? []), ...tools, ...ambient].map(({ name }) => name),
    ...(output?.type.kind === "record" ? output.type.fields.keys() : []),
    ...submodules.flatMap(({ module }) => [
      module.tool?.spec.name ?? module.name,
      ...module.parameters.map(({ variable }) => variable.name),
    ]),
  ];
}
