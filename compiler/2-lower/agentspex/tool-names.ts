import { realToolName, TOOL_ALIASES } from "../../../runtime/core/index.js";
import type { Named } from "../../1-parse/source.js";
import { scalarsIn, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import { BUILT_IN_TOOLS } from "../../3-ir/tools.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import type { ToolTable } from "../custom-tools/tool-table.js";

/** Tools of the original that cannot be rebuilt, and why. */
const LEFT_OUT: Readonly<Record<string, string>> = {
  ka_gat: "wraps a private model",
  ka_gnn: "wraps a private model",
  review_paper: "uploads the paper to a third party's site",
};

/** An `enabled_tools` list, under the tools' real names. */
export function lowerToolNames(
  node: YamlNode,
  submodules: readonly string[],
  tools: ToolTable,
  report: Report,
): Named[] {
  return scalarsIn(node).flatMap((item) => {
    const { text, span } = item;
    if (submodules.includes(text))
      report(
        "key-ineffective",
        span,
        `\`${text}\` is a submodule, and \`enabled_tools\` does not filter those.`,
        { help: "Use `enabled_submodules`." },
      );
    else if (isLeftOut(text, tools))
      report("tool-left-out", span, `spexc has no \`${text}\`, so steps run without it.`, leftOutHelp(text));
    else return lowerToolName(item, tools, report);
    return [];
  });
}

export function lowerToolName({ text, span }: YamlScalar, tools: ToolTable, report: Report): Named {
  const custom = tools.find(text);
  if (custom) return { name: custom.spec.name, span };
  // A tool that a mistake hides may have the name of an alias.
  const name = tools.isComplete ? realToolName(text) : text;
  const alias = tools.serverAliasOf(text);
  if (alias !== undefined) {
    report("tool-conflict", span, `\`${text}\` could mean a built-in tool or a server's.`, {
      help: `For the server's, write \`${alias}\`. For the built-in one, give the server a \`prefix\`.`,
    });
  }
  if (tools.isComplete && !BUILT_IN_TOOLS.includes(name)) {
    report(
      "tool-unknown",
      span,
      `There is no tool \`${text}\`.`,
      isLeftOut(text, tools)
        ? leftOutHelp(text)
        : suggest(text, [...tools.names, ...BUILT_IN_TOOLS, ...Object.keys(TOOL_ALIASES)]),
    );
  }
  return { name, span };
}

function isLeftOut(name: string, tools: ToolTable): boolean {
  return Object.hasOwn(LEFT_OUT, name) && tools.isComplete && !tools.find(name);
}

function leftOutHelp(name: string): { help: string } {
  return {
    help: `The original's ${LEFT_OUT[name]}. If you have a server for it, add that under \`mcp_servers\`.`,
  };
}
