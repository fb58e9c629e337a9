import type { YamlNode } from "../../compiler/1-parse/yaml.js";
import { mapOf, type Value } from "../../runtime/core/index.js";

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;

/** A test's data reads as JSON would, so that a reply of `no` or `10:30` is that text. */
export function valueOf(node: YamlNode): Value {
  if (node.kind === "list") return node.items.map(valueOf);
  if (node.kind === "map") return mapOf(node.entries.map(({ key, node }) => [key.text, valueOf(node)]));
  if (typeof node.value === "boolean") return /^(true|false)$/i.test(node.text) ? node.value : node.text;
  return typeof node.value === "number" && !JSON_NUMBER.test(node.text) ? node.text : node.value;
}

/** Where text is wanted, a scalar is what was written: `4.0` stays `4.0`. */
export function writtenValueOf(node: YamlNode): Value {
  return node.kind === "scalar" ? node.text : valueOf(node);
}
