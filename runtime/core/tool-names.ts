import { lookUp } from "./values/value.js";

/** Names that the AgentSPEX paper and guide use for tools that really have others. */
export const TOOL_ALIASES: Readonly<Record<string, string>> = {
  web_search: "firecrawl_search",
  file_write: "fs_write",
  write_file: "fs_write",
  code_execute: "execute_python_code",
};

export function realToolName(name: string): string {
  return lookUp(TOOL_ALIASES, name) ?? name;
}
