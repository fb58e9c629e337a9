import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { accessSync, constants, lstatSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { HTTPException } from "hono/http-exception";
import { lineOf, type Span } from "../../compiler/1-parse/source.js";
import { isPromptPart, isYamlPath, type FileReader } from "../../compiler/1-parse/sources.js";
import { pathFrom } from "../../compiler/support/paths.js";
import { MAX_FILE_LENGTH } from "../../runtime/files/yaml.js";
import { JOURNAL } from "../../runtime/journal/index.js";
import { disk, write } from "../system/files.js";
import type { Place, SavedFile } from "./protocol.js";

/** The folder that the studio serves. Every path goes through here, so that none leads out of it, by `..` or by a link. */
export class Folder {
  readonly root: string;

  constructor(path: string) {
    this.root = realpathSync(path);
  }

  /** The absolute path of a name from the page. Answers 403 if it is outside. */
  pathOf(name: string): string {
    const path = resolve(this.root, name);
    if (this.holds(path)) return path;
    throw new HTTPException(403, { message: `${name} is outside the folder that the studio serves.` });
  }

  nameOf(path: string): string {
    return pathFrom(this.root, path);
  }

  holds(path: string): boolean {
    const isInside = (each: string | undefined): boolean => {
      const way = each === undefined ? ".." : relative(this.root, each);
      return way.split(sep)[0] !== ".." && !isAbsolute(way);
    };
    return isInside(path) && isInside(realPathOf(path));
  }

  placeOf(span: Span): Place {
    return { file: this.nameOf(span.file.path), from: span.start, to: span.end, line: lineOf(span) };
  }

  /** The folder as the compiler sees it. What is outside is not there. */
  reader(): FileReader {
    return {
      read: (path) => (this.holds(path) ? disk.read(path) : undefined),
      readBytes: (path) => (this.holds(path) ? disk.readBytes?.(path) : undefined),
      list: (folder) => (this.holds(folder) ? disk.list(folder) : []),
    };
  }

  /** Undefined if there is no such file. */
  read(name: string): SavedFile | undefined {
    const path = this.editablePathOf(name);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw new HTTPException(400, { message: `${name} is not a file.` });
    if (stats.size > MAX_FILE_LENGTH)
      throw new HTTPException(413, { message: `${name} has more than ${MAX_FILE_LENGTH} bytes.` });
    const bytes = readFileSync(path);
    // Any other encoding would not be saved as it was read.
    if (isUtf8(bytes) && !bytes.includes(0)) return savedFile(bytes.toString());
    throw new HTTPException(415, { message: `${name} is not UTF-8 text. Save it with the UTF-8 encoding.` });
  }

  /** Answers 409 unless the file is still the given version, or with none given, still absent. */
  save(name: string, text: string, version: string | undefined): SavedFile {
    const current = this.read(name);
    if (current?.version !== version)
      throw new HTTPException(409, {
        message: `${name} ${version ? "has changed on disk" : "exists already"}.`,
      });
    if (current?.text === text) return current;
    const path = realPathOf(this.editablePathOf(name))!;
    if (current) accessSync(path, constants.W_OK);
    write(path, text, { flush: true });
    return savedFile(text);
  }

  /** Of the folder's files, the page itself may have only programs, prompts and examples. */
  editablePathOf(name: string): string {
    const path = this.pathOf(name);
    const isPart = (each: string): boolean => isPromptPart(each) && basename(each).toLowerCase() !== JOURNAL;
    return isPart(path) && isPart(realPathOf(path)!) ? path : this.yamlPathOf(name);
  }

  yamlPathOf(name: string): string {
    const path = this.pathOf(name);
    if (isYamlPath(path) && isYamlPath(realPathOf(path)!)) return path;
    throw new HTTPException(403, { message: `${name} is not a .yaml or .yml file.` });
  }
}

function savedFile(text: string): SavedFile {
  return { text, version: createHash("sha256").update(text).digest("base64url") };
}

/** With its links followed, for a file that may not be there yet. Undefined if a link on the way leads nowhere. */
function realPathOf(path: string): string | undefined {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync(path);
    const above = realPathOf(dirname(path));
    return above && join(above, basename(path));
  } catch {
    return undefined;
  }
}
