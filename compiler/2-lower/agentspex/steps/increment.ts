import { required, text } from "../../../1-parse/schema.js";
import { apply, read } from "../../../3-ir/expression.js";
import { targetOf } from "../../../3-ir/step.js";
import { nearest } from "../../../diagnostics/suggest.js";
import { assignName, lookUpName, reportUndefined, visibleNames } from "../context.js";
import { isPath } from "../text.js";
import { short } from "./keyword.js";

const SCHEMA = required(text, "Adds 1 to a variable.");

/** A variable that nothing else sets counts from 0, unless its name looks like a misspelling of another. */
export const INCREMENT = short(SCHEMA, (context, node, place) => {
  if (node.kind !== "scalar") return [];
  const { text: name, span } = node;
  const known = lookUpName(context, name, span);
  const isCounter = !known || context.names.counters.has(name);
  const isMisspelt =
    isCounter && (!isPath(name) || name.includes(".") || nearest(name, visibleNames(context)) !== undefined);
  if (isMisspelt) return [{ kind: "output", ...place, value: reportUndefined(context, name, span) }];
  const variable = isCounter ? context.names.countFromZero(name) : assignName(context, name);
  const value = apply("increment", [read(variable, span)], span);
  return [{ kind: "assign", ...place, target: targetOf(variable, span), value }];
});
