/** What the built-in tools can do, for approvals and for telling which calls act outside the workspace. */

import type { ToolRequest, ToolSpec } from "./host.js";
import type { Value } from "./values/value.js";

/** Each runs any program in the sandbox. */
export const CODE_TOOLS: readonly string[] = [
  "shell_run",
  "term_send",
  "execute_python_code",
  "execute_python_script",
];

const BROWSER_INPUT = ["browser_action", "browser_click_element", "browser_type", "browser_key"];
const SLACK_POSTS = ["slack_send_message", "slack_reply"];
const DISCORD_POSTS = ["discord_send_message", "discord_reply"];

/** What they do depends on their arguments alone. */
export const POSTING_TOOLS: readonly string[] = /* @__PURE__ */ SLACK_POSTS.concat(DISCORD_POSTS);
/** They act outside the workspace, whatever the sandbox. */
export const OUTSIDE_TOOLS: readonly string[] = /* @__PURE__ */ POSTING_TOOLS.concat(BROWSER_INPUT);
/** They change a terminal or a page that later calls look at, so a recorded result cannot replace a call. */
export const SESSION_TOOLS: readonly string[] = /* @__PURE__ */ BROWSER_INPUT.concat("term_send");

interface Ability {
  /** The tools that exist to do it. Approving one of them covers the others. */
  readonly tools: readonly string[];
  /** Further tools that can do it. */
  readonly also?: readonly string[];
  /** Code can do it too: always, or only if it has the network. */
  readonly code?: "always" | "online";
}

const ABILITIES: Readonly<Record<string, Ability>> = {
  "run code": { tools: CODE_TOOLS },
  "change a file": {
    tools: ["fs_write", "string_replace", "patch_text", "edit", "apply_patch", "table_write"],
    also: ["fs_move", "memory", "fix_latex_file", "json_to_bibtex", "compile_pdf", "generate_figure"],
    code: "always",
  },
  "delete or move a file": { tools: ["fs_remove", "fs_move"], also: ["apply_patch"], code: "always" },
  "make a folder": { tools: ["fs_mkdir"], code: "always" },
  "read a file": {
    tools: [
      "fs_read",
      "fs_file",
      "view_file",
      "table_read",
      "search_file",
      "search_dir",
      "search_documents",
      "extract_text_from_file",
      "extract_text_from_files",
    ],
    also: ["analyze_screenshot"],
    code: "always",
  },
  "list files": { tools: ["fs_list", "find_file"], also: ["search_dir", "search_documents"], code: "always" },
  "keep notes": { tools: ["memory"], code: "always" },
  "fetch a URL": {
    tools: ["web_fetch_urls", "web_fetch_and_parse_urls", "browser_navigate"],
    also: ["http_request"],
    code: "online",
  },
  "send an HTTP request": { tools: ["http_request"], code: "online" },
  "act on a web page": { tools: BROWSER_INPUT, code: "online" },
  "post to Slack": { tools: SLACK_POSTS },
  "post to Discord": { tools: DISCORD_POSTS },
};

/** Whether a tool is one of those listed, or can do what one of them does. */
export function isCoveredBy(listed: readonly string[], name: string, isOnline: boolean = false): boolean {
  return (
    listed.includes(name) ||
    Object.values(ABILITIES).some(({ tools, also = [], code }) => {
      const byCode = (code === "always" || (code === "online" && isOnline)) && CODE_TOOLS.includes(name);
      return (
        tools.some((each) => listed.includes(each)) && (byCode || tools.includes(name) || also.includes(name))
      );
    })
  );
}

/** Whether a call that was cut short may be made again without asking a person. */
export function isSafeToRepeat(
  { readOnly = false, idempotent = false, unsafeWith = [], isHttp }: ToolSpec,
  request: ToolRequest,
): boolean {
  if (isHttp) return isReadingMethod(request.arguments["method"]);
  return readOnly || (idempotent && !unsafeWith.some((name) => request.arguments[name]));
}

/** Whether an HTTP request with this method changes nothing. The default is GET. */
export function isReadingMethod(method: Value | undefined): boolean {
  return ["GET", "HEAD", "OPTIONS"].some((each) => each === (method ?? "GET"));
}
