import * as z from "zod/mini";
import type { Fields } from "../../../1-parse/fields.js";
import { anything, optional, required, steps, text } from "../../../1-parse/schema.js";
import type { YamlScalar } from "../../../1-parse/yaml.js";
import { invalid, literal, type Expression } from "../../../3-ir/expression.js";
import type { MessageStep, Step } from "../../../3-ir/step.js";
import type { Context } from "../context.js";
import { lowerType } from "../declared-type.js";
import { plainTarget } from "../target.js";
import { lonePlaceholder, template } from "../text.js";
import { BLOCK, SAVE } from "./keys.js";
import { keyed, short, type Keyword } from "./keyword.js";
import type { Place } from "./shared.js";

const SUMMARY = "Waits for a length of time such as `3d`, until a moment, or for an event.";
const DURATION = z.union([z.string(), z.number()], {
  error: "a length of time such as 3d, or a map with `until` or `event`",
});

/** The keys of a step that waits for an event or an answer. */
export const MESSAGE = {
  output: optional(anything, "The type of what comes. Anything else is refused."),
  timeout: optional(text, "How long to wait: seconds, or such as 5m, 72h or 3d."),
  on_timeout: optional(steps, "Steps to run if nothing comes in time. Without them the step fails."),
};

const SCHEMA = z.strictObject({
  until: optional(text, "The date, or the date and time, to wait for."),
  event: optional(text, "The name of the event to wait for."),
  ...MESSAGE,
  ...SAVE,
  ...BLOCK,
});

const SHORT = short(required(DURATION, SUMMARY), (context, node, place) =>
  node.kind === "scalar"
    ? [{ kind: "wait", ...place, for: "duration", value: lowerTime(context, node) }]
    : [],
);

const KEYED = keyed(SUMMARY, SCHEMA, lowerKeyed, z.union([DURATION, SCHEMA]));

export const WAIT: Keyword = {
  ...KEYED,
  lower: (context, entry, place) => (entry.node.kind === "map" ? KEYED : SHORT).lower(context, entry, place),
};

export function messageFields(
  context: Context,
  { output, timeout, on_timeout }: Fields<z.ZodMiniObject<typeof MESSAGE>>,
  { span }: Place,
): Pick<MessageStep, "output" | "limit"> {
  if (on_timeout && !timeout)
    context.report("key-missing", span, "A step with `on_timeout` needs a `timeout`.");
  return {
    output: output && lowerType(output, context.types, context.report),
    limit: timeout && lowerTime(context, timeout),
  };
}

function lowerKeyed(context: Context, fields: Fields<typeof SCHEMA>, place: Place): Step[] {
  const { until, event, save_as } = fields;
  const common = { kind: "wait", ...place, name: template(context, fields.name) } as const;
  if (until && !event) {
    for (const key of ["output", "timeout", "on_timeout", "save_as"] as const)
      if (fields[key])
        context.report("value-invalid", fields[key].span, `Only a wait for an \`event\` takes \`${key}\`.`);
    return [{ ...common, for: "moment", value: lowerTime(context, until) }];
  }
  if (until)
    context.report("value-invalid", until.span, "A wait for an `event` takes no `until`.", {
      help: "Limit it with `timeout`.",
    });
  if (!event)
    context.report("key-missing", place.span, "`wait` needs `until` or `event`.", {
      help: "For a length of time, write such as `wait: 3d`.",
    });
  return [
    {
      ...common,
      ...messageFields(context, fields, place),
      for: "event",
      value: template(context, event) ?? invalid(place.span),
      previous: context.previous,
      target: save_as && plainTarget(context, save_as),
    },
  ];
}

/** YAML 1.1 reads `1:30` as the number 90, which its author hardly meant. */
function lowerTime(context: Context, node: YamlScalar): Expression {
  if (typeof node.value === "number" && !node.text.includes(":")) return literal(node.value, node.span);
  const written = template(context, node);
  return lonePlaceholder(written) ?? written;
}
