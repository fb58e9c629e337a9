import { FAMILIES } from "../../runtime/tools/families.js";
import type { Analysis } from "../check/analysis.js";
import { customNamesIn } from "../ir/custom-tools.js";
import { mayUseAnyTool, toolsNamed } from "./needs.js";

/** The launcher's code for `openToolbox`, with just the families that the program can use. Nothing if it uses no tool. */
export function toolboxCode(analysis: Analysis): string | undefined {
  const custom = customNamesIn(analysis.program);
  const only = mayUseAnyTool(analysis)
    ? undefined
    : toolsNamed(analysis).filter((name) => !custom.includes(name));
  if (only?.length === 0) return undefined;
  const loaders = Object.entries(FAMILIES)
    .filter(([, { tools }]) => tools.some((name) => only?.includes(name) ?? true))
    .map(([family, { isHeavy }]) =>
      isHeavy
        ? `"${family}": installed("${family}")`
        : `"${family}": () => import("spexc/runtime/tools/${family}")`,
    );
  return [
    'import { builtInTools, installed } from "spexc/runtime/tools";',
    `const openToolbox = builtInTools({ ${loaders.join(", ")} }, ${JSON.stringify(only)});`,
  ].join("\n");
}
