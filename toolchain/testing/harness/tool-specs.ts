import { declaredTools } from "../../../compiler/3-ir/custom-tools.js";
import { BUILT_IN_TOOLS } from "../../../compiler/3-ir/tools.js";
import type { Analysis } from "../../../compiler/4-analyze/index.js";
import { mayUseAnyTool, toolsNamed, usableTools } from "../../../compiler/4-analyze/analyses/needs.js";
import type { ToolSpec } from "../../../runtime/core/index.js";
import type { Tool } from "../../../runtime/tools/define.js";
import { FAMILIES } from "../../../runtime/tools/families.js";
import { installed } from "../../../runtime/tools/installed.js";
import { specOf } from "../../../runtime/tools/parameters.js";

/** Every tool that the workflow can use, whatever keys and programs this machine has. Nothing is probed or started. */
export async function toolSpecsOf(analysis: Analysis): Promise<ToolSpec[]> {
  const own = declaredTools(usableTools(analysis));
  return [...(await builtInSpecs(toolsOffered(analysis))), ...own.map(({ spec }) => spec)];
}

export function toolsOffered(analysis: Analysis): readonly string[] {
  return mayUseAnyTool(analysis) ? BUILT_IN_TOOLS : toolsNamed(analysis);
}

export async function builtInSpecs(names: readonly string[]): Promise<ToolSpec[]> {
  const specs = Object.entries(FAMILIES).flatMap(([family, { tools }]) =>
    tools
      .filter((name) => names.includes(name))
      .map(async (name) => {
        const tool = (await installed<{ tools: Record<string, Tool> }>(family)()).tools[name];
        return tool ? [specOf(name, tool)] : [];
      }),
  );
  return (await Promise.all(specs)).flat();
}
