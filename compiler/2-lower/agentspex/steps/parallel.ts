import * as z from "zod/mini";
import { DEFAULTS } from "../../../../runtime/core/index.js";
import { reportWrongKind, type Fields } from "../../../1-parse/fields.js";
import { anything, ignored, NESTED_STEP, required } from "../../../1-parse/schema.js";
import type { YamlNode } from "../../../1-parse/yaml.js";
import { apply, field, invalid, literal, read } from "../../../3-ir/expression.js";
import { implicitAssign, implicitYield, targetOf, type Step } from "../../../3-ir/step.js";
import { assignName, type Context } from "../context.js";
import { lowerStep } from "./block.js";
import { CALL_KEYS, callStep } from "./call.js";
import { lowerItems } from "./for-each.js";
import { callTogether, publish, RESULTS } from "./gather.js";
import { BLOCK, RETRIES } from "./keys.js";
import { keyed, type Keyword } from "./keyword.js";
import { branchOff, lowerCount, type Place } from "./shared.js";

const SCHEMA = z.strictObject({
  module: CALL_KEYS.shape.module,
  parameters_list: required(
    z.union([z.string(), z.array(anything)], { error: "a list of maps, or a variable that holds one" }),
    "The arguments of each call.",
  ),
  save_as_list: ignored("The results are a map. `list({{results}}.values())` makes a list of it."),
  return: ignored("End the module with a `return` step."),
  isolated: CALL_KEYS.shape.isolated,
  ...RESULTS,
  ...RETRIES,
  ...BLOCK,
});

const FAN_OUT = keyed(
  "Runs a list of steps, or one module with many arguments, at the same time.",
  SCHEMA,
  lowerFanOut,
  z.union([z.array(NESTED_STEP), SCHEMA]),
);

export const PARALLEL: Keyword = {
  ...FAN_OUT,
  lower: (context, entry, place) =>
    entry.node.kind === "list"
      ? lowerParallel(context, entry.node.items, place)
      : FAN_OUT.lower(context, entry, place),
};

/** `parallel` as a list of steps. */
function lowerParallel(context: Context, nodes: readonly YamlNode[], place: Place): Step[] {
  const branches = nodes.map((node, index) => {
    const branch = branchOff(context, node.span);
    return [...branch.prologue, ...lowerStep(branch.context, node, `${place.id}.p${index + 1}`)];
  });
  return [{ kind: "parallel", ...place, previous: context.previous, branches }];
}

/** `parallel` as one module and a list of arguments. */
function lowerFanOut(context: Context, fields: Fields<typeof SCHEMA>, place: Place): Step[] {
  const { span } = place;
  const { module, name, retry, timeout, isolated, parameters_list: list } = fields;
  const concurrency = lowerCount(context, fields.max_workers) ?? literal(DEFAULTS.maxWorkers, span);
  if (list?.kind === "list") {
    for (const node of list.items)
      if (node.kind !== "map")
        reportWrongKind("Each item of `parameters_list`", "a map", node, context.report);
    const calls = list.items.map((node) => ({
      node,
      fields: { module, name, retry, timeout, isolated, parameters: node },
    }));
    const limit = fields.max_workers || calls.length > DEFAULTS.maxWorkers ? concurrency : undefined;
    return callTogether(context, calls, "result_", limit, fields.save_results_as, place);
  }

  const source = apply("asList", [list ? lowerItems(context, list) : invalid(span)], list?.span ?? span);
  const variable = context.names.fresh("parameters", "builtin");
  const result = context.names.fresh("result", "builtin");
  const results = context.names.fresh("results", "builtin");
  const call = callStep(context, { module, name, retry, timeout, isolated }, { id: "", span });
  const body: Step[] = [
    { ...call, previous: undefined, spread: read(variable, span), target: targetOf(result, span) },
    implicitYield(read(result, span)),
  ];
  const byName = apply("byPosition", [read(results, span)], span);
  // Each result is also a variable of its own. How many there are is not known, so those that the file mentions are set.
  const mentioned = new Set(span.file.text.match(/(?<![\w.])result_[1-9]\d*\b/g));
  const singles = [...mentioned].map((each) =>
    implicitAssign(assignName(context, each), field(byName, each, span)),
  );
  return [
    { kind: "each", ...place, variable, source, concurrency, body, target: targetOf(results, span) },
    ...singles,
    ...publish(context, byName, fields.save_results_as, place),
  ];
}
