import { basename, posix, relative, sep } from "node:path";
import type { Workflow } from "../ir/workflow.js";

/** Where files go in the out folder, which mirrors the tree under `root`. Paths use `/` on every system. */
export class Layout {
  constructor(private readonly root: string) {}

  /** What the source file is called in the output, wherever the project is checked out. */
  sourceOf({ file }: Workflow): string {
    return relative(this.root, file.path).replaceAll(sep, "/");
  }

  stemOf({ file }: Workflow): string {
    return basename(file.path).replace(/\.ya?ml$/i, "");
  }

  /** Without an extension. A module above the root must still land inside the out folder. */
  outputOf(workflow: Workflow): string {
    const folder = posix.dirname(this.sourceOf(workflow)).replace(/(?<=^|\/)\.\.(?=\/|$)/g, "_parent");
    const variant = workflow.resultName === undefined ? "" : `.${workflow.resultName}`;
    return posix.join(folder, this.stemOf(workflow) + variant.replace(/[/\\]/g, "_"));
  }

  importPath(from: Workflow, to: Workflow): string {
    const path = posix.relative(posix.dirname(`/${this.outputOf(from)}`), `/${this.outputOf(to)}`);
    return `${path.startsWith("../") ? "" : "./"}${path}.js`;
  }
}
