import { USER_INPUT } from "../../../runtime/core/index.js";
import type { Fields } from "../../1-parse/fields.js";
import type { Agent } from "../../3-ir/chatbot/index.js";
import { hasArg } from "../../3-ir/chatbot/references.js";
import { LABEL_KEYS, type LabelDeclaration } from "../../3-ir/trust.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { lowerLabelKeys, type LabelScope } from "../label-keys.js";
import type { Library } from "./library.js";
import type { PROGRAM } from "./schema.js";

/** A chatbot's inputs are `_user_input`, each `agent.arg`, and the passages of each KB agent, under its name. */
export function lowerLabels(
  fields: Fields<typeof PROGRAM>,
  agents: readonly Agent[],
  library: Library,
  report: Report,
): LabelDeclaration[] {
  const inputs = [
    USER_INPUT,
    ...agents.flatMap(({ kind, name, args }) =>
      kind === "kb" ? name : args.map((arg) => `${name}.${arg.name}`),
    ),
  ];
  const isInput = (text: string): boolean =>
    inputs.includes(text) ||
    agents.some(
      (agent) => text.startsWith(`${agent.name}.`) && hasArg(agent, text.slice(agent.name.length + 1)),
    );
  const scope: LabelScope = {
    noun: "arg, KB agent, function or MCP server",
    candidates: () => [...inputs, ...library.names],
    find({ text }) {
      const found = [
        ...(isInput(text) ? [{ of: "input", name: text } as const] : []),
        ...library.toolsMeantBy(text).map((name) => ({ of: "tool", name }) as const),
      ];
      return found.length > 0 || !library.isComplete ? found : undefined;
    },
  };
  const labels = lowerLabelKeys(fields, scope, report);
  for (const { of, key, name, span } of labels) {
    if (of === "input" && name.includes(".") && !LABEL_KEYS[key].holds)
      report("key-ineffective", span, `\`${name}\` keeps the labels of what it is set to.`, {
        help: "Label the function that the text comes from.",
      });
  }
  return labels;
}
