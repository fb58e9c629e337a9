import * as z from "zod/mini";
import { isValid, readFields, type Fields } from "../../../1-parse/fields.js";
import { required } from "../../../1-parse/schema.js";
import type { YamlEntry, YamlNode } from "../../../1-parse/yaml.js";
import { literal } from "../../../3-ir/expression.js";
import type { Block, Step, TryStep } from "../../../3-ir/step.js";
import { canSuspend, isWritten, savedBy } from "../../../3-ir/walk.js";
import { assignName, bindVariable, type Context } from "../context.js";
import { lowerBlock } from "./block.js";
import { contractSteps, type Place } from "./shared.js";

/** One way to write a step, such as `task:` or `for_each:`. */
export interface Keyword {
  /** Whether its value is a map of keys. */
  readonly hasKeys: boolean;
  /** The whole value, with a description, for editors. */
  readonly schema: z.ZodMiniType;
  readonly lower: (context: Context, entry: YamlEntry, place: Place) => Step[];
}

/** A step whose value is not a map of keys. */
export function short(
  schema: z.ZodMiniType,
  lower: (context: Context, node: YamlNode, place: Place) => Step[],
): Keyword {
  return {
    hasKeys: false,
    schema,
    lower: (context, entry, place) =>
      isValid(entry, schema, context.report) ? lower(context, entry.node, place) : [],
  };
}

/**
 * A step whose value is a map of keys. `schema` checks one level, and `lower` checks what is nested in it. Editors are
 * given `whole`, which may describe that too.
 */
export function keyed<Schema extends z.ZodMiniObject<Record<string, z.ZodMiniType>>>(
  summary: string,
  schema: Schema,
  lower: (context: Context, fields: Fields<Schema>, place: Place) => Step[],
  whole: z.ZodMiniType = schema,
): Keyword {
  return {
    hasKeys: true,
    schema: required(whole, summary),
    lower(context, { key, node }, place) {
      const fields = readFields(node, schema, { name: `\`${key.text}\``, span: key.span }, context.report);
      const { requires, ensures, on_error: handler, on_timeout }: Partial<Record<string, YamlNode>> = fields;
      const before = contractSteps(context, "requires", requires, place.id);
      const own = lower(context, fields, place);
      const steps = [...own, ...context.file.afterSaving(own)];
      const checked = [...steps, ...postconditions(context, steps, ensures, place)];
      if (on_timeout)
        return [...before, { ...guarded(context, checked, on_timeout, place), isForTimeout: true }];
      return [...before, ...(handler ? [guarded(context, checked, handler, place)] : checked)];
    },
  };
}

function postconditions(context: Context, steps: Block, node: YamlNode | undefined, { id }: Place): Step[] {
  // A model step checks its own, so that it can ask again.
  if (steps[0]?.kind === "model") return [];
  const isAboutEffect = steps.some((step) => step.id === id && canSuspend(step) && step.kind !== "call");
  const inner = context.names.findRare("result")
    ? context
    : bindVariable(context, "result", resultVariable(context, steps));
  return contractSteps(inner, "ensures", node, id).map((step) => ({ ...step, isAboutEffect }));
}

/** What a block's last step saved, or failing that its output. */
export function resultVariable(context: Context, block: Block): Context["previous"] {
  const last = block.findLast(isWritten);
  if (last?.kind === "try") return resultVariable(context, last.body);
  const target = last && savedBy(last);
  return (!target?.computedName && target?.variables[0]) || context.previous;
}

function guarded(context: Context, body: Block, node: YamlNode, place: Place): TryStep {
  const error = assignName(context, "error");
  const handler: Block =
    node.kind === "list" && node.items.length > 0
      ? lowerBlock(context, node.items, `${place.id}.catch.`)
      : [{ kind: "output", ...place, previous: context.previous, value: literal("", node.span) }];
  return { kind: "try", ...place, body, error, handler };
}
