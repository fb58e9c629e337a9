import { existsSync, mkdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, parse, posix } from "node:path";
import { filesIn, isList, mapFiles, type Value, type ValueMap } from "../../runtime/core/index.js";
import { relativeName } from "../../runtime/hosts/files/names.js";
import { safeName } from "../../runtime/hosts/run-folders.js";
import { disk } from "../system/files.js";
import type { Masking } from "./masking.js";
import type { Recording } from "./recording.js";

/** The files that a saved test or row needs, in a new folder beside the file that it is added to. */
export class SideFiles {
  private readonly files = new Map<string, Buffer>();
  /** From the folder of that file. */
  private readonly place: string;

  constructor(
    private readonly beside: string,
    name: string,
    private readonly masking: Masking,
  ) {
    const first = `${parse(beside).name}.files/${safeName(name)}`;
    this.place = first;
    for (let count = 2; existsSync(join(dirname(beside), this.place)); count += 1)
      this.place = `${first}-${count}`;
  }

  /** Returns its path from that folder. */
  add(group: string, name: string, bytes: Buffer): string {
    const masked = this.masking.file(name, bytes);
    for (let count = 1; ; count += 1) {
      const path = posix.join(
        this.place,
        safeName(group) + (count > 1 ? `-${count}` : ""),
        relativeName(name),
      );
      if (this.files.get(path)?.equals(masked) === false) continue;
      this.files.set(path, masked);
      return path;
    }
  }

  /** The run's inputs, masked, and with a path in place of each file. */
  inputsOf({ history, contents }: Recording): ValueMap {
    const withPaths = (input: string, value: Value): Value => {
      const paths = mapFiles(value, ({ name, digest }) =>
        this.add(input, name, contents.get(digest) ?? Buffer.of()),
      );
      // Only a folder gives its files names with a slash.
      const isTree = isList(value) && filesIn(value).some(({ name }) => name.includes("/"));
      return isTree ? posix.join(this.place, safeName(input)) : paths;
    };
    const entries = Object.entries(history.setup.inputs).map(([name, value]) => [
      name,
      withPaths(name, value),
    ]);
    return this.masking.value(Object.fromEntries(entries));
  }

  /** Writes the files, and takes them back if `use` throws. Returns their folder, if there are any. */
  async writeFor(use: () => Promise<void> | void): Promise<string | undefined> {
    const folder = join(dirname(this.beside), this.place);
    try {
      for (const [path, bytes] of this.files) {
        mkdirSync(dirname(join(dirname(this.beside), path)), { recursive: true });
        writeFileSync(join(dirname(this.beside), path), bytes, { flag: "wx" });
      }
      await use();
    } catch (error) {
      rmSync(folder, { recursive: true, force: true });
      if (this.files.size > 0 && disk.list(dirname(folder)).length === 0) rmdirSync(dirname(folder));
      throw error;
    }
    return this.files.size > 0 ? folder : undefined;
  }
}
