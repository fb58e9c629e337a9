import { DEFAULTS, describe } from "../../../../runtime/core/index.js";
import { readFields, type Fields } from "../../../1-parse/fields.js";
import { itemsOf, type YamlNode, type YamlScalar } from "../../../1-parse/yaml.js";
import {
  apply,
  invalid,
  literal,
  read,
  readsIn,
  type Expression,
  type Variable,
} from "../../../3-ir/expression.js";
import { implicitAssign, implicitYield, targetOf, type Step } from "../../../3-ir/step.js";
import { operandsOf } from "../../../3-ir/walk.js";
import { assignName, type Context } from "../context.js";
import { GATHERED_CALL, type STEPS } from "../schema.js";
import { lowerTarget } from "../target.js";
import { lowerStep } from "./block.js";
import { callStep, type CallFields } from "./call.js";
import { lowerItems } from "./loops.js";
import { branchOff, lowerCount, type Place } from "./shared.js";

/** `parallel` as a list of steps. */
export function lowerParallel(context: Context, nodes: readonly YamlNode[], place: Place): Step[] {
  const branches = nodes.map((node, index) => {
    const branch = branchOff(context, node.span);
    return [...branch.prologue, ...lowerStep(branch.context, node, `${place.id}.p${index + 1}`)];
  });
  return [{ kind: "parallel", ...place, previous: context.previous, branches }];
}

export function lowerGather(context: Context, fields: Fields<typeof STEPS.gather>, place: Place): Step[] {
  const calls = itemsOf(fields.calls).map((node) => ({
    node,
    fields: readFields(node, GATHERED_CALL, { name: "a call", span: node.span }, context.report),
  }));
  return callTogether(
    context,
    calls,
    "gather_result_",
    lowerCount(context, fields.max_workers),
    fields.save_results_as,
    place,
  );
}

/** `parallel` as one module and a list of arguments. */
export function lowerFanOut(context: Context, fields: Fields<typeof STEPS.parallel>, place: Place): Step[] {
  const { span } = place;
  const { module, name, retry, timeout, parameters_list: list } = fields;
  const concurrency = lowerCount(context, fields.max_workers) ?? literal(DEFAULTS.maxWorkers, span);
  if (list?.kind === "list") {
    for (const node of list.items) {
      if (node.kind !== "map")
        context.report(
          "value-invalid",
          node.span,
          `Each item of \`parameters_list\` must be a map, but this is ${describe(node.value)}.`,
        );
    }
    const calls = list.items.map((node) => ({
      node,
      fields: { module, name, retry, timeout, parameters: node },
    }));
    const limit = fields.max_workers || calls.length > DEFAULTS.maxWorkers ? concurrency : undefined;
    return callTogether(context, calls, "result_", limit, fields.save_results_as, place);
  }

  const source = apply("asList", [list ? lowerItems(context, list) : invalid(span)], list?.span ?? span);
  const [variable, result, results] = [
    context.names.fresh("parameters", "builtin"),
    context.names.fresh("result", "builtin"),
    context.names.fresh("results", "builtin"),
  ];
  const call = callStep(context, { module, name, retry, timeout }, { id: "", span });
  const body: Step[] = [
    { ...call, previous: undefined, spread: read(variable, span), target: targetOf(result, span) },
    implicitYield(read(result, span)),
  ];
  const byName = apply("byPosition", [read(results, span)], span);
  // Each result is also a variable of its own. How many there are is not known, so those that the file mentions are set.
  const mentioned = new Set(
    Array.from(span.file.text.matchAll(/(?<![\w.])result_[1-9]\d*\b/g), ([each]) => each),
  );
  const singles = [...mentioned].map((each) =>
    implicitAssign(assignName(context, each), {
      kind: "field",
      of: byName,
      name: each,
      isLenient: false,
      span,
    }),
  );
  return [
    { kind: "each", ...place, variable, source, concurrency, body, target: targetOf(results, span) },
    ...singles,
    ...publish(context, byName, fields.save_results_as, place),
  ];
}

/** Each call's result is saved under its `save_as`, or else under `prefix` and its position. */
function callTogether(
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

/** Saves the map of results, and gives its summary as the output. */
function publish(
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
