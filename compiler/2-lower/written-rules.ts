import { fieldOrNull } from "../../runtime/core/index.js";
import { readFields, reportWrongKind } from "../1-parse/fields.js";
import type { Named } from "../1-parse/source.js";
import { entriesIn, itemsOf, type YamlEntry, type YamlNode, type YamlScalar } from "../1-parse/yaml.js";
import type { ToolType } from "../3-ir/tools.js";
import { unionOf } from "../3-ir/type-kinds/unions.js";
import { ANY, holdsFiles, NULL, type Type } from "../3-ir/types.js";
import type { Report } from "../diagnostics/diagnostic.js";
import { suggest } from "../diagnostics/suggest.js";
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

/** The type of the parameter that `key` binds, if the tool has it. */
export function boundType(
  tool: Named,
  { parameters, takesOthers }: ToolType,
  key: YamlScalar,
  report: Report,
): Type | undefined {
  const type = parameters.get(key.text)?.type ?? (takesOthers ? ANY : undefined);
  if (!type)
    report(
      "argument-unknown",
      key.span,
      `\`${tool.name}\` has no parameter \`${key.text}\`.`,
      suggest(key.text, parameters.keys()),
    );
  return type;
}

/** The arguments as a condition sees them. A file is a path, and one that is left out is its default, or else `None`. */
export function judgedTypes({ parameters, schema = {} }: ToolType): Map<string, Type> {
  return new Map(
    [...parameters].map(([name, { type, isOptional }]) => {
      const mayBeNone = isOptional && fieldOrNull(schema, "properties", name, "default") === null;
      return [name, holdsFiles(type) ? ANY : mayBeNone && type.kind !== "any" ? unionOf([type, NULL]) : type];
    }),
  );
}
