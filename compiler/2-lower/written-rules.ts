import { readFields, reportWrongKind } from "../1-parse/fields.js";
import { entriesIn, itemsOf, type YamlEntry, type YamlNode, type YamlScalar } from "../1-parse/yaml.js";
import type { Report } from "../diagnostics/diagnostic.js";
import { ALLOWANCE, APPROVAL, type RULES } from "./rule-schema.js";

/** An entry of `approve`, `allow` or `bind`, before any name in it is resolved. */
export type WrittenRule = { readonly tool: YamlScalar } & (
  | { readonly kind: "approve" | "allow"; readonly when?: YamlScalar }
  | { readonly kind: "bind"; readonly argument: YamlEntry }
);

export function readRules(
  { approve, allow, bind }: { readonly [Key in keyof typeof RULES]?: YamlNode },
  report: Report,
): WrittenRule[] {
  const approvals = itemsOf(approve).flatMap((item): WrittenRule[] => {
    if (typeof item.value === "string" && item.kind === "scalar") return [{ kind: "approve", tool: item }];
    const { tool, when } = readFields(item, APPROVAL, "an entry of `approve`", report);
    return tool ? [{ kind: "approve", tool, when }] : [];
  });
  const allowances = itemsOf(allow).flatMap((item): WrittenRule[] => {
    const { tool, when } = readFields(item, ALLOWANCE, "an entry of `allow`", report);
    return tool && when ? [{ kind: "allow", tool, when }] : [];
  });
  const bindings = entriesIn(bind).flatMap(({ key: tool, node }) => {
    if (node.kind !== "map") reportWrongKind(`\`${tool.text}\``, "a map of arguments", node, report);
    return entriesIn(node).map((argument): WrittenRule => ({ kind: "bind", tool, argument }));
  });
  return [...approvals, ...allowances, ...bindings];
}
