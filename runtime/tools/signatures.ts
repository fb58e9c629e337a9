import type { Value } from "../core/index.js";

/** A built-in tool as the checker sees it. Types are in the notation of `output:`, and `?` marks what is optional. */
export interface ToolSignature {
  /** Each is a scalar, a choice of words or a `T[]`. */
  readonly parameters: Readonly<Record<string, string>>;
  /** Absent where the result's shape varies. */
  readonly returns?: Value;
}

const FILE = { path: "string" } as const;
const TEXT_RESULT = { result: "string" } as const;
const SAVED = { message: "string", output_path: "string" } as const;
const PYTHON_RESULT = {
  stdout: "string",
  stderr: "string",
  return_code: "integer",
  execution_time: "number",
  "file_path?": "string",
  "error?": "string",
} as const;
const PAGE_OPTIONS = { "limit?": "integer", "screenshot?": "boolean", "som?": "boolean" } as const;
const EXTRACTION_OPTIONS = { "output_dir?": "string", "summary_length?": "integer" } as const;
const DOWNLOADS = [{ url: "string", "handle?": "string", "error?": "string" }] as const;
const EXTRACTIONS = [
  { file_path: "string", "local_filename?": "string", "summary?": "string", "error?": "string" },
] as const;
const FAILED_REQUESTS = { "failed_requests?": "string[]" } as const;
const PAGE = {
  url: "string",
  url_short: "string",
  summary: "string",
  content_preview: "string",
  actions: [{ id: "string", type: "string", label: "string", "value?": "string", "options?": "string[]" }],
  local_filename: "string",
  "screenshot_filename?": "string",
  "som_filename?": "string",
  "som_elements?": [{ number: "integer", type: "string", label: "string" }],
  ...FAILED_REQUESTS,
} as const;
const PAPER = {
  title: "string",
  abstract: "string",
  authors: "string[]",
  venue: "string",
  year: "any",
  citationCount: "any",
  url: "string",
} as const;
const SLACK_POST = { ts: "string", channel: "string", message: "string" } as const;
const DISCORD_POST = { id: "string", channel_id: "string" } as const;

export const TOOL_SIGNATURES = {
  fs_read: {
    parameters: { ...FILE, "max_bytes?": "integer", "as_base64?": "boolean" },
    returns: { ...FILE, "text?": "string", "data_base64?": "string" },
  },
  fs_write: {
    parameters: { ...FILE, content: "string", "mode?": "text | base64", "append?": "boolean" },
    returns: { ...FILE, size: "integer" },
  },
  fs_file: { parameters: FILE, returns: "file" },
  fs_mkdir: { parameters: { ...FILE, "parents?": "boolean" }, returns: FILE },
  fs_list: {
    parameters: FILE,
    returns: { ...FILE, entries: [{ name: "string", is_dir: "boolean", size: "integer" }] },
  },
  fs_remove: { parameters: { ...FILE, "recursive?": "boolean" }, returns: FILE },
  fs_move: {
    parameters: { src: "string", dst: "string", "overwrite?": "boolean" },
    returns: { src: "string", dst: "string" },
  },
  string_replace: {
    parameters: { ...FILE, old_string: "string", new_string: "string", "replace_all?": "boolean" },
    returns: { ...FILE, replacements: "integer" },
  },
  patch_text: {
    parameters: { file_path: "string", old_text: "string", new_text: "string" },
    returns: { message: "string" },
  },
  table_read: {
    parameters: {
      ...FILE,
      "sheet?": "string",
      "columns?": "string[]",
      "text?": "string[]",
      "decimal?": "point | comma",
      "encoding?": "string",
      "all_rows?": "boolean",
    },
    returns: { columns: "string[]", rows: "any[]", notes: "string[]" },
  },
  table_write: {
    parameters: { ...FILE, rows: "any[]", "columns?": "string[]" },
    returns: { ...FILE, size: "integer", rows: "integer" },
  },
  shell_run: {
    parameters: { text: "string", "conda_env?": "string", "cwd?": "string" },
    returns: { output: "string", returncode: "integer", "error?": "string", "warning?": "string" },
  },
  term_send: { parameters: { text: "string" } },
  term_read: { parameters: { "lines?": "integer" }, returns: { output: "string" } },
  execute_python_code: {
    parameters: {
      code: "string",
      "timeout?": "integer",
      "parent?": "string",
      "filename?": "string",
      "save_to_file?": "boolean",
    },
    returns: PYTHON_RESULT,
  },
  execute_python_script: {
    parameters: { script_path: "string", "args?": "string[]", "timeout?": "integer", "cwd_path?": "string" },
    returns: PYTHON_RESULT,
  },
  memory: {
    parameters: {
      action: "store | get | search | recent | stats | clear",
      memory_file: "string",
      "key?": "string",
      "content?": "string",
      "tags?": "string",
      "query?": "string",
      "limit?": "integer",
    },
    returns: TEXT_RESULT,
  },

  find_file: {
    parameters: { directory: "string", query: "string", "regex?": "boolean" },
    returns: TEXT_RESULT,
  },
  search_file: {
    parameters: { file_path: "string", query: "string", "regex?": "boolean", "context_lines?": "integer" },
    returns: TEXT_RESULT,
  },
  search_dir: {
    parameters: {
      directory: "string",
      query: "string",
      "case_sensitive?": "boolean",
      "regex?": "boolean",
      "max_results?": "integer",
      "file_pattern?": "string",
    },
    returns: TEXT_RESULT,
  },
  view_file: {
    parameters: {
      file_path: "string",
      "start_line?": "integer",
      "num_lines?": "integer",
      "highlight_query?": "string",
    },
    returns: TEXT_RESULT,
  },
  edit: {
    parameters: { file_path: "string", start_line: "integer", end_line: "integer", new_content: "string" },
    returns: TEXT_RESULT,
  },
  apply_patch: {
    parameters: { patch_path: "string", "threshold?": "number", "dry_run?": "boolean", "backup?": "boolean" },
    returns: { patches_applied: "integer", files_modified: "string[]", details: "string[]" },
  },

  firecrawl_search: {
    parameters: { query: "string", "num_results?": "integer" },
    returns: [{ url: "string", local_filename: "string", "is_summary?": "boolean" }],
  },
  web_fetch_urls: { parameters: { urls: "string[]" }, returns: { results: DOWNLOADS } },
  http_request: {
    parameters: {
      url: "string",
      "method?": "GET | HEAD | OPTIONS | POST | PUT | PATCH | DELETE",
      "base_url?": "string",
      "query?": "any",
      "headers?": "any",
      "basic_auth?": "string",
      "json?": "any",
      "form?": "any",
      "body?": "string",
      "timeout_seconds?": "number",
      "idempotent?": "boolean",
    },
    returns: {
      status: "integer",
      headers: "any",
      body: "string",
      json: "any",
      "is_base64?": "boolean",
      "http_error?": "string",
    },
  },
  web_fetch_and_parse_urls: {
    parameters: { urls: "string[]", "output_parent?": "string" },
    returns: { downloaded: DOWNLOADS, extracted: EXTRACTIONS },
  },
  extract_text_from_file: {
    parameters: { file_path: "string", ...EXTRACTION_OPTIONS },
    returns: { local_filename: "string", summary: "string" },
  },
  extract_text_from_files: {
    parameters: { file_paths: "string[]", ...EXTRACTION_OPTIONS },
    returns: { results: EXTRACTIONS },
  },
  analyze_screenshot: {
    parameters: { file_path: "string", query: "string" },
    returns: { response: "string" },
  },
  browser_navigate: { parameters: { url: "string", ...PAGE_OPTIONS }, returns: PAGE },
  browser_action: {
    parameters: { action_id: "string", "input_text?": "string", ...PAGE_OPTIONS },
    returns: PAGE,
  },
  browser_screenshot: {
    parameters: { "full_page?": "boolean" },
    returns: { local_filename: "string", screenshot_filename: "string" },
  },
  browser_click_element: {
    parameters: { element_number: "integer" },
    returns: { clicked_at: { x: "integer", y: "integer" }, label: "string", ...FAILED_REQUESTS },
  },
  browser_type: { parameters: { text: "string", "press_enter?": "boolean" }, returns: FAILED_REQUESTS },
  browser_key: { parameters: { key: "string" }, returns: FAILED_REQUESTS },
  browser_scroll: {
    parameters: { "direction?": "up | down | left | right", "amount?": "integer" },
    returns: FAILED_REQUESTS,
  },
  bm25_index: {
    parameters: {
      collection: "string",
      documents: "string[]",
      "method?": "lucene | robertson | atire | bm25l | bm25+",
      "k1?": "number",
      "b?": "number",
    },
    returns: { index_dir: "string", collection: "string", num_documents: "integer" },
  },
  bm25_search: {
    parameters: { collection: "string", query: "string", "k?": "integer" },
    returns: {
      queries: [{ query: "string", results: [{ id: "integer", text: "string", score: "number" }] }],
    },
  },
  search_documents: {
    parameters: { directory: "string", query: "string", "limit?": "integer" },
    returns: { passages: [{ source: "string", text: "string" }], notes: "string[]" },
  },

  paper_search: {
    parameters: {
      query: "string",
      "result_limit?": "integer",
      "engine?": "openalex | semanticscholar | arxiv",
      "s2_api_key?": "string",
    },
    returns: {
      papers: [PAPER],
      formatted_string: "string",
      query: "string",
      engine: "string",
      num_results: "integer",
    },
  },
  get_bibtex_from_url: { parameters: { url: "string", title: "string" }, returns: { bibtex: "string" } },
  get_abstract_from_url: { parameters: { url: "string", title: "string" }, returns: { abstract: "string" } },
  json_to_bibtex: {
    parameters: { json_file_path: "string" },
    returns: { ...SAVED, entries_count: "integer" },
  },
  fix_latex_format: { parameters: { content: "string" }, returns: { fixed_content: "string" } },
  fix_latex_file: { parameters: { file_path: "string" }, returns: { message: "string" } },
  check_format: {
    parameters: {
      sections_dir: "string",
      "min_refs?": "integer",
      "max_title_words?": "integer",
      "min_title_words?": "integer",
      "max_subsections?": "integer",
    },
    returns: { results: [{ check: "string", passed: "boolean", problems: "string[]" }] },
  },
  compile_pdf: {
    parameters: { sections_dir: "string", output_pdf: "string", "primearxiv_sty?": "string" },
    returns: SAVED,
  },
  generate_figure: {
    parameters: {
      sections_dir: "string",
      description_file: "string",
      "title?": "string",
      "output?": "string",
    },
    returns: SAVED,
  },
  search_citation_pool: {
    parameters: { sections_dir: "string", output_dir: "string", "force?": "boolean" },
    returns: { message: "string", pool_path: "string", count: "integer" },
  },

  ask_ai_expert: { parameters: { question: "string", "model?": "string" }, returns: { output: "string" } },
  slack_send_message: {
    parameters: { channel: "string", text: "string", "thread_ts?": "string" },
    returns: SLACK_POST,
  },
  slack_reply: {
    parameters: { channel: "string", thread_ts: "string", text: "string" },
    returns: SLACK_POST,
  },
  slack_add_reaction: {
    parameters: { channel: "string", timestamp: "string", emoji: "string" },
    returns: { "note?": "string" },
  },
  slack_get_thread: {
    parameters: { channel: "string", thread_ts: "string", "limit?": "integer" },
    returns: {
      conversation: "string",
      messages: [{ ts: "string", user: "string", text: "string" }],
      has_more: "boolean",
    },
  },
  discord_send_message: {
    parameters: { channel_id: "string", text: "string", "reference_message_id?": "string" },
    returns: DISCORD_POST,
  },
  discord_reply: {
    parameters: { channel_id: "string", message_id: "string", text: "string" },
    returns: DISCORD_POST,
  },
  discord_add_reaction: { parameters: { channel_id: "string", message_id: "string", emoji: "string" } },
  discord_get_channel_history: {
    parameters: { channel_id: "string", "limit?": "integer", "before_message_id?": "string" },
    returns: {
      conversation: "string",
      messages: [{ id: "string", author: "string", content: "string", timestamp: "string" }],
    },
  },
} as const satisfies Record<string, ToolSignature>;

/** The tools that change nothing, not even a file. The compiler overlaps their steps, and a run may repeat their calls. */
export const READ_ONLY_TOOLS: ReadonlySet<string> = new Set<keyof typeof TOOL_SIGNATURES>([
  "fs_read",
  "fs_file",
  "fs_list",
  "table_read",
  "find_file",
  "search_file",
  "search_dir",
  "view_file",
  "bm25_search",
  "search_documents",
  "paper_search",
  "get_bibtex_from_url",
  "get_abstract_from_url",
  "fix_latex_format",
  "check_format",
  "slack_get_thread",
  "discord_get_channel_history",
]);

/** A model is offered these only where `enabled_tools` names them. Most post, upload or pay. */
export const NAMED_ONLY_TOOLS: ReadonlySet<string> = new Set<keyof typeof TOOL_SIGNATURES>([
  "fs_file",
  "table_read",
  "table_write",
  "http_request",
  "search_documents",
  "analyze_screenshot",
  "ask_ai_expert",
  "generate_figure",
  "slack_send_message",
  "slack_reply",
  "slack_add_reaction",
  "slack_get_thread",
  "discord_send_message",
  "discord_reply",
  "discord_add_reaction",
  "discord_get_channel_history",
]);
