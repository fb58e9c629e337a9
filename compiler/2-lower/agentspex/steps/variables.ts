import type { Fields } from "../../../1-parse/fields.js";
import type { YamlNode } from "../../../1-parse/yaml.js";
import { apply, read } from "../../../3-ir/expression.js";
import { targetOf, type Step } from "../../../3-ir/step.js";
import { nearest } from "../../../diagnostics/suggest.js";
import { unbracedIn } from "../code-as-text.js";
import { assignName, lookUpName, reportUndefined, visibleNames, type Context } from "../context.js";
import type { STEPS } from "../schema.js";
import { plainTarget } from "../target.js";
import { isPath } from "../text.js";
import { lowerValue } from "../value.js";
import type { Place } from "./shared.js";

export function lowerSetVariable(
  context: Context,
  fields: Fields<typeof STEPS.set_variable>,
  place: Place,
): Step[] {
  const value = fields.value
    ? lowerValue(context, fields.value, fields.name?.text)
    : apply("literalOrText", [read(context.previous, place.span)], place.span);
  const unbraced = unbracedIn(context, fields.value);
  return fields.name
    ? [{ kind: "assign", ...place, value, unbraced, target: plainTarget(context, fields.name) }]
    : [];
}

/** A variable that nothing else sets counts from 0, unless its name looks like a slip for another's. */
export function lowerIncrement(context: Context, node: YamlNode, place: Place): Step[] {
  if (node.kind !== "scalar") return [];
  const { text: name, span } = node;
  const known = lookUpName(context, name, span);
  const isCounter = !known || context.names.counters.has(name);
  const isSlip =
    isCounter && (!isPath(name) || name.includes(".") || nearest(name, visibleNames(context)) !== undefined);
  if (isSlip) return [{ kind: "output", ...place, value: reportUndefined(context, name, span) }];
  const variable = isCounter ? context.names.countFromZero(name) : assignName(context, name);
  return [
    {
      kind: "assign",
      ...place,
      target: targetOf(variable, span),
      value: apply("increment", [read(variable, span)], span),
    },
  ];
}
