import { show } from "../../runtime/core/index.js";
import type { Report } from "../diagnostics/diagnostic.js";
import type { YamlNode, YamlScalar } from "./yaml.js";

/** YAML 1.1 reads `01234` in base 8 and `12:30` in base 60. */
const OTHER_BASE = /^[-+]?0\d+$|:/;
/** The codes of Norway and Ontario, which YAML 1.1 reads as booleans. */
const PLACE_CODE = /^(NO|ON)$/;
const BOOLEAN_WORD = /^(yes|no|on|off)$/i;

/** The scalar as if it had quotes, if its value would not print as it is written. */
export function quoted(node: YamlScalar): YamlScalar {
  const isKept = node.value === null || show(node.value).toLowerCase() === node.text.toLowerCase();
  return isKept || typeof node.value === "string"
    ? node
    : { ...node, value: node.text, style: "QUOTE_DOUBLE" };
}

/** Reports data that is most likely meant as text, but that YAML reads as a number or a boolean. */
export function reportMisread(node: YamlNode, report: Report, key = "", isAmongText = false): void {
  if (node.kind === "list") {
    const hasText = node.items.some(({ value }) => typeof value === "string");
    for (const item of node.items) reportMisread(item, report, key, hasText);
  } else if (node.kind === "map") {
    for (const entry of node.entries) {
      reportMisread(entry.key, report, "", true);
      reportMisread(entry.node, report, entry.key.text);
    }
  } else if (isMisread(node, key, isAmongText)) {
    report("value-misread", node.span, `YAML reads \`${node.text}\` as ${show(node.value)}.`, {
      help: `If it is text, put quotes around it. Otherwise write \`${JSON.stringify(node.value)}\`.`,
      replacement: JSON.stringify(node.text),
    });
  }
}

function isMisread({ value, text }: YamlScalar, key: string, isAmongText: boolean): boolean {
  if (typeof value === "boolean")
    return (
      BOOLEAN_WORD.test(text) && (isAmongText || PLACE_CODE.test(text) || /country|lang|locale/i.test(key))
    );
  // `0.50` is usually an amount. Only the key's name shows that `3.10` is a version.
  const losesZero = /\.\d+0$/.test(text) && /version|release/i.test(key);
  return typeof value === "number" && (OTHER_BASE.test(text) || /^\+\d{7}/.test(text) || losesZero);
}
