import type { FileReader } from "../../compiler/1-parse/sources.js";
import type { InputFile } from "../../compiler/project.js";
import { namesCredential } from "../../runtime/journal/credentials.js";

/** What the compiler has read, by path. Bytes are in base64. */
interface Files {
  readonly texts: Record<string, string | undefined>;
  readonly bytes: Record<string, string | undefined>;
  readonly folders: Record<string, string[]>;
}

/** All that is needed to compile a program again, as JSON. */
export interface ProgramCopy extends InputFile, Files {}

/** `files` fills as the reader is used. */
export function recording(source: FileReader): { reader: FileReader; files: Files } {
  const files: Files = { texts: {}, bytes: {}, folders: {} };
  const reader: FileReader = {
    read: (file) => (files.texts[file] = source.read(file)),
    readBytes(file) {
      const bytes = source.readBytes?.(file);
      files.bytes[file] = bytes && Buffer.from(bytes).toString("base64");
      return bytes;
    },
    list: (folder) => (files.folders[folder] = source.list(folder)),
  };
  return { reader, files };
}

export function readerOf({ texts, bytes, folders }: Files): FileReader {
  return {
    read: (file) => texts[file],
    readBytes: (file) => (bytes[file] === undefined ? undefined : Buffer.from(bytes[file], "base64")),
    list: (folder) => folders[folder] ?? [],
  };
}

/** A name with a value after it that has a digit and no placeholder, as a key has and a type does not. */
const SETTING =
  /([\w-]{1,60})["']?[ \t]*[:=][ \t]*["']?(?:Bearer |Basic )?(?=[\w+/=.-]{0,200}\d)[\w+/=.-]{8}/g;

/** What a run stores. Nothing if a credential is written in the source, since a run's folder holds no secret. */
export function storedText(copy: ProgramCopy): string | undefined {
  const hasCredential = Object.values(copy.texts).some((text = "") =>
    [...text.matchAll(SETTING)].some(([, name = ""]) => namesCredential(name)),
  );
  return hasCredential ? undefined : JSON.stringify(copy);
}
