import { describe, lookUp } from "../../../../runtime/core/index.js";
import { isValid, readFields, type Fields } from "../../../1-parse/fields.js";
import { entriesIn, type YamlEntry, type YamlNode, type YamlScalar } from "../../../1-parse/yaml.js";
import { invalid, literal, read } from "../../../3-ir/expression.js";
import { implicitAssign, type Block, type Step } from "../../../3-ir/step.js";
import { savedBy } from "../../../3-ir/walk.js";
import { nearest, suggest } from "../../../diagnostics/suggest.js";
import { assignName, bind, type Context } from "../context.js";
import { SHORT_STEPS, STEPS } from "../schema.js";
import { lowerIf, lowerSwitch } from "./branches.js";
import { lowerCall } from "./call.js";
import { lowerFail, lowerJump, lowerReturn } from "./jumps.js";
import { lowerForEach, lowerWhile } from "./loops.js";
import { lowerModelStep } from "./model.js";
import { lowerFanOut, lowerGather, lowerParallel } from "./parallel.js";
import { contractSteps, type Place } from "./shared.js";
import { lowerInput, lowerTool } from "./tool-and-input.js";
import { lowerIncrement, lowerSetVariable } from "./variables.js";

type Lowering = (context: Context, entry: YamlEntry, place: Place) => Step[];
type KeyedSchema = (typeof STEPS)[keyof typeof STEPS];

const LOWERINGS: Readonly<Record<keyof typeof STEPS | keyof typeof SHORT_STEPS, Lowering>> = {
  task: keyed(STEPS.task, (context, fields, place) => lowerModelStep(context, fields, place, "task")),
  step: keyed(STEPS.step, (context, fields, place) =>
    lowerModelStep(context, { ...fields, system_prompt: undefined }, place, "step"),
  ),
  tool: keyed(STEPS.tool, lowerTool),
  call: keyed(STEPS.call, lowerCall),
  input: keyed(STEPS.input, lowerInput),
  set_variable: keyed(STEPS.set_variable, lowerSetVariable),
  if: keyed(STEPS.if, lowerIf),
  switch: keyed(STEPS.switch, lowerSwitch),
  while: keyed(STEPS.while, lowerWhile),
  for_each: keyed(STEPS.for_each, lowerForEach),
  gather: keyed(STEPS.gather, lowerGather),
  parallel: (context, entry, place) =>
    entry.node.kind === "list"
      ? lowerParallel(context, entry.node.items, place)
      : keyed(STEPS.parallel, lowerFanOut)(context, entry, place),
  increment: short(SHORT_STEPS.increment, lowerIncrement),
  return: short(SHORT_STEPS.return, lowerReturn),
  fail: short(SHORT_STEPS.fail, lowerFail),
  break: short(SHORT_STEPS.break, (context, _, place) => lowerJump(context, "break", place)),
  continue: short(SHORT_STEPS.continue, (context, _, place) => lowerJump(context, "continue", place)),
};

const KEYWORDS = Object.keys(LOWERINGS);

/** `prefix` leads the ids of the steps, as `3.then.` does. */
export function lowerBlock(context: Context, nodes: readonly YamlNode[], prefix: string): Block {
  return nodes.flatMap((node, index) => lowerStep(context, node, `${prefix}${index + 1}`));
}

/** One written step, which may become several. */
export function lowerStep(context: Context, node: YamlNode, id: string): Step[] {
  const entries: readonly YamlEntry[] =
    node.kind === "scalar" && typeof node.value === "string" ? [bareKeyword(node)] : entriesIn(node);
  const main = entries.find(({ key }) => KEYWORDS.includes(key.text)) ?? entries[0];
  if (!main) {
    context.report(
      "step-unknown",
      node.span,
      `A step is a map such as \`task:\`, but this is ${node.value === null ? "empty" : describe(node.value)}.`,
    );
    return [];
  }
  const { text, span } = main.key;
  const keyword = KEYWORDS.includes(text) ? text : nearest(text, KEYWORDS);
  if (keyword !== text)
    context.report("step-unknown", span, `There is no step type \`${text}\`.`, suggest(text, KEYWORDS));
  const lowering = keyword === undefined ? undefined : lookUp<Lowering>(LOWERINGS, keyword);
  if (!lowering) return standIns(context, node);

  const strays = entries.filter((entry) => entry !== main);
  for (const { key } of strays) {
    const help = KEYWORDS.includes(key.text)
      ? "Start a new step with `- `."
      : `Indent it further, so that it is inside \`${keyword}\`.`;
    context.report(
      "key-unknown",
      key.span,
      `\`${key.text}\` stands beside \`${keyword}\`, where it would be ignored.`,
      { help },
    );
  }
  // Reading a stray key as if it were indented keeps one slip from looking like many.
  const inside = [...entriesIn(main.node), ...strays.filter(({ key }) => !KEYWORDS.includes(key.text))];
  const takesKeys =
    Object.hasOwn(STEPS, keyword ?? "") &&
    strays.length > 0 &&
    (main.node.kind === "map" || main.node.value === null);
  const body: YamlNode = takesKeys
    ? { kind: "map", span: main.node.span, value: {}, entries: inside }
    : main.node;
  return [
    ...lowering(context, { key: { ...main.key, text: keyword ?? text }, node: body }, { id, span }),
    ...strays.flatMap((stray) => standIns(context, stray.node)),
  ];
}

/** `- break` means `- break:`. */
function bareKeyword(key: YamlScalar): YamlEntry {
  return { key, node: { ...key, value: null } };
}

/** Sets what a step that cannot be read was probably meant to set, so that later reads raise no second error. */
function standIns(context: Context, node: YamlNode): Step[] {
  if (node.kind === "list") return node.items.flatMap((item) => standIns(context, item));
  return entriesIn(node).flatMap(({ key, node: inner }) => {
    const setsVariable =
      inner.kind === "scalar" && ["save_as", "save_results_as", "collect", "name"].includes(key.text);
    return setsVariable
      ? [implicitAssign(assignName(context, inner.text), invalid(inner.span))]
      : standIns(context, inner);
  });
}

function short(
  schema: Parameters<typeof isValid>[1],
  lower: (context: Context, node: YamlNode, place: Place) => Step[],
): Lowering {
  return (context, entry, place) =>
    isValid(entry, schema, context.report) ? lower(context, entry.node, place) : [];
}

/** Lowers a step with keys, inside its contracts and its `on_error`. */
function keyed<Schema extends KeyedSchema>(
  schema: Schema,
  lower: (context: Context, fields: Fields<Schema>, place: Place) => Step[],
): Lowering {
  return (context, { key, node }, place) => {
    const fields = readFields(node, schema, { name: `\`${key.text}\``, span: key.span }, context.report);
    const { requires, ensures, on_error: handler }: Partial<Record<string, YamlNode>> = fields;
    const before = contractSteps(context, "requires", requires, place.id);
    const own = lower(context, fields, place);
    const steps = [...own, ...context.file.afterSaving(own)];
    // A model step checks its own, so that it can ask again.
    const isAboutEffect = steps.some(
      ({ kind, id }) => id === place.id && (kind === "tool" || kind === "input"),
    );
    const after =
      steps[0]?.kind === "model"
        ? []
        : contractSteps(bindResult(context, steps), "ensures", ensures, place.id).map((step) => ({
            ...step,
            isAboutEffect,
          }));
    return [
      ...before,
      ...(handler ? [guarded(context, [...steps, ...after], handler, place)] : [...steps, ...after]),
    ];
  };
}

function bindResult(context: Context, steps: Block): Context {
  return context.names.findRare("result")
    ? context
    : bind(context, "result", (span) => read(resultVariable(context, steps), span));
}

/** What a block's last step saved, or failing that its output. */
export function resultVariable(context: Context, block: Block): Context["previous"] {
  const last = block.findLast(
    (step) => step.kind !== "contract" && step.kind !== "output" && !step.isImplicit,
  );
  if (last?.kind === "try") return resultVariable(context, last.body);
  const target = last && savedBy(last);
  return (!target?.computedName && target?.variables[0]) || context.previous;
}

function guarded(context: Context, body: Block, node: YamlNode, place: Place): Step {
  const error = assignName(context, "error");
  const goOn: Step = { kind: "output", ...place, previous: context.previous, value: literal("", node.span) };
  return {
    kind: "try",
    ...place,
    body,
    error,
    handler:
      node.kind === "list" && node.items.length > 0
        ? lowerBlock(context, node.items, `${place.id}.catch.`)
        : [goOn],
  };
}
