import { optional, text } from "../../../1-parse/schema.js";
import type { YamlNode } from "../../../1-parse/yaml.js";
import { literal } from "../../../3-ir/expression.js";
import type { Step } from "../../../3-ir/step.js";
import type { Context } from "../context.js";
import { template } from "../text.js";
import { short } from "./keyword.js";
import type { Place } from "./shared.js";

export const FAIL = short(optional(text, "Fails the run with a message."), lowerFail);

function lowerFail(context: Context, node: YamlNode, place: Place): Step[] {
  const message =
    node.kind === "scalar" && node.value !== null
      ? template(context, node)
      : literal("the workflow reached a `fail` step", place.span);
  return [{ kind: "fail", ...place, message }];
}
