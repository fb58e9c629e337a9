import { posix } from "node:path";
import type { Definition, FileValue } from "../../core/index.js";
import { localStore } from "../../storage/folder.js";
import { toExactJson } from "../../tools/custom/functions/call.js";
import { markOf } from "../../tools/custom/functions/packed.js";
import { loadFiles } from "../files/load.js";
import type { RunOptions } from "../run/index.js";
import { checkInputNames } from "../run/preflight.js";
import type { StoreOption } from "./options.js";

/** A path, or the content itself. Only a path and a `File` have a name. */
export type FileSource = string | Blob | Uint8Array;

/** What an application passes for an input. A list of files may also be one folder or pattern. */
export type Given<Input> = Input extends FileValue
  ? FileSource
  : Input extends readonly FileValue[]
    ? string | readonly FileSource[]
    : Input extends object
      ? { [Key in keyof Input]: HoldsFiles<Input[Key]> extends true ? Given<Input[Key]> : Input[Key] }
      : Input;

/** The depth is limited, since a type may be recursive. */
type HoldsFiles<T, Depth extends 0[] = []> = true extends (
  T extends FileValue
    ? true
    : Depth["length"] extends 4
      ? false
      : T extends readonly (infer Item)[]
        ? HoldsFiles<Item, [...Depth, 0]>
        : T extends object
          ? HoldsFiles<T[keyof T], [...Depth, 0]>
          : false
)
  ? true
  : false;

/** The content of a file value in the result of the run in `runDir`. */
export async function readFile(
  runDir: string,
  file: FileValue,
  { store = localStore }: StoreOption = {},
): Promise<File> {
  const { readContent } = await import("../files/index.js");
  const bytes = await readContent(store, runDir, file);
  return new File([new Uint8Array(bytes)], posix.basename(file.name), { type: file.media_type });
}

/** The run takes a copy of its inputs, which is what its journal will hold. */
export async function inputsFrom(
  definition: Definition,
  given: unknown,
  notify: (message: string) => void,
): Promise<Pick<RunOptions, "inputs" | "sources" | "searches">> {
  const blobs = new Map<string, Blob>();
  const markContent = (value: unknown): string | undefined => {
    if (!definition.usesFiles || !(value instanceof Blob || value instanceof Uint8Array)) return undefined;
    const mark = markOf(blobs.size);
    blobs.set(mark, value instanceof Blob ? value : new Blob([new Uint8Array(value)]));
    return mark;
  };
  const inputs = JSON.parse(toExactJson(given ?? {}, "the input", markContent));
  checkInputNames(definition, inputs);
  const files = await loadFiles(definition);
  return (await files?.readFileInputs(definition, inputs, { folder: "", blobs, notify })) ?? { inputs };
}
