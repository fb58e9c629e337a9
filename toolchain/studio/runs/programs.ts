import { dirname, relative, sep } from "node:path";
import { HTTPException } from "hono/http-exception";
import { lineOf } from "../../../compiler/1-parse/source.js";
import { entryOf } from "../../../compiler/1-parse/yaml.js";
import { constantOf } from "../../../compiler/3-ir/constant.js";
import { choicesOf, showType } from "../../../compiler/3-ir/types.js";
import { check, type CheckedProgram } from "../../../compiler/project.js";
import { show } from "../../../runtime/core/index.js";
import { Workspace } from "../../ide/index.js";
import { recording, type ProgramCopy } from "../../system/program-copy.js";
import type { Folder } from "../folder.js";
import { yamlFilesIn } from "../listing.js";
import type { Input } from "./protocol.js";

const SEARCH_EVERY_MS = 3000;

export interface Compiled {
  readonly checked: CheckedProgram;
  readonly copy: ProgramCopy;
}

/** The workflows of the folder, as they are saved today. */
export class Programs {
  private readonly workspace: Workspace;
  private found = { at: -Infinity, paths: [] as string[] };

  constructor(private readonly folder: Folder) {
    this.workspace = new Workspace(folder.reader());
  }

  /** Answers 422 for a file that cannot run. `drafts` has texts to use in place of the saved ones, by path. */
  compile(file: string, drafts?: ReadonlyMap<string, string>): Compiled {
    const path = this.folder.pathOf(file);
    const saved = this.folder.reader();
    const { reader, files } = recording({ ...saved, read: (each) => drafts?.get(each) ?? saved.read(each) });
    const input = { path, root: dirname(path) };
    const { programs, diagnostics } = check([input], reader, { insist: true });
    const refuse = (message: string): never => {
      throw new HTTPException(422, { message });
    };
    const error = diagnostics.find(({ severity }) => severity === "error");
    if (error)
      refuse(
        `${this.folder.nameOf(error.span.file.path)} has an error on line ${lineOf(error.span)}: ${error.message}`,
      );
    return { checked: programs[0] ?? refuse(`${file} is not a workflow.`), copy: { ...input, ...files } };
  }

  /** The files of the workflows of this name, the nearest to a folder first. */
  named(workflow: string, near: string): string[] {
    if (performance.now() - this.found.at > SEARCH_EVERY_MS) {
      this.found = { at: performance.now(), paths: yamlFilesIn(this.folder).map(({ path }) => path) };
      this.workspace.refresh();
    }
    const distance = (path: string): number => relative(near, dirname(path)).split(sep).length;
    return this.found.paths
      .filter((path) => {
        const file = this.workspace.file(path);
        const root = file?.text.includes(workflow) ? this.workspace.parse(file) : undefined;
        const name = entryOf(root, "name")?.node;
        return name?.kind === "scalar" && name.text === workflow && entryOf(root, "workflow") !== undefined;
      })
      .toSorted((a, b) => distance(a) - distance(b))
      .map((path) => this.folder.nameOf(path));
  }

  inputsOf(file: string): Input[] {
    const { liveness, program } = this.compile(file).checked.analysis;
    return liveness.inputsOf(program.entry).map(({ variable, type, default: fallback, paths }) => {
      const value = fallback && constantOf(fallback);
      return {
        name: variable.name,
        type: showType(type),
        isRequired: !fallback && !paths,
        default: value === undefined ? undefined : show(value),
        choices: choicesOf(type),
      };
    });
  }
}
