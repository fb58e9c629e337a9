import { posix } from "node:path";
import type { Workspace } from "../../sandbox/workspace.js";
import type { Family } from "../define.js";
import { openText, type TextFile } from "../text-file.js";

/** More than this would fit no model's context, and a cut that nobody asked for would be a wrong result. */
const MAX_RESULT_BYTES = 8 * 2 ** 20;

export const tools: Family = {
  fs_read: {
    description: "Read a file. Relative paths start at /workspace.",
    parameters: {
      max_bytes: "Read only this many bytes from the start",
      as_base64: "For a file that is not text",
    },
    run({ path, max_bytes = Infinity, as_base64 }, { workspace }) {
      if (max_bytes < 0) throw new Error("max_bytes cannot be negative");
      const bytes = workspace.read(path, Math.min(max_bytes, MAX_RESULT_BYTES + 1));
      if (bytes.length > MAX_RESULT_BYTES)
        throw new Error(`${path} has more than ${MAX_RESULT_BYTES} bytes. Set max_bytes to read its start`);
      // As a stream, the decoder holds back a character that `max_bytes` cut in two.
      const content = as_base64
        ? { data_base64: bytes.toString("base64") }
        : { text: new TextDecoder().decode(bytes, { stream: bytes.length === max_bytes }) };
      return { path: workspace.resolve(path), ...content };
    },
  },

  fs_write: {
    description: "Write a file, and make the folders above it. Relative paths start at /workspace.",
    parameters: { mode: "How content is encoded (default text)", append: "Add to the end of the file" },
    idempotent: true,
    unsafeWith: ["append"],
    run: ({ path, content, mode, append }, { workspace }) =>
      workspace.write(path, mode === "base64" ? fromBase64(content) : content, { append }),
  },

  fs_file: {
    description: "Get a file as a value, with the content that it has now.",
    async run({ path }, { workspace, files }) {
      if (!files) throw new Error("only a workflow can hold a file as a value");
      return await files.keep({ name: posix.basename(path), type: "", bytes: workspace.read(path) });
    },
  },

  fs_mkdir: {
    description: "Make a folder, unless it exists.",
    parameters: { parents: "Make the folders above it too (default true)" },
    idempotent: true,
    run: ({ path, parents }, { workspace }) => ({ path: workspace.makeFolder(path, { parents }) }),
  },

  fs_list: {
    description: "List the entries of one folder.",
    run: ({ path }, { workspace }) => ({
      path: workspace.resolve(path),
      entries: workspace
        .list(path)
        .map(({ name, kind, size }) => ({ name, is_dir: kind === "folder", size })),
    }),
  },

  fs_remove: {
    description: "Delete a file or a folder.",
    parameters: { recursive: "Needed for a folder that is not empty" },
    run: ({ path, recursive }, { workspace }) => ({ path: workspace.remove(path, { recursive }) }),
  },

  fs_move: {
    description: "Move or rename a file or a folder.",
    parameters: { dst: "The whole new path", overwrite: "Replace a file that is there" },
    run: ({ src, dst, overwrite }, { workspace }) => workspace.move(src, dst, { overwrite }),
  },

  string_replace: {
    description: "Replace exact text in a file. The text must occur once, unless replace_all is set.",
    run({ path, old_string, new_string, replace_all }, { workspace }) {
      const { file, pieces } = splitAt(workspace, path, old_string);
      const replacements = pieces.length - 1;
      if (replacements > 1 && !replace_all)
        throw new Error(
          `the text occurs ${replacements} times in ${path}. Give more of its surroundings, or set replace_all`,
        );
      file.save(pieces.join(new_string));
      return { path: file.path, replacements };
    },
  },

  patch_text: {
    description: "Replace the first occurrence of exact text in a file.",
    run({ file_path, old_text, new_text }, { workspace }) {
      const { file, old } = splitAt(workspace, file_path, old_text);
      file.save(file.text.replace(old, () => new_text));
      return { message: `Patched ${file.path}` };
    },
  },
};

function splitAt(
  workspace: Workspace,
  path: string,
  sought: string,
): { file: TextFile; old: string; pieces: string[] } {
  if (sought === "") throw new Error("the text to replace is empty");
  const file = openText(workspace, path);
  const old = [sought, sought.replaceAll("\r\n", "\n")].find((each) => file.text.includes(each));
  if (old === undefined) throw new Error(`the text to replace is not in ${path}`);
  return { file, old, pieces: file.text.split(old) };
}

/** `Buffer.from` would skip what is not base64, and write a wrong file. */
function fromBase64(content: string): Buffer {
  try {
    return Buffer.from(atob(content), "latin1");
  } catch {
    throw new Error("content is not valid base64");
  }
}
