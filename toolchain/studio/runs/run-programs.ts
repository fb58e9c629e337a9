import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { emitBundle } from "../../../compiler/6-emit/index.js";
import { check, type CheckedProgram } from "../../../compiler/project.js";
import { pathFrom } from "../../../compiler/support/paths.js";
import { bundleHash } from "../../../runtime/hosts/cli/process.js";
import { programKey } from "../../../runtime/hosts/run-folders.js";
import { shortHash } from "../../../runtime/journal/hash.js";
import type { History } from "../../../runtime/journal/index.js";
import { loadProgram } from "../../system/load.js";
import { readerOf, type ProgramCopy } from "../../system/program-copy.js";
import { callsIn } from "../calls.js";
import type { Folder } from "../folder.js";
import { keepLatest } from "./latest.js";
import type { RunPlace } from "./places.js";
import type { Compiled, Programs } from "./programs.js";
import type { RunProgram } from "./protocol.js";

const KEPT = 16;

export interface OwnProgram extends Compiled {
  readonly shown: RunProgram;
  /** Those that a journal may know it by. */
  hashes?: Promise<(string | undefined)[]>;
}

/** Finds the program that a run ran: its stored copy, or else a file that compiles to the hash in its journal. */
export class RunPrograms {
  /** By the hash of the copy. Undefined if it does not compile as a workflow. */
  private readonly compiled = new Map<string, OwnProgram | undefined>();

  constructor(
    private readonly folder: Folder,
    private readonly place: RunPlace,
    private readonly programs: Programs,
  ) {}

  /** A server keeps its programs beside its runs, for as long as one may go on. */
  async stored(run: string, { setup: { program: hash } }: History): Promise<OwnProgram | undefined> {
    if (!/^[\w-]+$/.test(hash)) return undefined;
    const { place } = this;
    const json =
      (await place.store.load(place.keyOf(programKey(run, hash)))) ??
      (await place.store.load(place.keyOf(join(`${dirname(run)}.versions`, hash))));
    return json && this.compile(json.toString());
  }

  /** It builds each file of the workflow's name, so it is slow the first time. */
  async recognized(run: string, history: History): Promise<OwnProgram | undefined> {
    for (const file of this.filesFor(run, history)) {
      try {
        const own = this.compile(JSON.stringify(this.programs.compile(file).copy));
        if (own && (await (own.hashes ??= hashesOf(own.checked))).includes(history.setup.program)) return own;
      } catch {
        // A file that does not build is not the one that ran.
      }
    }
    return undefined;
  }

  /** The files that might resume or replay a run: the one that it ran, or else those of its workflow's name. */
  filesFor(run: string, { setup }: History, own?: OwnProgram): string[] {
    const { folder } = this;
    const path = own?.copy.path;
    if (path !== undefined && folder.holds(path) && existsSync(path)) return [folder.nameOf(path)];
    return this.programs.named(setup.workflow, join(folder.root, run));
  }

  /** Where a file of the program is today, if its entry file is `file`. */
  pathToday({ copy }: OwnProgram, file: string, path: string): string {
    const entry = this.folder.pathOf(file);
    return path === copy.path ? entry : join(dirname(entry), relative(dirname(copy.path), path));
  }

  isEdited(own: OwnProgram, file: string): boolean {
    const reader = this.folder.reader();
    return Object.entries(own.copy.texts).some(
      ([path, text]) => reader.read(this.pathToday(own, file, path)) !== text,
    );
  }

  private compile(json: string): OwnProgram | undefined {
    const key = shortHash(json);
    const own = this.compiled.has(key) ? this.compiled.get(key) : programIn(json, key);
    keepLatest(this.compiled, key, own, KEPT);
    return own;
  }
}

function programIn(json: string, key: string): OwnProgram | undefined {
  try {
    const copy: ProgramCopy = JSON.parse(json);
    const { path, root } = copy;
    const { programs, diagnostics } = check([{ path, root }], readerOf(copy), { insist: true });
    const [checked] = programs;
    if (!checked || diagnostics.some(({ severity }) => severity === "error")) return undefined;
    const nameOf = (each: string): string => pathFrom(dirname(path), each);
    const texts = checked.analysis.program.workflows.map(({ file }) => [nameOf(file.path), file.text]);
    const shown = {
      key,
      entry: nameOf(path),
      texts: Object.fromEntries(texts),
      calls: callsIn(programs, nameOf),
    };
    return { checked, copy, shown };
  } catch {
    // A damaged copy must not hide the journal.
    return undefined;
  }
}

/** The hash that `spexc run` and a built bundle record. */
export async function standaloneHash(checked: CheckedProgram): Promise<string> {
  const { text = "" } = await emitBundle(checked, "standalone");
  return bundleHash(Buffer.from(text));
}

/** Of the command line, of a server or an evaluation, and of the library. */
async function hashesOf(checked: CheckedProgram): Promise<(string | undefined)[]> {
  const { hash, workflow } = await loadProgram(checked);
  return [await standaloneHash(checked), hash, workflow.definition.version];
}
