import { basename, posix } from "node:path";
import { withoutYamlEnding } from "../1-parse/sources.js";
import { pathFrom } from "../support/paths.js";
import type { Source } from "./typescript/file.js";

/** Where files go in the out folder, which mirrors the tree under `root`. Paths use `/` on every system. */
export class Layout {
  /** `called` has the paths of the build's modules. One that is also an entry compiles to other code as that. */
  constructor(
    private readonly root: string,
    private readonly called: ReadonlySet<string> = new Set(),
    private readonly copies?: { readonly entry: Source; readonly of: ReadonlySet<Source> },
  ) {}

  /** The code of these modules depends on the untrusted text that this entry file gives them, so they are its own. */
  withCopiesFor(entry: Source, modules: ReadonlySet<Source>): Layout {
    return new Layout(this.root, this.called, { entry, of: modules });
  }

  /** What the source file is called in the output, wherever the project is checked out. */
  sourceOf({ file }: Source): string {
    return pathFrom(this.root, file.path);
  }

  stemOf({ file }: Source): string {
    return withoutYamlEnding(basename(file.path)).replace(/\.[cm]?ts$/, ".types");
  }

  /** Without an extension. A module above the root, or on another drive, must still land inside the out folder. */
  outputOf(source: Source): string {
    const folder = posix
      .dirname(this.sourceOf(source))
      .replace(/(?<=^|\/)\.\.(?=\/|$)/g, "_parent")
      .replace(/^([A-Za-z]):/, "_$1");
    const role = source.isEntry && this.called.has(source.file.path) ? "entry" : source.variant;
    const entry = !source.isEntry && this.copies?.of.has(source) && this.sourceOf(this.copies.entry);
    const variant =
      (role === undefined ? "" : `.${role}`) + (entry ? `.for-${withoutYamlEnding(entry)}` : "");
    return posix.join(folder, this.stemOf(source) + variant.replace(/[/\\<>:"|?*#%]/g, "_"));
  }

  importPath(from: Source, to: Source): string {
    const path = posix.relative(posix.dirname(`/${this.outputOf(from)}`), `/${this.outputOf(to)}`);
    return `${path.startsWith("../") ? "" : "./"}${path}.js`;
  }
}
