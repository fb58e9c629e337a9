import { textOf, type Span } from "../../../compiler/1-parse/source.js";
import { entriesIn } from "../../../compiler/1-parse/yaml.js";
import { readFunction } from "../../../compiler/2-lower/agentspex/function.js";
import { partsOf, type ExpressionOf } from "../../../compiler/3-ir/expression.js";
import type { Step } from "../../../compiler/3-ir/step.js";
import { ANY, itemType, STRING, UNTYPED_TEXT, type Type } from "../../../compiler/3-ir/types.js";
import { operandsOf, savedBy } from "../../../compiler/3-ir/walk.js";
import { lookUp } from "../../../runtime/core/index.js";
import { mentionOf, type Mention } from "../symbols.js";
import { BUILT_IN_VARIABLES, isReservedName } from "./built-ins.js";
import type { IndexedFile } from "./file.js";
import { indexField } from "./types.js";

/** Where a file's variables are declared, set and read. */
export function indexVariables(file: IndexedFile): void {
  indexParameters(file);
  for (const { of, name, span } of file.workflow.labels)
    if (of === "input") file.symbols.add(file.variable(name), { ...mentionOf(name, span), role: "reads" });
  for (const [name, description] of Object.entries(BUILT_IN_VARIABLES))
    file.variable(name).description = description;
  for (const step of file.steps) {
    if (!step.isImplicit) indexWrites(file, step);
    for (const part of partsOf(operandsOf(step))) {
      if (part.kind === "comprehension") file.typing.bind(part);
      else if (part.kind === "read") indexRead(file, step, part);
      else if (part.kind === "field") indexField(file, part);
      else if (part.kind === "apply") indexPosition(file, part);
    }
  }
  const isTruncated = file.workflow.isEntry && file.settings("max_workflow_steps").length > 0;
  for (const variable of file.symbols.declaredIn(file.path, "variable")) {
    if (isReservedName(variable.name)) variable.pinned = "the runtime uses this name";
    else if (isTruncated) variable.pinned = "`max_workflow_steps` hides steps that may use it";
  }
}

/** A name of `for key, value in`, which reads one position of the item. */
function indexPosition({ symbols, typing, path }: IndexedFile, position: ExpressionOf<"apply">): void {
  const [item] = position.operands;
  const name = textOf(position.span);
  if (item?.kind !== "read" || !item.variable.parts?.includes(name)) return;
  const entity = symbols.entity("local", name, path, String(item.variable.index));
  symbols.add(entity, {
    span: position.span,
    spelling: "name",
    role: "reads",
    type: () => typing.of(position),
  });
}

function indexParameters(file: IndexedFile): void {
  const { symbols, workflow } = file;
  const block = file.top("function");
  const declare = (name: string, mention: Pick<Mention, "span" | "spelling">): void => {
    const type = workflow.parameters.find(({ variable }) => variable.name === name)?.type ?? ANY;
    symbols.add(file.variable(name), { ...mention, role: "declares", type: () => type, workflow });
  };
  for (const { key } of entriesIn(file.top("inputs"))) {
    const name = key.text.replace(/\?$/, "");
    declare(name, mentionOf(name, key.span));
  }
  for (const { key, node } of entriesIn(file.top("parameters"))) {
    declare(key.text, mentionOf(key.text, key.span));
    // In a module, `x: "${X}"` says that `x` is required only while the two names agree.
    const parameter = workflow.parameters.find(({ variable }) => variable.name === key.text);
    const marker = parameter?.default ? null : /(?<=\$\{)\w+(?=\})/.exec(textOf(node.span));
    if (!marker) continue;
    const start = node.span.start + marker.index;
    declare(key.text, { span: workflow.file.span(start, start + marker[0].length), spelling: "capitals" });
  }
  for (const { name, span, schema } of block ? readFunction(block, "", () => {}).parameters : []) {
    declare(name, mentionOf(name, span));
    if (typeof schema["description"] === "string") file.variable(name).description = schema["description"];
  }
}

function indexWrites(file: IndexedFile, step: Step): void {
  const { symbols, workflow, typing } = file;
  const { types } = file.analysis;
  const set = (name: string, written: Span | undefined, type: () => Type): void => {
    const { span, spelling } = written
      ? mentionOf(name, written)
      : { span: step.span, spelling: "none" as const };
    symbols.add(file.variable(name), { span, spelling, role: "sets", type, workflow, step });
  };
  const toolResult = step.kind === "tool" ? step.type?.returns : undefined;
  const target = savedBy(step);
  for (const { name, role } of target?.variables ?? []) {
    // The others hold a result for a moment, and no name reaches them.
    if (role === "named" || lookUp(BUILT_IN_VARIABLES, name))
      set(name, target?.span, () => toolResult ?? savedType(file, step));
  }
  if (step.previous) set("prev_output", undefined, () => toolResult ?? types.output(step, typing));
  if (step.kind === "try") set(step.error.name, undefined, () => STRING);
  if (step.kind === "each")
    for (const { name } of step.failures?.variables ?? [])
      set(name, step.failures?.span, () => types.failures(step, typing));
  const item = step.kind === "each" ? file.keyOf(step, "variable") : undefined;
  if (step.kind === "each" && item)
    set(step.variable.name, item.span, () => itemType(typing.of(step.source)));
}

/** The checker lets a reply with no `output` stand for anything. To a reader it is text. */
function savedType({ analysis, typing }: IndexedFile, step: Step): Type {
  return step.kind === "model" && !step.output ? UNTYPED_TEXT : analysis.types.saved(step, typing);
}

function indexRead(file: IndexedFile, step: Step, read: ExpressionOf<"read">): void {
  const { symbols, workflow, typing } = file;
  const { name, role, index } = read.variable;
  const isUnwritten = read.span === step.span && step.kind !== "contract" && !step.isImplicit;
  if (role === "conversation" || role === "prompt" || step.kind === "yield" || step.kind === "output") return;
  if (isUnwritten && (role !== "named" || step.kind === "assign")) return;

  const isReply = step.kind === "model" && read.variable === step.reply;
  const mention = isUnwritten ? { span: read.span, spelling: "none" as const } : mentionOf(name, read.span);
  // In `ensures`, these two stand for what the step saved.
  const isAlias = mention.spelling === "none" && /^(result|prev_output)$/.test(textOf(read.span));
  if (role !== "named" && mention.spelling === "none" && !isAlias) return;
  const isShared = isReply
    ? step.target?.variables[0]?.name === name
    : role === "named" || (role === "builtin" && lookUp(BUILT_IN_VARIABLES, name) !== undefined);
  symbols.add(isShared ? file.variable(name) : symbols.entity("local", name, file.path, String(index)), {
    span: mention.span,
    spelling: isAlias ? "alias" : mention.spelling,
    role: "reads",
    type: () => (isReply ? savedType(file, step) : typing.of(read)),
    workflow,
    step,
  });
}
