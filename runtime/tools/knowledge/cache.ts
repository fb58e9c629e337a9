import { hash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { writeWhole } from "../../files/whole.js";

/** Values on the disk, by key. One that cannot be read is computed again. */
export class Cache<T> {
  constructor(private readonly folder: string | undefined) {}

  async read(key: string): Promise<T | undefined> {
    if (this.folder === undefined) return undefined;
    return await readFile(join(this.folder, hash("sha256", key)))
      .then(deserialize)
      .catch(() => undefined);
  }

  async write(key: string, value: T): Promise<T> {
    if (this.folder === undefined) return value;
    await writeWhole(join(this.folder, hash("sha256", key)), serialize(value));
    // It holds the text of the documents, which `git add .` must not pick up.
    await writeFile(join(this.folder, ".gitignore"), "*\n");
    return value;
  }
}
