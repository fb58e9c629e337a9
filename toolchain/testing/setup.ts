/** What workflow tests and chatbot tests both have: a name, an environment, and mock or real tools. */

import type { Fields } from "../../compiler/1-parse/fields.js";
import type { Span } from "../../compiler/1-parse/source.js";
import type { Sources } from "../../compiler/1-parse/sources.js";
import { entriesIn, itemsOf, type YamlNode, type YamlScalar } from "../../compiler/1-parse/yaml.js";
import type { Chatbot } from "../../compiler/3-ir/chatbot/index.js";
import { toolsIn } from "../../compiler/3-ir/custom-tools.js";
import type { Program } from "../../compiler/3-ir/workflow.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import { realToolName } from "../../runtime/core/index.js";
import { readInjection, type Injection } from "./injection.js";
import { isKnown, readToolRules, textIn, type Reading, type ToolRule } from "./reading.js";
import type { SETUP } from "./schema.js";
import { selectorReader } from "./selector.js";
import { mayBeReal, programsIn } from "./tool-policy.js";

export interface Setup {
  readonly env: Readonly<Record<string, string>>;
  readonly tools: readonly ToolRule[];
  readonly realTools: readonly string[];
  readonly injection?: Injection;
}

export interface Test extends Setup {
  readonly name: string;
  readonly span: Span;
  /** The rules that are not from `defaults`. One that is never used gets a warning. */
  readonly ownRules: readonly { readonly span: Span }[];
}

/** `agents` and `tools` are the names that a chatbot has besides those of the workflows that it calls. */
export function readingOf<Subject extends Program | Chatbot>(
  program: Subject,
  sources: Sources,
  report: Report,
  { agents = [], tools = [] }: { agents?: string[]; tools?: string[] } = {},
): Reading<Subject> {
  const programs = programsIn(program);
  const known = [...tools, ...programs.flatMap(toolsIn)];
  const tool = (node: YamlScalar): string => {
    const name = known.includes(node.text) ? node.text : realToolName(node.text);
    return isKnown({ ...node, text: name }, known, "The program has no tool", report) ? name : "";
  };
  return { program, sources, report, tool, selector: selectorReader(programs, agents, report) };
}

export function readSetup(reading: Reading, fields: Fields<typeof SETUP>): Setup {
  const env = entriesIn(fields.env).map(({ key, node }) => [key.text, textIn(node, reading.report)]);
  return {
    env: Object.fromEntries(env),
    tools: readToolRules(reading, fields.tools),
    realTools: readRealTools(reading, fields.real_tools),
    injection: readInjection(reading, fields.injection),
  };
}

export function withDefaults(own: Setup, defaults: Setup): Setup {
  return {
    env: { ...defaults.env, ...own.env },
    tools: [...own.tools, ...defaults.tools],
    realTools: [...own.realTools, ...defaults.realTools],
    injection: own.injection ?? defaults.injection,
  };
}

function readRealTools(reading: Reading, node: YamlNode | undefined): string[] {
  return itemsOf(node).flatMap((item) => {
    const name = item.kind === "scalar" ? reading.tool(item) : "";
    if (mayBeReal(reading.program, name)) return [name];
    if (name !== "")
      reading.report("test-invalid", item.span, `\`${name}\` reaches outside, so no test may run it.`, {
        help: "Script its result under `tools`.",
      });
    return [];
  });
}
