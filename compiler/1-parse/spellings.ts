import { basename, dirname, join, sep } from "node:path";
import { obtain } from "../../runtime/core/index.js";
import type { Details } from "../diagnostics/diagnostic.js";
import { ancestorsOf } from "../support/paths.js";

/** Tells how a path is spelt on the disk. macOS and Windows find a file under other capitals too, and Linux does not. */
export class Spellings {
  private readonly given = new Set<string>();
  private readonly listings = new Map<string, Map<string, string[]>>();

  constructor(private readonly list: (folder: string) => string[]) {}

  /** Takes a path as it is, with the folders above it. Gives whether it is new. */
  accept(path: string): boolean {
    if (this.given.has(path)) return false;
    for (const each of ancestorsOf(path)) this.given.add(each);
    return true;
  }

  /** Has the folders listed again. */
  forget(): void {
    this.listings.clear();
  }

  isWrong(path: string): boolean {
    return this.onDisk(path) !== path;
  }

  /** How to mend the text that named a path, if a file or folder is there under other capitals. */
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
    // macOS may keep an accent apart from its letter, which git puts together again.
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
