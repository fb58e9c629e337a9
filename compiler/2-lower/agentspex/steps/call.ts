import * as z from "zod/mini";
import { lookUp, show } from "../../../../runtime/core/index.js";
import type { Fields } from "../../../1-parse/fields.js";
import { flag, map, optional, required, text } from "../../../1-parse/schema.js";
import { literal, partsOf, read, type Expression } from "../../../3-ir/expression.js";
import type { CallStep } from "../../../3-ir/step.js";
import type { Workflow } from "../../../3-ir/workflow.js";
import { reportCodeInData } from "../code-as-text.js";
import type { Context } from "../context.js";
import { lowerRules } from "../rules.js";
import { CONTRACTS } from "../schema.js";
import { lowerTarget } from "../target.js";
import { template } from "../text.js";
import type { Role } from "../workflow.js";
import { LABEL, RECOVERY, RETRIES, SAVE } from "./keys.js";
import { keyed } from "./keyword.js";
import { ambientReads, effectFields, lowerArguments, type Place } from "./shared.js";

/** The keys of a call, alone or in a `gather`. */
export const CALL_KEYS = z.strictObject({
  module: required(text, "The module's file."),
  parameters: optional(map, "The arguments."),
  return: optional(text, "The module's variable to take as the result."),
  isolated: optional(
    flag,
    "Run the module as a child run, with a journal and a copy of the workspace of its own.",
  ),
  ...LABEL,
  ...SAVE,
  ...RETRIES,
});

export type CallFields = Fields<typeof CALL_KEYS>;

const SCHEMA = z.strictObject({ ...CALL_KEYS.shape, ...RECOVERY, ...CONTRACTS });

export const CALL = keyed("Runs a module.", SCHEMA, (context, fields, place) => [
  callStep(context, fields, place),
]);

export function callStep(context: Context, fields: CallFields, place: Place): CallStep {
  reportCodeInData(context, fields.parameters);
  const given = lowerArguments(context, fields.parameters);
  const passed = given.map(({ name }) => name);
  const path = fields.module && withKnownFolder(context, template(context, fields.module));
  return {
    kind: "call",
    ...place,
    ...effectFields(context, fields),
    modules: path ? modulesAt(context, path, { isEntry: false, passed, result: fields.return }) : new Map(),
    selector: path?.kind === "literal" ? undefined : path,
    arguments: given,
    previousOutput: read(context.previous, place.span),
    ambient: ambientReads(context, ["recursion_max_depth"], place.span),
    ...(fields.isolated?.value === true && { isolatedAt: fields.isolated.span }),
    rules: lowerRules(context),
    target: lowerTarget(context, fields.save_as),
  };
}

/** A path that starts with one of the built-in folders is known before the run. */
function withKnownFolder({ names, modules }: Context, path: Expression): Expression {
  const [head, next, ...rest] = path.kind === "text" ? path.parts : [];
  if (typeof head !== "object" || head.kind !== "read" || typeof next !== "string") return path;
  const { name, role } = head.variable;
  const folder = lookUp(
    { workflow_dir: ".", workflow_root: modules.rootSeenFrom(path.span.file.path) },
    name,
  );
  if (folder === undefined || role !== "builtin" || names.isAssigned(name)) return path;
  return rest.length === 0
    ? literal(folder + next, path.span)
    : { kind: "text", parts: [folder + next, ...rest], span: path.span };
}

function modulesAt({ modules, report }: Context, path: Expression, role: Role): Map<string, Workflow> {
  if (path.kind !== "literal")
    return partsOf([path]).some(({ kind }) => kind === "invalid")
      ? new Map()
      : modules.matching(path, role, report);
  const module = modules.called(show(path.value), path.span, role, report);
  return new Map(module ? [[show(path.value), module]] : []);
}
