import type { ToolName } from "./define.js";

export interface FamilyEntry {
  readonly tools: readonly ToolName[];
  /** Too big for a bundle. It is loaded from the installed spexc, and its tools are offered where that is present. */
  readonly isHeavy?: boolean;
  /** Only a program that names one of its tools holds it, and a program's own tool may have such a name. */
  readonly isOptIn?: boolean;
  /** It never reads or writes the workspace. */
  readonly usesNoFiles?: boolean;
  /** It starts processes. A bundle with no such family holds no sandbox. */
  readonly usesSandbox?: boolean;
  /** Its processes outlive the call that starts them. */
  readonly keepsProcesses?: boolean;
}

/**
 * Which file of families/ defines each tool. The compiler reads this to leave out of a bundle what its program cannot use.
 * A family is loaded just to list its tools, so it should import a big library only inside the tool that needs it.
 */
export const FAMILIES: Readonly<Record<string, FamilyEntry>> = {
  files: {
    tools: [
      "fs_read",
      "fs_write",
      "fs_file",
      "fs_mkdir",
      "fs_list",
      "fs_remove",
      "fs_move",
      "string_replace",
      "patch_text",
    ],
  },
  tables: { tools: ["table_read", "table_write"], isOptIn: true },
  shell: { tools: ["shell_run"], usesSandbox: true },
  terminal: { tools: ["term_send", "term_read"], usesSandbox: true, keepsProcesses: true },
  python: { tools: ["execute_python_code", "execute_python_script"], usesSandbox: true },
  memory: { tools: ["memory"] },
  code: { tools: ["find_file", "search_file", "search_dir", "view_file", "edit"] },
  patches: { tools: ["apply_patch"] },
  search: { tools: ["firecrawl_search"] },
  fetch: { tools: ["web_fetch_urls"] },
  http: { tools: ["http_request"], usesNoFiles: true, isOptIn: true },
  documents: {
    tools: ["web_fetch_and_parse_urls", "extract_text_from_file", "extract_text_from_files"],
    isHeavy: true,
  },
  browser: {
    tools: [
      "browser_navigate",
      "browser_action",
      "browser_screenshot",
      "browser_click_element",
      "browser_type",
      "browser_key",
      "browser_scroll",
    ],
    usesSandbox: true,
    keepsProcesses: true,
    isHeavy: true,
  },
  bm25: { tools: ["bm25_index", "bm25_search"] },
  retrieval: { tools: ["search_documents"], isOptIn: true },
  papers: { tools: ["paper_search", "get_bibtex_from_url", "get_abstract_from_url"], usesNoFiles: true },
  latex: {
    tools: ["json_to_bibtex", "fix_latex_format", "fix_latex_file", "check_format", "compile_pdf"],
    usesSandbox: true,
  },
  figures: { tools: ["generate_figure"] },
  citations: { tools: ["search_citation_pool"] },
  advisers: { tools: ["analyze_screenshot", "ask_ai_expert"] },
  slack: {
    tools: ["slack_send_message", "slack_reply", "slack_add_reaction", "slack_get_thread"],
    usesNoFiles: true,
  },
  discord: {
    tools: ["discord_send_message", "discord_reply", "discord_add_reaction", "discord_get_channel_history"],
    usesNoFiles: true,
  },
};
