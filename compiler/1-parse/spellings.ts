import { basename, dirname, join, sep } from "node:path";
import { obtain } from "../../runtime/core/index.js";
import type { Details } from "../diagnostics/diagnostic.js";
import { ancestorsOf } from "../support/paths.js";

/** Finds the case of a path on disk. macOS and Windows ignore case, and Linux does not. */
export class Spellings {
  private readonly given = new Set<string>();
  private readonly listings = new Map<string, Map<string, string[]>>();

  constructor(private readonly list: (folder: string) => string[]) {}

  /** Accepts a path and its parent folders as written. Returns whether it is new. */
  accept(path: string): boolean {
    if (this.given.has(path)) return false;
    for (const each of ancestorsOf(path)) this.given.add(each);
    return true;
  }

  /** Drops the cached folder listings. */
  forget(): void {
    this.listings.clear();
  }

  isWrong(path: string): boolean {
    return this.onDisk(path) !== path;
  }

  /** The fix for the text that named a path, if the file or folder exists in another case. */
  correction(written: string, path: string): Details | undefined {
    const real = this.onDisk(path);
    if (real === path || this.namesLike(real).length === 0) return undefined;
    const [right, names] = [real.split(sep), written.split(/([\\/]+)/)];
    // From the end, since the text may start anywhere. Every second part is a separator.
    for (let index = names.length - 1; index >= 0; index -= 2)
      if (folded(names[index] ?? "") === folded(right.at(-1) ?? "")) names[index] = right.pop() ?? "";
    const replacement = names.join("");
    return { help: `Capitals count in a path, as they do on Linux. Write \`${replacement}\`.`, replacement };
  }

  private onDisk(path: string): string {
    const [folder, name] = [dirname(path), basename(path)];
    if (this.given.has(path) || folder === path) return path;
    const above = this.onDisk(folder);
    const alike = this.namesLike(join(above, name));
    // macOS may store a name in decomposed Unicode form, while git composes it.
    const real = alike.some((each) => each.normalize() === name.normalize()) ? name : (alike[0] ?? name);
    return above === folder && real === name ? path : join(above, real);
  }

  private namesLike(path: string): readonly string[] {
    const listing = obtain(this.listings, dirname(path), () => {
      const names = new Map<string, string[]>();
      for (const name of this.list(dirname(path)).map((each) => basename(each)))
        obtain(names, folded(name), () => []).push(name);
      return names;
    });
    return listing.get(folded(basename(path))) ?? [];
  }
}

function folded(name: string): string {
  return name.toUpperCase().toLowerCase().normalize();
}
