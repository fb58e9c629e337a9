/** What workflow tests and chatbot tests both have: a name, an environment, and mock or real tools. */

import type { Fields } from "../../compiler/1-parse/fields.js";
import type { Span } from "../../compiler/1-parse/source.js";
import { entriesIn, itemsOf, type YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Chatbot } from "../../compiler/3-ir/chatbot/index.js";
import type { Program } from "../../compiler/3-ir/workflow.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import { realToolName } from "../../runtime/core/index.js";
import { isKnown, readToolRules, textIn, type Reading, type ToolRule } from "./reading.js";
import type { SETUP } from "./schema.js";
import { mayBeReal } from "./tool-policy.js";

export interface Setup {
  readonly env: Readonly<Record<string, string>>;
  readonly tools: readonly ToolRule[];
  readonly realTools: readonly string[];
}

export interface Test extends Setup {
  readonly name: string;
  readonly span: Span;
  /** The rules that are not from `defaults`. One that is never used gets a warning. */
  readonly ownRules: readonly { readonly span: Span }[];
}

export function readSetup(reading: Reading, program: Program | Chatbot, fields: Fields<typeof SETUP>): Setup {
  const env = entriesIn(fields.env).map(({ key, node }) => [key.text, textIn(node, reading.report)]);
  return {
    env: Object.fromEntries(env),
    tools: readToolRules(reading, fields.tools),
    realTools: readRealTools(reading, program, fields.real_tools),
  };
}

export function withDefaults(own: Setup, defaults: Setup): Setup {
  return {
    env: { ...defaults.env, ...own.env },
    tools: [...own.tools, ...defaults.tools],
    realTools: [...own.realTools, ...defaults.realTools],
  };
}

export function toolAmong(tools: readonly string[], report: Report): Reading["tool"] {
  return (node) => {
    const name = tools.includes(node.text) ? node.text : realToolName(node.text);
    return isKnown({ ...node, text: name }, tools, "The program has no tool", report) ? name : "";
  };
}

function readRealTools(reading: Reading, program: Program | Chatbot, node: YamlNode | undefined): string[] {
  return itemsOf(node).flatMap((item) => {
    const name = item.kind === "scalar" ? reading.tool(item) : "";
    if (mayBeReal(program, name)) return [name];
    if (name !== "")
      reading.report("test-invalid", item.span, `\`${name}\` reaches outside, so no test may run it.`, {
        help: "Script its result under `tools`.",
      });
    return [];
  });
}
