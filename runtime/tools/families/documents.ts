import { posix } from "node:path";
import { messageOf } from "../../core/index.js";
import type { Arguments, Call, Family, Result } from "../define.js";
import { startOf } from "../../sandbox/clipped.js";
import { downloadAll, unlessAllFailed } from "../web/download.js";
import { saveAs } from "../web/files.js";
import { pagesOfPdf } from "../web/pdf.js";

/** A bundle has no PDF reader of its own, and takes this one from the installed package. */
export { pagesOfPdf };

type Options = Omit<Arguments<"extract_text_from_file">, "file_path">;

const OPTIONS = {
  output_dir: "Default text_output",
  summary_length: "How many characters of the beginning to return (default 5000)",
};

export const tools: Family = {
  extract_text_from_file: {
    description: "Save the text of a PDF or HTML file as a text file, and get its beginning.",
    parameters: OPTIONS,
    idempotent: true,
    run: ({ file_path, ...options }, call) => extract(file_path, options, call),
  },

  extract_text_from_files: {
    description: "Save the text of several PDF or HTML files as text files, and get their beginnings.",
    parameters: OPTIONS,
    idempotent: true,
    run: async ({ file_paths, ...options }, call) => ({
      results: unlessAllFailed(await extractAll(file_paths, options, call)),
    }),
  },

  web_fetch_and_parse_urls: {
    description: "Download web pages or PDFs, save their text, and get the beginning of each.",
    parameters: { output_parent: "The folder under which the files go" },
    idempotent: true,
    async run({ urls, output_parent = "." }, call) {
      const downloaded = await downloadAll(urls, posix.join(output_parent, "downloads"), call);
      const paths = downloaded.flatMap(({ handle }) => handle ?? []);
      const output_dir = posix.join(output_parent, "text_output");
      const extracted = await extractAll(paths, { output_dir }, call);
      return { downloaded, extracted: unlessAllFailed(extracted) };
    },
  },
};

async function extractAll(
  paths: readonly string[],
  options: Options,
  call: Call,
): Promise<Result<"extract_text_from_files">["results"][number][]> {
  const results = [];
  for (const file_path of paths) {
    call.signal.throwIfAborted();
    const outcome = await extract(file_path, options, call).catch((error: unknown) => ({
      error: messageOf(error),
    }));
    results.push({ file_path, ...outcome });
  }
  return results;
}

async function extract(
  path: string,
  { output_dir: folder = "text_output", summary_length: given }: Options,
  { workspace, fullOutput }: Call,
): Promise<Result<"extract_text_from_file">> {
  const summary_length = given ?? (fullOutput ? Infinity : 5000);
  if (summary_length < 0) throw new Error("summary_length cannot be negative");
  const text = await textOf(path, workspace.read(path));
  const name = posix.parse(path).name.replace(/-[\da-f]{10}$/, "");
  return {
    local_filename: saveAs(workspace, { folder, name, extension: "txt" }, text),
    summary: startOf(text, summary_length),
  };
}

async function textOf(path: string, bytes: Buffer): Promise<string> {
  const start = bytes.toString("utf8", 0, 1024);
  if (/\.pdf$/i.test(path) || start.startsWith("%PDF-"))
    return (await pagesOfPdf(path, bytes)).join("\n\n").trim();
  const { decodeText, textOfHtml } = await import("../web/html.js");
  if (/\.x?html?$/i.test(path) || /^\s*<(!doctype )?html/i.test(start)) return textOfHtml(bytes);
  const text = decodeText(bytes);
  if (text.includes("\0")) throw new Error(`${path} is not a PDF, HTML or text file`);
  return text;
}
