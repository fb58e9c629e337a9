import { reportInto, type Diagnostic } from "../diagnostics/diagnostic.js";
import type { CheckedProgram } from "../project.js";
import type { Span } from "../syntax/source.js";
import { bundle } from "./bundle.js";
import { Layout } from "./layout.js";
import { emitTypeScript } from "./typescript/index.js";

export interface OutputFile {
  /** In the out folder, with `/` between its parts. */
  readonly path: string;
  readonly text: string;
  readonly kind: "typescript" | "source-map" | "bundle";
  /** The file that it was made from. */
  readonly source: Span;
}

export interface EmitResult {
  readonly files: readonly OutputFile[];
  readonly diagnostics: readonly Diagnostic[];
}

/** Turns programs that have no errors into files. */
export async function emit(
  programs: readonly CheckedProgram[],
  { bundles = true }: { bundles?: boolean } = {},
): Promise<EmitResult> {
  const emitted = await Promise.all(programs.map((program) => emitProgram(program, bundles)));
  const files = new Map<string, OutputFile>();
  const diagnostics: Diagnostic[] = [];
  for (const file of emitted.flat()) {
    // Some file systems take two spellings for one name.
    const earlier = files.get(file.path.toLowerCase());
    if (!earlier) files.set(file.path.toLowerCase(), file);
    else if (earlier.text !== file.text && file.kind === "typescript") {
      reportInto(diagnostics)(
        "output-conflict",
        file.source,
        `Two different modules would be written to \`${file.path}\`.`,
        {
          help: "Rename one, or build the folder that holds both, so that its tree is mirrored.",
          related: [{ span: earlier.source, message: "the other one" }],
        },
      );
    }
  }
  return { files: [...files.values()], diagnostics };
}

async function emitProgram({ analysis, root }: CheckedProgram, withBundle: boolean): Promise<OutputFile[]> {
  const layout = new Layout(root);
  const { entry } = analysis.program;
  const modules = emitTypeScript(analysis, layout);
  const files = modules.flatMap(({ path, text, sourceMap, span }): OutputFile[] => [
    { path, text, kind: "typescript", source: span },
    { path: `${path}.map`, text: sourceMap, kind: "source-map", source: span },
  ]);
  if (!withBundle) return files;
  return [
    ...files,
    {
      path: `${layout.outputOf(entry)}.mjs`,
      text: await bundle(analysis, modules),
      kind: "bundle",
      source: entry.span,
    },
  ];
}
