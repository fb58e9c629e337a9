import { posix } from "node:path";
import { addSegment, GenMapping, setSourceContent, toEncodedMap } from "@jridgewell/gen-mapping";
import { builders } from "prettier/doc";
import { Project, type WriterFunction } from "ts-morph";
import type { Span } from "../../1-parse/source.js";
import { generatedNotice } from "../notice.js";
import { enclose, print, quoted, type Doc } from "./code.js";
import { ORIGIN_MARK, type Origin, type OutputModule, type RuntimeName } from "./file.js";

export interface EmittedModule {
  /** In the out folder, with its extension. */
  readonly path: string;
  /** The YAML file's path from the root of the build. */
  readonly source: string;
  readonly span: Span;
  readonly exportName: string;
  readonly text: string;
  readonly sourceMap: string;
  /** A file of types has none, so no failure is ever traced to it. */
  readonly hasSteps: boolean;
  /** Whether it has a schema that a provider may not take as it is. */
  readonly hasRichTypes: boolean;
  readonly hasSchemas: boolean;
  readonly hasLabels: boolean;
}

const RICH_SCHEMAS: readonly RuntimeName[] = [
  "isoDate",
  "isoDateTime",
  "mapWith",
  "nullable",
  "recursive",
  "refined",
  "union",
];

interface ModuleParts {
  readonly exportName: string;
  /** The first constant of the body, if it is not the export. */
  readonly firstName?: string;
  readonly declarations?: readonly Doc[];
  readonly summary?: string;
  /** The part that maps back to the source. */
  readonly body: Doc;
  readonly ending?: string;
}

export function writeModule(file: OutputModule, parts: ModuleParts): EmittedModule {
  const { exportName, firstName = exportName, declarations = [], summary = "", body, ending } = parts;
  const { source, layout } = file;
  const path = `${layout.outputOf(source)}.ts`;
  const lines = print(body)
    .split("\n")
    .map((line) => line.split(ORIGIN_MARK));

  const project = new Project({ useInMemoryFileSystem: true, skipLoadingLibFiles: true });
  // One call for the whole file: each later change would make ts-morph parse it again.
  const written = project.createSourceFile(path, {
    statements: [
      (writer) => writer.writeLine(`// ${generatedNotice(layout.sourceOf(source))}`),
      importOf("spexc/runtime", file.runtimeImports),
      ...Array.from(file.moduleImports, ([from, names]) => importOf(from, names)),
      ...declarations.map(
        (doc): WriterFunction =>
          (writer) =>
            writer.blankLine().write(print(doc)),
      ),
      (writer) =>
        writer
          .blankLineIfLastNot()
          .write(summary)
          .write(lines.map(([text]) => text).join("\n")),
      (writer) => ending && writer.blankLine().write(ending),
      (writer) =>
        writer.blankLine().write(`//# sourceMappingURL=${encodeURIComponent(posix.basename(path))}.map`),
    ],
  });
  const firstLine = written.getVariableStatementOrThrow(firstName).getStartLineNumber() - 1;
  const origins = lines.map((marks) => (marks.length > 1 ? file.origins[Number(marks.at(-1))] : undefined));
  return {
    path,
    source: layout.sourceOf(source),
    span: source.span,
    exportName,
    text: written.getFullText(),
    sourceMap: sourceMapOf(file, path, firstLine, origins),
    hasSteps: file.origins.length > 0,
    hasSchemas: ["z", ...RICH_SCHEMAS].some((name) => file.runtimeImports.has(name)),
    hasLabels: file.runtimeImports.has("Labels"),
    hasRichTypes: RICH_SCHEMAS.some((name) => file.runtimeImports.has(name)),
  };
}

function importOf(from: string, names: ReadonlyMap<string, string>): string {
  const sorted = [...names].toSorted(([a], [b]) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1));
  const isOfTypes = sorted.every(([exported]) => exported.startsWith("type "));
  const specifiers = sorted.map(([exported, local]) => {
    const specifier = exported.split(" ").at(-1) === local ? exported : `${exported} as ${local}`;
    return isOfTypes ? specifier.slice("type ".length) : specifier;
  });
  const keyword = isOfTypes ? "import type " : "import ";
  return print([keyword, enclose("{", specifiers, "}", builders.line), ` from ${quoted(from)};`]);
}

/** Every line maps to the step that it is part of. The source is embedded, since a path to it would make the output depend on the folder. */
function sourceMapOf(
  { source: origin, layout }: OutputModule,
  path: string,
  firstLine: number,
  marks: readonly (Origin | undefined)[],
): string {
  const map = new GenMapping({ file: posix.basename(path) });
  const source = posix.basename(layout.sourceOf(origin));
  setSourceContent(map, source, origin.file.text);
  let current: Origin = { span: origin.span, label: "config" };
  for (const [index, mark] of marks.entries()) {
    current = mark ?? current;
    const { line, column } = origin.file.positionAt(current.span.start);
    addSegment(map, firstLine + index, 0, source, line - 1, column - 1, current.label);
  }
  return `${JSON.stringify(toEncodedMap(map))}\n`;
}
