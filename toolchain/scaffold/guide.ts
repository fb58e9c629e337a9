/** What a model is told of the language. All of it comes from the manual, the schema and the checker's tables. */

import { FUNCTION_NAMES, METHOD_NAMES } from "../../compiler/2-lower/agentspex/functions.js";
import { workflowJsonSchema } from "../../compiler/2-lower/agentspex/json-schema.js";
import { toJson } from "../../runtime/core/index.js";
import { TOOL_SIGNATURES, type ToolSignature } from "../../runtime/tools/signatures.js";
import { excerpt } from "../system/manual.js";

interface Schema {
  readonly description?: string;
  readonly deprecated?: boolean;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly anyOf?: readonly Schema[];
  readonly definitions?: Readonly<Record<string, Schema>>;
}

/** The others are listed by name alone. */
const COMMON_TOOLS = [
  "fs_read",
  "fs_write",
  "fs_list",
  "table_read",
  "table_write",
  "search_documents",
  "firecrawl_search",
  "web_fetch_and_parse_urls",
  "http_request",
  "extract_text_from_file",
  "slack_send_message",
  "paper_search",
  "execute_python_code",
  "shell_run",
] as const satisfies (keyof typeof TOOL_SIGNATURES)[];

/** Enough to write a workflow of one file. */
export function languageGuide(): string {
  return [
    excerpt("new", "Good practice"),
    excerpt(
      "language",
      "Steps",
      "Limits of loops",
      "Tool steps",
      "Templates",
      "Expressions",
      "Dates",
      "Contracts",
    ),
    `The only functions are: ${FUNCTION_NAMES.join(" ")}. The only methods are: ${METHOD_NAMES.join(" ")}.`,
    excerpt("types", "Notation"),
    excerpt("prompts", "Sections"),
    excerpt("documents", "Attaching"),
    excerpt("sandbox", "Your files"),
    excerpt("time", "Time and events", "Triggers"),
    excerpt("services", "HTTP requests"),
    excerpt("untrusted-text", "Guards"),
    keyReference(workflowJsonSchema()),
    toolReference(),
  ].join("\n\n");
}

function keyReference(file: Schema): string {
  const steps = file.definitions?.["step"] ?? {};
  const maps = [["A file", file], ["config", file.properties?.["config"] ?? {}], ...keysOf(steps)] as const;
  const described = new Set<string>();
  const lines = maps.map(([name, map]) => {
    const keys = keysOf(map).map(([key, { description = "" }]) => ({ key, line: `${key}: ${description}` }));
    const known = keys.filter(({ line }) => described.has(line)).map(({ key }) => key);
    const own = keys.map(({ line }) => line).filter((line) => !described.has(line));
    for (const line of own) described.add(line);
    const rest = known.length > 0 ? [`As above: ${known.join(", ")}`] : [];
    return [`- ${name}: ${map.description ?? ""}`, ...own, ...rest].join("\n  - ");
  });
  return `## Every key\n\n${lines.join("\n")}`;
}

function keysOf({ properties = {}, anyOf = [] }: Schema): [string, Schema][] {
  return [...Object.entries(properties).filter(([, key]) => !key.deprecated), ...anyOf.flatMap(keysOf)];
}

function toolReference(): string {
  const signatures = COMMON_TOOLS.map((name) => {
    const { parameters, returns }: ToolSignature = TOOL_SIGNATURES[name];
    return `- ${name} ${toJson(parameters)} gives ${toJson(returns ?? "any")}`.replaceAll('"', "");
  });
  const others = Object.keys(TOOL_SIGNATURES).filter((name) => !COMMON_TOOLS.some((each) => each === name));
  return `## Built-in tools\n\n? marks what is optional.\n\n${signatures.join("\n")}\n\nThe others are: ${others.join(" ")}.`;
}
