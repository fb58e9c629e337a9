import { Clipped, startOf, type Clip } from "../../sandbox/clipped.js";
import type { Workspace } from "../../sandbox/workspace.js";
import type { Call, Family } from "../define.js";
import { filesBelow, pause, textMatcher, unlessUnreadable, wildcardMatcher } from "../search.js";
import { linesOf, openText } from "../text-file.js";

const CLIP: Clip = { limit: 50_000, head: 40_000, tail: 5000 };
const SEARCH_LIMITS = { results: 100, characters: 300, bytes: 8 * 2 ** 20 };
const UNLIMITED = { results: Infinity, characters: Infinity, bytes: Infinity };
const REGEX = "Read query as a JavaScript regular expression";
const SKIPS = "It skips .git, node_modules, __pycache__ and .venv.";

export const tools: Family = {
  find_file: {
    description: `Find files by name, in a folder and below it. ${SKIPS}`,
    parameters: { query: "A name or a wildcard, such as *.py", regex: REGEX },
    async run({ directory, query, regex }, call) {
      const folder = call.workspace.resolve(directory);
      const notes: string[] = [];
      const files = await filesBelow(call, folder, notes);
      const found = regex
        ? textMatcher(query, { isRegex: true })(files.map((path) => path.slice(path.lastIndexOf("/") + 1)))
        : wildcardMatcher(query)(files);
      const paths = found.map((index) => `${folder}/${files[index]}`);
      return listed(call, paths, `No file matches ${query}`, notes);
    },
  },

  search_file: {
    description: "List the lines of one file that hold some text, with their numbers.",
    parameters: { regex: REGEX, context_lines: "Lines to show around each match" },
    run({ file_path, query, regex, context_lines = 0 }, call) {
      const lines = readLines(call.workspace, file_path);
      const found = new Set(textMatcher(query, { isRegex: regex })(lines));
      const context = Math.max(context_lines, 0);
      const rows: string[] = [];
      let next = 0;
      for (const index of found)
        for (next = Math.max(next, index - context); next <= index + context && next < lines.length; next++)
          rows.push(`${next + 1}${found.has(next) ? ":" : "-"} ${lines[next]}`);
      return listed(call, rows, `No line matches ${query}`);
    },
  },

  search_dir: {
    description: `Search the text files in a folder and below it. ${SKIPS}`,
    parameters: { regex: REGEX, max_results: "Default 100", file_pattern: "A wildcard, such as *.py" },
    async run({ directory, query, case_sensitive, regex, max_results, file_pattern }, call) {
      const limits = call.fullOutput ? UNLIMITED : SEARCH_LIMITS;
      const folder = call.workspace.resolve(directory);
      const matcher = textMatcher(query, { isRegex: regex, ignoresCase: !case_sensitive });
      const notes: string[] = [];
      const files = await filesBelow(call, folder, notes);
      const rows: string[] = [];
      for (const position of file_pattern ? wildcardMatcher(file_pattern)(files) : files.keys()) {
        await pause(call);
        const path = `${folder}/${files[position]}`;
        const start = unlessUnreadable(() => call.workspace.read(path, 1024), notes);
        if (!start || start.includes(0)) continue;
        const bytes = call.workspace.read(path, limits.bytes);
        if (bytes.length === limits.bytes)
          rows.push(`${path}: only its first ${bytes.length} bytes were searched`);
        const lines = new TextDecoder().decode(bytes).split(/\r?\n/);
        for (const index of matcher(lines)) {
          if (rows.length >= (max_results ?? limits.results))
            return listed(call, [...rows, "There are more; raise max_results to see them"], "", notes);
          rows.push(`${path}:${index + 1}: ${startOf(lines[index] ?? "", limits.characters)}`);
        }
      }
      return listed(call, rows, `No line matches ${query}`, notes);
    },
  },

  view_file: {
    description: "Show part of a file, with line numbers.",
    parameters: {
      start_line: "From 1",
      num_lines: "Default 50",
      highlight_query: "Mark the lines that hold this text with >",
    },
    run({ file_path, start_line = 1, num_lines: given, highlight_query }, call) {
      const num_lines = given ?? (call.fullOutput ? Infinity : 50);
      const lines = readLines(call.workspace, file_path);
      if (lines.length === 0) return { result: `${file_path} is empty` };
      if (start_line < 1 || start_line > lines.length || num_lines < 1)
        throw new Error(`${file_path} has the lines 1 to ${lines.length}`);
      const rows = lines
        .slice(start_line - 1, start_line - 1 + num_lines)
        .map(
          (line, index) =>
            `${start_line + index}${highlight_query && line.includes(highlight_query) ? ">" : ":"} ${line}`,
        );
      const heading = `Lines ${start_line} to ${start_line + rows.length - 1} of ${lines.length}`;
      return listed(call, [heading, ...rows], "");
    },
  },

  edit: {
    description:
      "Replace a range of lines in a file. To insert before a line, give end_line as start_line - 1.",
    parameters: {
      start_line: "From 1",
      end_line: "The last line to replace",
      new_content: "Empty to delete the lines",
    },
    run({ file_path, start_line, end_line, new_content }, { workspace }) {
      const file = openText(workspace, file_path);
      const lines = linesOf(file.text);
      if (start_line < 1 || end_line < start_line - 1 || end_line > lines.length)
        throw new Error(
          `${start_line} to ${end_line} is not a range of ${file_path}, which has ${lines.length} lines`,
        );
      const added = linesOf(new_content);
      const edited = [...lines.slice(0, start_line - 1), ...added, ...lines.slice(end_line)];
      file.save(edited.join("\n") + (edited.length > 0 && !/[^\n]$/.test(file.text) ? "\n" : ""));
      return {
        result: `Edited ${file.path}: ${end_line - start_line + 1} lines removed and ${added.length} added at line ${start_line}`,
      };
    },
  },
};

function readLines(workspace: Workspace, path: string): string[] {
  return linesOf(workspace.readText(path).replaceAll("\r\n", "\n"));
}

function listed(
  { fullOutput }: Call,
  rows: readonly string[],
  ifNone: string,
  notes: readonly string[] = [],
): { result: string } {
  const whole = [rows.join("\n") || ifNone, ...notes].join("\n");
  return { result: fullOutput ? whole : new Clipped(CLIP).add(whole).text };
}
