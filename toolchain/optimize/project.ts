import { basename, dirname, join } from "node:path";
import type { SourceFile } from "../../compiler/1-parse/source.js";
import { withoutYamlEnding, type FileReader } from "../../compiler/1-parse/sources.js";
import type { Diagnostic } from "../../compiler/diagnostics/diagnostic.js";
import { check, type CheckedProgram } from "../../compiler/project.js";
import { obtain, toJson, type ValueMap } from "../../runtime/core/index.js";
import { disk } from "../system/files.js";
import { applyEdit, Refusal, type Edit } from "../yaml-edit/index.js";
import { tunedSteps, type TunedStep } from "./steps.js";

/** What a candidate has in place of the author's. Its examples come after the author's own. */
export interface StepChange {
  readonly instruction?: string;
  readonly examples?: readonly { readonly item: string; readonly row: ValueMap }[];
  readonly model?: string;
}

export type Changes = ReadonlyMap<TunedStep, StepChange>;

export interface Version {
  readonly changes: Changes;
  /** The texts that differ from the author's, by path. */
  readonly files: ReadonlyMap<string, string>;
  readonly program: CheckedProgram;
}

export function withChange(changes: Changes, step: TunedStep, change: StepChange): Changes {
  return new Map([...changes, [step, { ...changes.get(step), ...change }]]);
}

/** The workflow's files as they were when the command began, and the versions that can be made of them. */
export class Project {
  readonly original: Version;
  readonly steps: readonly TunedStep[];
  private readonly texts = new Map<string, string | undefined>();
  private readonly known: readonly Diagnostic[];
  private readonly newFiles = new Map<TunedStep, string>();

  constructor(program: CheckedProgram) {
    this.original = { changes: new Map(), files: new Map(), program };
    this.steps = tunedSteps(program.analysis);
    this.known = check([program], this.readerOf(new Map())).diagnostics;
  }

  /** As it was saved, with any byte order mark and carriage returns. */
  textAt(path: string): string | undefined {
    if (!this.texts.has(path)) this.texts.set(path, disk.read(path));
    return this.texts.get(path);
  }

  changedOnDisk(): string[] {
    return [...this.texts].flatMap(([path, text]) => (disk.read(path) === text ? [] : path));
  }

  /** The reason, if the changes cannot be written, or bring an error or a warning that the author's files do not have. */
  versionWith(changes: Changes): Version | { refusal: string } {
    const files = new Map<string, string>();
    try {
      for (const [step, change] of changes) this.apply(step, change, files);
    } catch (error) {
      if (error instanceof Refusal) return { refusal: error.message };
      throw error;
    }
    const { programs, diagnostics } = check([this.original.program], this.readerOf(files));
    const count = (all: readonly Diagnostic[], code: string): number =>
      all.filter((each) => each.code === code).length;
    const added = diagnostics.findLast(
      ({ code, severity }) => severity !== "note" && count(diagnostics, code) > count(this.known, code),
    );
    const [program] = programs;
    return program && !added
      ? { changes, files, program }
      : { refusal: added?.message ?? "It is no workflow." };
  }

  /** The folder from which the paths in a step's examples start. */
  folderOfExamples({ examples, step }: TunedStep): string {
    return dirname((typeof examples === "object" ? examples : step.span.file).path);
  }

  private apply(tuned: TunedStep, change: StepChange, files: Map<string, string>): void {
    const { instruction, examples = [], model } = change;
    const { path, step } = tuned;
    const { file } = step.span;
    const edit = (made: Edit): unknown =>
      files.set(file.path, applyEdit(files.get(file.path) ?? file.text, made).text);
    const set = (key: string, value: string): unknown => edit({ kind: "set", path: [...path, key], value });

    if (instruction !== undefined && tuned.instruction.file)
      files.set(tuned.instruction.file.path, instruction);
    else if (instruction !== undefined) set("instruction", instruction);
    if (model !== undefined) set("model", model);

    const lines = examples.map(({ row }) => `${toJson(row, { ensureAscii: false })}\n`).join("");
    if (lines === "" || !tuned.examples) return;
    if (tuned.examples === "list")
      for (const [index, { row }] of examples.entries())
        edit({ kind: "insert", path: [...path, "examples", step.examples.length + index], value: row });
    else if (tuned.examples === "new file") {
      const name = this.newFileFor(tuned, file);
      files.set(name, lines);
      set("examples", basename(name));
    } else files.set(tuned.examples.path, tuned.examples.text.replace(/(?<!\n)$/, "\n") + lines);
  }

  /** Beside the step's file, with a name that no file has. */
  private newFileFor(step: TunedStep, { path }: SourceFile): string {
    return obtain(this.newFiles, step, () => {
      const word =
        step.label
          .toLowerCase()
          .match(/[\p{L}\p{N}_]+/gu)
          ?.slice(0, 4)
          .join("-") ?? "task";
      const taken = [...disk.list(dirname(path)), ...this.newFiles.values()].map((each) =>
        each.toLowerCase(),
      );
      for (let number = 1; ; number += 1) {
        const name = `${withoutYamlEnding(basename(path))}.${word}${number > 1 ? `-${number}` : ""}.examples.jsonl`;
        const full = join(dirname(path), name);
        if (!taken.includes(full.toLowerCase()) && this.textAt(full) === undefined) return full;
      }
    });
  }

  private readerOf(files: ReadonlyMap<string, string>): FileReader {
    return {
      ...disk,
      read: (path) => files.get(path) ?? this.textAt(path),
      list: (folder) => {
        const added = [...files.keys()].filter((path) => dirname(path) === folder);
        return [...new Set([...disk.list(folder), ...added])].toSorted();
      },
    };
  }
}
