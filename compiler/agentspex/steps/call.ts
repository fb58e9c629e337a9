import { show } from "../../../runtime/core/index.js";
import { partsOf, read, type Expression } from "../../ir/expression.js";
import type { CallStep, Step } from "../../ir/step.js";
import type { Workflow } from "../../ir/workflow.js";
import type { Context } from "../context.js";
import type { Fields } from "../fields.js";
import type { GATHERED_CALL } from "../schema.js";
import { lowerTarget } from "../target.js";
import { template } from "../text.js";
import { ambientReads, effectFields, lowerArguments, type Place } from "./shared.js";

export type CallFields = Fields<typeof GATHERED_CALL>;

export function lowerCall(context: Context, fields: CallFields, place: Place): Step[] {
  return [callStep(context, fields, place)];
}

export function callStep(context: Context, fields: CallFields, place: Place): CallStep {
  const given = lowerArguments(context, fields.parameters);
  const path = template(context, fields.module);
  return {
    kind: "call",
    ...place,
    ...effectFields(context, fields),
    modules: path
      ? modulesAt(
          context,
          path,
          fields,
          given.map(({ name }) => name),
        )
      : new Map(),
    selector: path?.kind === "literal" ? undefined : path,
    arguments: given,
    previousOutput: read(context.previous, place.span),
    ambient: ambientReads(context, ["recursion_max_depth"], place.span),
    target: lowerTarget(context, fields.save_as),
  };
}

function modulesAt(
  { modules, report }: Context,
  path: Expression,
  fields: CallFields,
  passed: readonly string[],
): Map<string, Workflow> {
  const role = { passed, result: fields.return };
  if (path.kind !== "literal")
    return partsOf([path]).some(({ kind }) => kind === "invalid")
      ? new Map()
      : modules.matching(path, role, report);
  const module = modules.called(show(path.value), path.span, role, report);
  return new Map(module ? [[show(path.value), module]] : []);
}
