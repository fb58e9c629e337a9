import {
  HAND_OVER_SPEC,
  LONGEST_SLEEP_SECONDS,
  realToolName,
  type Start,
  type ValueMap,
  waitSecondsIn,
} from "../../../runtime/core/index.js";
import { READ_ONLY_TOOLS } from "../../../runtime/tools/signatures.js";
import type { Span } from "../../1-parse/source.js";
import type { Sources } from "../../1-parse/sources.js";
import { entryOf, scalarAt, scalarsIn, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import type { ChatFunction } from "../../3-ir/chatbot/index.js";
import { toolsIn } from "../../3-ir/custom-tools.js";
import { jsonSchemaOf } from "../../3-ir/json-schema.js";
import { toolType } from "../../3-ir/tools.js";
import { LABEL_KEY_NAMES, type LabelDeclaration } from "../../3-ir/trust.js";
import { holdsFiles, type FieldType } from "../../3-ir/types.js";
import { constantOf } from "../../3-ir/constant.js";
import type { Step } from "../../3-ir/step.js";
import { isWait } from "../../4-analyze/analyses/events.js";
import { stepsIn } from "../../3-ir/walk.js";
import type { Program } from "../../3-ir/workflow.js";
import { checkProgram } from "../../4-analyze/checks/index.js";
import { Analysis } from "../../4-analyze/index.js";
import { reportInto, type Diagnostic, type Report } from "../../diagnostics/diagnostic.js";
import { Modules } from "../agentspex/modules.js";
import { isWorkflow } from "../agentspex/workflow.js";
import { providerSafe } from "../custom-tools/tool-table.js";

/** A workflow as a function, checked as it would be by itself. Its inputs are the parameters. */
export function workflowFunction(
  path: string,
  { text, span }: YamlScalar,
  chatbot: YamlNode,
  sources: Sources,
  report: Report,
  start: Start,
): (ChatFunction & { kind: "workflow" }) | undefined {
  const root = sources.parse(path, report);
  if (root && !isWorkflow(root)) {
    return void report("value-invalid", span, `\`${text}\` is not a workflow.`, {
      help: "A workflow has `name`, `goal` and `workflow`.",
    });
  }
  const diagnostics: Diagnostic[] = [];
  const program = Modules.lowerProgram(sources, path, reportInto(diagnostics));
  if (!program) return undefined;
  program.entry.labels = [...program.entry.labels, ...toolLabelsIn(chatbot, program)];
  const analysis = new Analysis(program, start);
  checkProgram(analysis, diagnostics);
  for (const { code, span, message, ...details } of diagnostics) report(code, span, message, details);
  checkFitsInTurn(program, span, report);

  const { name, tool, parameters } = program.entry;
  const fields = parameters.map(
    ({ variable, type, default: fallback }) =>
      [variable.name, { type, isOptional: fallback !== undefined }] as const,
  );
  const description = tool?.spec.description || (scalarAt(root, "goal")?.text.trim() ?? "");
  return {
    kind: "workflow",
    analysis,
    longWait: program.workflows
      .flatMap(({ body }) => stepsIn(body))
      .find((step) => isWait(step) && !isShortSleep(step))?.span,
    resultType: program.entry.returns?.type,
    spec: { name: providerSafe(name), description, parameters: objectOf(new Map(fields)) },
  };
}

/** A conversation has one toolbox, so what a chatbot says of a tool holds inside its workflows too. */
function toolLabelsIn(chatbot: YamlNode, program: Program): LabelDeclaration[] {
  const tools = toolsIn(program);
  const meantBy = (written: string): string[] => [
    tools.includes(written) ? written : realToolName(written),
    ...program.customTools.servers.flatMap(({ server }) =>
      server.name === written ? server.tools.map(({ spec }) => spec.name) : [],
    ),
  ];
  return LABEL_KEY_NAMES.flatMap((key) =>
    scalarsIn(entryOf(chatbot, key)?.node).flatMap(({ text, span }) =>
      meantBy(text)
        .filter((name) => tools.includes(name))
        .map((name) => ({ of: "tool" as const, key, name, span })),
    ),
  );
}

/** Nobody is there to answer its questions, and its limits and its sandbox are the chatbot's. */
function checkFitsInTurn({ entry, workflows }: Program, listed: Span, report: Report): void {
  const related = [{ span: listed, message: "the chatbot lists it here" }];
  for (const { body } of workflows) {
    for (const step of stepsIn(body))
      if (step.kind === "input" && !step.default)
        report("workflow-waits", step.span, "A workflow that a chatbot calls cannot wait for input.", {
          related,
          help: "Have the chatbot ask, and pass the answer as an argument. Or give the step a `default`.",
        });
  }
  for (const { type, span } of entry.parameters)
    if (holdsFiles(type))
      report("type-invalid", span, "A chatbot cannot pass a file to a workflow.", {
        related,
        help: "Take its path in the workspace as a `string`, and attach that.",
      });
  for (const key of ["budget", "sandbox"] as const) {
    const span = entry.config.get(key)?.span;
    if (span)
      report("limit-unenforced", span, `A workflow's \`${key}\` has no effect when a chatbot calls it.`, {
        related,
        help: "Leave it out of a workflow that a chatbot calls.",
      });
  }
}

/** The toolbox has the descriptions, which the compiler does not need. */
export function builtInFunction(name: string): ChatFunction | undefined {
  if (name === HAND_OVER_SPEC.name) return { kind: "hand-over", spec: HAND_OVER_SPEC };
  const type = toolType(name);
  if (!type) return undefined;
  const effects = READ_ONLY_TOOLS.has(name) && { readOnly: true, idempotent: true };
  return {
    kind: "built-in",
    resultType: type.returns,
    spec: { name, description: "", parameters: objectOf(type.parameters), ...effects },
  };
}

function objectOf(fields: ReadonlyMap<string, FieldType>): ValueMap {
  return jsonSchemaOf({ kind: "record", fields });
}

/** A turn sleeps through such a wait. */
function isShortSleep(step: Step): boolean {
  const written = step.kind === "wait" && step.for === "duration" ? constantOf(step.value) : undefined;
  return written !== undefined && (waitSecondsIn(written) ?? 0) <= LONGEST_SLEEP_SECONDS;
}
