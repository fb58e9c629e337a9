import { isUtf8 } from "node:buffer";
import type { Workspace } from "../sandbox/workspace.js";

/** A text file to edit. Its text has plain line feeds, and `save` restores its byte order mark and line endings. */
export interface TextFile {
  readonly path: string;
  readonly text: string;
  save(text: string): void;
}

export function openText(workspace: Workspace, path: string): TextFile {
  const bytes = workspace.read(path);
  if (!isUtf8(bytes)) throw new Error(`${path} is not UTF-8 text, so an edit would damage it`);
  const whole = bytes.toString();
  const mark = whole.startsWith("\uFEFF") ? "\uFEFF" : "";
  // A file of mixed endings is taken as it is, so that an edit changes no other line.
  const ending = whole.includes("\r\n") && !/(?<!\r)\n/.test(whole) ? "\r\n" : "\n";
  return {
    path: workspace.resolve(path),
    text: whole.slice(mark.length).replaceAll(ending, "\n"),
    save: (text) =>
      void workspace.write(path, mark + (ending === "\n" ? text : text.replaceAll(/\r?\n/g, ending))),
  };
}

/** The lines of a text, where a final line feed starts none. */
export function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}
