/** What each tool means for untrusted text. The compiler and the guard of a run both read this. */

import { lookUp } from "./values/value.js";

/** How a run is started, as far as labels depend on it. */
export interface Start {
  readonly hasNetwork: boolean;
  readonly hasMount: boolean;
  readonly hasWritableMount: boolean;
}

export const DEFAULT_START: Start = { hasNetwork: false, hasMount: false, hasWritableMount: false };
/** No start gives a tool more labels than this one. */
export const WIDEST_START: Start = { hasNetwork: true, hasMount: true, hasWritableMount: true };

/** A file, or a folder with all that is below it: the path in `parameter`, else `fallback`, else the workspace, and then `below`. */
export interface FilePlace {
  /** Holds a path or a list of paths. */
  readonly parameter?: string;
  readonly fallback?: string;
  readonly below?: string;
}

export interface ToolLabels {
  /** A third party wrote its results, its errors and the files that it saves. */
  readonly untrusted: boolean;
  /** Its results and errors are not for third parties. */
  readonly private: boolean;
  /** It changes something outside the workspace. */
  readonly acts: boolean;
  /** It takes its arguments to a place that is not fixed. */
  readonly sends: boolean;
  /** The parameters that say where. A tool that sends and has none types into the open page, whose address is untrusted. */
  readonly addresses: readonly string[];
  /** Its result, and what it writes or sends, may hold what these files hold. */
  readonly reads: readonly FilePlace[];
  /** These files may then hold its arguments and its result, beside what they held. */
  readonly writes: readonly FilePlace[];
}

export const NO_LABELS: ToolLabels = {
  untrusted: false,
  private: false,
  acts: false,
  sends: false,
  addresses: [],
  reads: [],
  writes: [],
};

/** The tool that reads a path in `attach`, or one that is given for a function's file. */
export const FILE_READER = "fs_file";

/** A chatbot has mounts only if it names this tool. */
export const DOCUMENT_SEARCH = "search_documents";

/** What a program says of its tools: the labels of its own tools, and those that it changes of built-in ones. */
export type DeclaredLabels = Readonly<Record<string, Partial<ToolLabels>>>;

export function labelsOf(tool: string, start: Start, declared: DeclaredLabels = {}): ToolLabels {
  const table = start.hasNetwork ? (online ??= builtInLabels(true)) : (offline ??= builtInLabels(false));
  const given = { ...NO_LABELS, ...lookUp<Partial<ToolLabels>>(table, tool) };
  return {
    ...given,
    private: given.private || (start.hasMount && given.reads.some(mayBeMounted)),
    acts: given.acts || (start.hasWritableMount && given.writes.some(mayBeMounted)),
    ...lookUp(declared, tool),
  };
}

/** A folder that a tool keeps for itself is not the caller's to choose. */
export function mayBeMounted({ parameter, below }: FilePlace): boolean {
  return parameter !== undefined || below === undefined;
}

export type LabelledTool = keyof ReturnType<typeof builtInLabels>;

let online: DeclaredLabels | undefined;
let offline: DeclaredLabels | undefined;

/** The labels with no mount. The table is in a function so that a bundle that does not call it drops it. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- The compiler compares its keys with the tools' names.
function builtInLabels(hasNetwork: boolean) {
  type Row = Partial<ToolLabels>;
  const anywhere: FilePlace[] = [{}];
  const at = (...names: string[]): FilePlace[] => names.map((parameter) => ({ parameter }));
  const reading = (name: string): Row => ({ reads: at(name) });
  const writing = (name: string): Row => ({ writes: at(name) });
  const editing = (name: string): Row => ({ reads: at(name), writes: at(name) });
  const sending = (...addresses: string[]): Row => ({ sends: true, addresses });
  const posting = (address: string): Row => ({ acts: true, ...sending(address) });
  const code = (...names: string[]): Row => ({
    reads: anywhere,
    writes: anywhere,
    ...(hasNetwork && { acts: true, ...sending(...names) }),
  });
  const outside: Row = { untrusted: true };
  // The folder of saved pages also stands for the open page, which can show what was typed into it.
  const pages = [{ below: "browser" }];
  const browsing: Row = { ...outside, reads: pages, writes: pages };
  const extracted = [{ parameter: "output_dir", fallback: "text_output" }];
  const indexes = [{ below: "bm25" }];

  return {
    fs_read: reading("path"),
    fs_write: writing("path"),
    fs_file: reading("path"),
    fs_mkdir: writing("path"),
    fs_list: reading("path"),
    fs_remove: writing("path"),
    fs_move: { reads: at("src"), writes: at("src", "dst") },
    string_replace: editing("path"),
    patch_text: editing("file_path"),
    table_read: reading("path"),
    table_write: writing("path"),
    shell_run: code("text"),
    term_send: code("text"),
    term_read: { reads: anywhere },
    execute_python_code: code("code"),
    execute_python_script: code("script_path", "args"),
    // Its file is in the workspace, so it holds only what the run or a mount put there.
    memory: editing("memory_file"),

    find_file: reading("directory"),
    search_file: reading("file_path"),
    search_dir: reading("directory"),
    view_file: reading("file_path"),
    edit: editing("file_path"),
    apply_patch: { reads: anywhere, writes: anywhere },

    firecrawl_search: { ...outside, writes: [{ below: "search_results" }] },
    web_fetch_urls: { ...outside, ...sending("urls"), writes: [{ below: "downloads" }] },
    web_fetch_and_parse_urls: {
      ...outside,
      ...sending("urls"),
      writes: ["downloads", "text_output"].map((below) => ({ parameter: "output_parent", below })),
    },
    http_request: { ...outside, acts: true, ...sending("url", "base_url") },
    extract_text_from_file: { ...reading("file_path"), writes: extracted },
    extract_text_from_files: { ...reading("file_paths"), writes: extracted },
    analyze_screenshot: reading("file_path"),
    browser_navigate: { ...browsing, ...sending("url") },
    browser_action: { ...browsing, ...sending() },
    browser_screenshot: browsing,
    browser_click_element: browsing,
    browser_type: { ...browsing, ...sending() },
    browser_key: { ...browsing, ...sending() },
    browser_scroll: browsing,
    bm25_index: { writes: indexes },
    bm25_search: { reads: indexes },
    search_documents: reading("directory"),

    paper_search: outside,
    get_bibtex_from_url: outside,
    get_abstract_from_url: outside,
    // It writes beside its input, and a LaTeX file can include any other.
    json_to_bibtex: { ...reading("json_file_path"), writes: anywhere },
    fix_latex_format: {},
    fix_latex_file: editing("file_path"),
    check_format: { reads: anywhere },
    compile_pdf: { reads: anywhere, ...writing("output_pdf") },
    generate_figure: { reads: anywhere, writes: anywhere },
    search_citation_pool: { ...outside, reads: anywhere, ...writing("output_dir") },

    ask_ai_expert: {},
    slack_send_message: posting("channel"),
    slack_reply: posting("channel"),
    slack_add_reaction: { acts: true },
    slack_get_thread: outside,
    discord_send_message: posting("channel_id"),
    discord_reply: posting("channel_id"),
    discord_add_reaction: { acts: true },
    discord_get_channel_history: outside,
  } satisfies DeclaredLabels;
}
