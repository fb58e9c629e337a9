import { realToolName, TOOL_ALIASES } from "../../../runtime/core/index.js";
import type { Fields } from "../../1-parse/fields.js";
import { BUILT_IN_TOOLS } from "../../3-ir/tools.js";
import { LABEL_KEYS, type LabelDeclaration } from "../../3-ir/trust.js";
import { eventPatternOf } from "../../3-ir/steps/wait.js";
import { stepsIn } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import type { ToolTable } from "../custom-tools/tool-table.js";
import { lowerLabelKeys, type LabelScope } from "../label-keys.js";
import type { FILE } from "./schema.js";
import { lowerToolName } from "./tool-names.js";

/** A name that is both an input's and a tool's labels both. */
export function lowerLabels(
  fields: Fields<typeof FILE>,
  { parameters, isEntry, body, triggers }: Workflow,
  tools: ToolTable,
  report: Report,
): LabelDeclaration[] {
  const inputs = parameters.map(({ variable }) => variable.name);
  const events = stepsIn(body).flatMap((step) =>
    step.kind === "wait" && step.for === "event" ? eventPatternOf(step.value) : [],
  );
  const scope: LabelScope = {
    noun: "input, tool or MCP server",
    candidates: () => [...inputs, ...events, ...tools.names, ...BUILT_IN_TOOLS, ...Object.keys(TOOL_ALIASES)],
    find(item) {
      const { text } = item;
      const isTool = tools.find(text) ?? BUILT_IN_TOOLS.includes(realToolName(text));
      const names = [...(isTool ? [lowerToolName(item, tools, report).name] : []), ...tools.ofServer(text)];
      const found = [
        ...(inputs.includes(text) ? [{ of: "input", name: text } as const] : []),
        ...(events.includes(text) ? [{ of: "event", name: text } as const] : []),
        ...names.map((name) => ({ of: "tool", name }) as const),
      ];
      return found.length > 0 || !tools.isComplete ? found : undefined;
    },
  };
  const labels = lowerLabelKeys(fields, scope, report);
  for (const { of, key, name, span } of isEntry ? [] : labels) {
    if (of === "input" && !LABEL_KEYS[key].holds)
      report("key-ineffective", span, `\`${name}\` keeps the labels of what a caller passes.`, {
        help: "Label the input or the tool that the text comes from.",
      });
  }
  const delivered = triggers.flatMap((trigger): LabelDeclaration[] => {
    const name = trigger.kind === "webhook" ? trigger.webhook.input : undefined;
    if (name === undefined) return [];
    const isTrusted = labels.some(
      (each) => each.of === "input" && each.name === name && each.key === "trusted",
    );
    const key = isTrusted ? "trusted" : "untrusted";
    return [{ of: "input", name, key, span: trigger.span, why: "a webhook gives it" }];
  });
  // The reason that is written comes last, and so is the one that is shown.
  return [...delivered, ...labels];
}
