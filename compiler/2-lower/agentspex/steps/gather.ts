import * as z from "zod/mini";
import { readFields, type Fields } from "../../../1-parse/fields.js";
import { refined } from "../../../1-parse/json-schema.js";
import { list, optional, required, text } from "../../../1-parse/schema.js";
import { itemsOf, type YamlNode, type YamlScalar } from "../../../1-parse/yaml.js";
import { apply, literal, read, readsIn, type Expression, type Variable } from "../../../3-ir/expression.js";
import { targetOf, type Step } from "../../../3-ir/step.js";
import { operandsOf } from "../../../3-ir/walk.js";
import { assignName, type Context } from "../context.js";
import { count } from "../schema.js";
import { lowerTarget } from "../target.js";
import { CALL_KEYS, callStep, type CallFields } from "./call.js";
import { BLOCK } from "./keys.js";
import { keyed } from "./keyword.js";
import { lowerCount, type Place } from "./shared.js";

export const RESULTS = {
  save_results_as: optional(text, "The variable that receives a map of all the results."),
  max_workers: optional(count, "How many calls run at a time."),
};

const SCHEMA = z.strictObject({
  calls: required(list("calls", "call"), "The calls to make at the same time."),
  ...RESULTS,
  ...BLOCK,
});

export const GATHER = keyed(
  "Runs several modules at the same time.",
  SCHEMA,
  lowerGather,
  refined(SCHEMA, { calls: z.array(CALL_KEYS) }),
);

function lowerGather(context: Context, fields: Fields<typeof SCHEMA>, place: Place): Step[] {
  const calls = itemsOf(fields.calls).map((node) => ({
    node,
    fields: readFields(node, CALL_KEYS, "a call", context.report),
  }));
  const concurrency = lowerCount(context, fields.max_workers);
  return callTogether(context, calls, "gather_result_", concurrency, fields.save_results_as, place);
}

/** Each call's result is saved under its `save_as`, or else under `prefix` and its position. */
export function callTogether(
  context: Context,
  calls: readonly { node: YamlNode; fields: CallFields }[],
  prefix: string,
  concurrency: Expression | undefined,
  saveResultsAs: YamlScalar | undefined,
  place: Place,
): Step[] {
  const steps = calls.map(({ node: { span }, fields }, index) => ({
    ...callStep(context, { ...fields, save_as: undefined }, { id: `${place.id}.g${index + 1}`, span }),
    previous: undefined,
    target:
      lowerTarget(context, fields.save_as) ?? targetOf(assignName(context, `${prefix}${index + 1}`), span),
  }));
  const passed = new Set(readsIn(steps.flatMap(operandsOf)).map(({ variable }) => variable));
  const saved = steps.flatMap(({ target }) => (target.computedName ? [] : target.variables));
  const isSavedOnce = (variable: Variable): boolean =>
    saved.indexOf(variable) === saved.lastIndexOf(variable);
  const savings: Step[] = [];
  const results = steps.map((step) => {
    const { span, computedName, variables } = step.target;
    const [named = context.names.fresh("result", "builtin")] = variables;
    // Every call sees the variables as they were before the block, so a result that would change them waits for its end.
    const waits = computedName !== undefined || (passed.has(named) && isSavedOnce(named));
    const holder = waits ? context.names.fresh("result", "builtin") : named;
    const value = read(holder, span);
    if (waits) savings.push({ kind: "assign", ...place, target: step.target, value });
    return {
      call: { ...step, target: targetOf(holder, span) },
      key: computedName ?? literal(named.name, span),
      value,
    };
  });
  const entries = results.map(({ key, value }) => ({ key, value }));
  return [
    { kind: "parallel", ...place, branches: results.map(({ call }) => [call]), concurrency },
    ...savings,
    ...publish(context, { kind: "map", entries, span: place.span }, saveResultsAs, place),
  ];
}

/** Saves the map of results, and makes its summary the output. */
export function publish(
  context: Context,
  results: Expression,
  saveAs: YamlScalar | undefined,
  place: Place,
): Step[] {
  const target = lowerTarget(context, saveAs);
  const [variable] = target && !target.computedName ? target.variables : [];
  const summary = apply("summarise", [variable ? read(variable, place.span) : results], place.span);
  const saving: Step[] = target ? [{ kind: "assign", ...place, target, value: results }] : [];
  return [...saving, { kind: "output", ...place, previous: context.previous, value: summary }];
}
