import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import {
  contentIdsIn,
  isFile,
  messageOf,
  pathOf,
  type FileValue,
  type ToolRequest,
  type ToolResult,
} from "../../core/index.js";
import { mapTexts } from "../../journal/search.js";
import { realPathOf } from "../../sandbox/mounts.js";
import { Paths } from "../../sandbox/paths.js";
import { EVERYWHERE, Workspace } from "../../sandbox/workspace.js";
import type { CallFiles, Caller, Toolbox } from "../../tools/toolbox.js";
import { Copies } from "./copies.js";
import type { RunFiles } from "./run-files.js";

/** The end of a path, from the first character that a command or code may escape. */
const MAY_BE_ESCAPED = /[^\p{L}\p{N} _.,/-].*/su;

/**
 * Lets tools read and make file values. While a call runs, each file that it is given has a copy in the
 * workspace. No snapshot records the copies, so the workspace does not grow with the number of documents.
 */
export function withFiles(toolbox: Toolbox, files: RunFiles, folder: string): Toolbox {
  const root = realPathOf(folder);
  const copies = new Copies(new Workspace(new Paths(root, [], [])), files);

  /** A model may give a tool that only reads the name of a file for its path, unless the workspace has such a file. */
  async function withPathsForNames(request: ToolRequest): Promise<ToolRequest> {
    if (!(await toolbox.list()).some(({ name, readOnly }) => name === request.name && readOnly))
      return request;
    const pathFor = (text: string): string => {
      const [file, other] = request.files?.filter(({ name }) => name === text) ?? [];
      return file && !other && !existsSync(join(root, text)) ? pathOf(file) : text;
    };
    const paths = Object.entries(request.arguments).filter(([key]) => /path|file/i.test(key));
    return {
      ...request,
      arguments: { ...request.arguments, ...mapTexts(Object.fromEntries(paths), pathFor) },
    };
  }

  /** The result once the call's outputs are out of the copies' folders. An edit of a copy would be lost, so it is an error. */
  function settled(result: ToolResult, held: readonly FileValue[], caller: Caller): ToolResult {
    try {
      const moves = held.flatMap((file) => copies.moveOutputs(file));
      if (moves.length > 0) caller.onTouched?.([EVERYWHERE]);
      const edited = held.find((file) => copies.isEdited(file));
      if (edited)
        throw new Error(
          `it changed its temporary copy of ${edited.name}, and that change is discarded. Copy the file to another path, and change that`,
        );
      if (moves.length === 0 || "error" in result) return result;
      const moved = (text: string): string =>
        moves.reduce((all, [from, to]) => all.split(from).join(to), text);
      return { ...result, value: mapTexts(result.value, moved) };
    } catch (error) {
      caller.onTouched?.([EVERYWHERE]);
      return "error" in result ? result : { error: `the tool ran, but ${messageOf(error)}`, outcome: "done" };
    }
  }

  async function call(
    written: ToolRequest,
    signal: AbortSignal | undefined,
    caller: Caller,
  ): Promise<ToolResult> {
    const request = written.files ? await withPathsForNames(written) : written;
    // A path holds the hash of the content, so a model can write only one that it was told.
    const given = filesNamedIn(JSON.stringify([request.arguments, request.files?.map(pathOf)]), files);
    const made: FileValue[] = [];
    const own: CallFiles = {
      copies: [...given.keys()],
      onHost: (value) => mapTexts(value, (each) => (given.has(each) ? join(root, each) : each)),
      async keep(content) {
        const file = await files.keep(content);
        return (made.push(file), file);
      },
      async open(path) {
        const file = given.get(path) ?? (await fileAt(path));
        return { name: posix.basename(file.name), type: file.media_type, bytes: await files.read(file) };
      },
    };
    const fileAt = async (path: string): Promise<FileValue> => {
      const found = await call({ name: "fs_file", arguments: { path }, files: request.files }, signal, {
        step: caller.step,
      });
      if ("value" in found && isFile(found.value)) return found.value;
      throw new Error("error" in found ? found.error : `${path} is not a file`);
    };

    const held: FileValue[] = [];
    try {
      try {
        for (const file of given.values()) {
          await copies.add(file);
          held.push(file);
        }
      } catch (error) {
        return { error: `not run: ${messageOf(error)}` };
      }
      const result = settled(await toolbox.call(request, signal, { ...caller, files: own }), held, caller);
      if (!("error" in result)) return made.length > 0 ? { ...result, files: made } : result;
      const named = (error: string, [path, { name }]: [string, FileValue]): string =>
        [join(root, path), `/workspace/${path}`, path].reduce(
          (all, each) => all.split(each).join(name),
          error,
        );
      return { ...result, error: [...given].reduce(named, result.error) };
    } finally {
      for (const file of held) copies.remove(file);
    }
  }

  return {
    checkReady: (names) => toolbox.checkReady(names),
    list: () => toolbox.list(),
    close: () => toolbox.close(),
    call,
  };
}

/** By their paths. Several files may have one content, and a command escapes some characters of a name. */
function filesNamedIn(text: string, files: RunFiles): Map<string, FileValue> {
  const candidates = contentIdsIn(text).flatMap((id) => files.withContent(id));
  return new Map(
    candidates
      .map((file) => [pathOf(file), file] as const)
      .filter(([path]) => text.includes(path.replace(MAY_BE_ESCAPED, ""))),
  );
}
