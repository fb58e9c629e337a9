import { readFields } from "../../1-parse/fields.js";
import { entriesIn, itemsOf, namesIn, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import type { Modules } from "./modules.js";
import { SUBMODULE } from "./schema.js";

/** By tool name. One that cannot be loaded keeps its name, so that the filters which mention it raise no second error. */
export function lowerSubmodules(
  node: YamlNode | undefined,
  modules: Modules,
  report: Report,
): Map<string, Workflow | undefined> {
  const submodules = new Map<string, Workflow | undefined>();
  for (const { name, path } of declarationsIn(node, report)) {
    const module = modules.asTool(path, name?.text, report);
    const own = module?.tool?.spec.name;
    const toolName = name?.text ?? own;
    if (module && own === undefined) {
      report("submodule-invalid", path.span, `\`${path.text}\` has no \`function\` block.`, {
        help: "A module needs one to tell the model its name and parameters.",
      });
    } else if (name && module?.tool && own !== name.text) {
      const related = [{ span: module.tool.span, message: `the function is called \`${own}\`` }];
      report(
        "submodule-invalid",
        name.span,
        `The submodule \`${name.text}\` is not named as its function is.`,
        { related, replacement: own },
      );
    } else if (toolName !== undefined && submodules.has(toolName)) {
      report("submodule-invalid", (name ?? path).span, `There are two submodules called \`${toolName}\`.`);
    }
    for (const each of [own, toolName]) if (each !== undefined) submodules.set(each, module?.tool && module);
  }
  return submodules;
}

export function checkSubmoduleNames(
  node: YamlNode | undefined,
  submodules: ReadonlyMap<string, unknown>,
  report: Report,
): void {
  for (const { name, span } of namesIn(node)) {
    if (!submodules.has(name))
      report("tool-unknown", span, `There is no submodule \`${name}\`.`, {
        help: "Declare it under `submodules`.",
        ...suggest(name, submodules.keys()),
      });
  }
}

export function declarationsIn(
  node: YamlNode | undefined,
  report: Report,
): { name?: YamlScalar; path: YamlScalar }[] {
  const written =
    node?.kind === "map" ? entriesIn(node) : itemsOf(node).map((item) => ({ key: undefined, node: item }));
  return written.flatMap(({ key, node: item }) => {
    if (item.kind === "scalar") return [{ name: key, path: item }];
    const fields = readFields(item, SUBMODULE, "a submodule", report);
    const path = fields.path ?? fields.file ?? fields.filepath;
    if (!path) report("key-missing", item.span, "A submodule needs the key `path`.");
    return path ? [{ name: fields.name ?? key, path }] : [];
  });
}
