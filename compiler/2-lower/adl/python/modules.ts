import { dirname, join } from "node:path";
import { descendantsOf, type SyntaxNode } from "../../../1-parse/python.js";
import type { SourceFile } from "../../../1-parse/source.js";
import type { Sources } from "../../../1-parse/sources.js";
import type { Report } from "../../../diagnostics/diagnostic.js";
import { reportSecrets } from "../../../diagnostics/secrets.js";
import { reached } from "../../../support/graphs.js";
import { modulesImportedBy, namesIn, type Names } from "./names.js";
import { functionsAmong, type PythonFunction } from "./signatures.js";
import { statementsIn } from "./statements.js";

export interface PythonModule {
  readonly file: SourceFile;
  readonly names: Names;
  readonly functions: ReadonlyMap<string, PythonFunction>;
  /** The modules that it imports. */
  readonly imports: readonly string[];
  /** They count only if the program turns out to need the file. */
  readonly mistakes: readonly Parameters<Report>[];
}

/** Parses each Python file once. None of the code is run. */
export class PythonModules {
  private readonly known = new Map<string, PythonModule | undefined>();

  constructor(private readonly sources: Sources) {}

  /** Nothing while the file is being read, as in a circular import. */
  read(path: string): PythonModule | undefined {
    if (!this.known.has(path)) this.known.set(path, undefined).set(path, this.parse(path));
    return this.known.get(path);
  }

  /** The modules, and the files beside them that they import. */
  withImports(modules: readonly PythonModule[]): PythonModule[] {
    return [
      ...reached(modules, ({ file, imports }) => imports.flatMap((name) => this.beside(file, name) ?? [])),
    ];
  }

  private beside(file: SourceFile, name: string): PythonModule | undefined {
    const path = join(dirname(file.path), `${name}.py`);
    return this.sources.pathsIn(dirname(file.path)).includes(path) ? this.read(path) : undefined;
  }

  private parse(path: string): PythonModule | undefined {
    const mistakes: Parameters<Report>[] = [];
    const report: Report = (...mistake) => void mistakes.push(mistake);
    const file = this.sources.open(path);
    if (!file) return undefined;
    const statements = statementsIn(
      this.sources.openText(path, report) ? file.text : file.text.slice(0, 1_000_000),
    );
    const [error] = statements.flatMap(({ script, offset }) =>
      descendantsOf(script, ({ type }) => type.isError)
        .filter(affectsSignatures)
        .map(({ from, to }) => ({ from: offset + from, to: offset + to })),
    );
    if (error) {
      const at = Math.min(error.from, file.text.trimEnd().length - 1);
      report("python-syntax", file.span(at, Math.max(error.to, at + 1)), "This does not read as Python.", {
        help: "Functions near it may be missed or misread.",
      });
    }
    reportSecrets(file, "Read it from `os.environ`", report);
    const names = namesIn(statements, file, (name) => this.beside(file, name)?.names);
    const imports = statements.flatMap(modulesImportedBy);
    return { file, names, functions: functionsAmong(names), imports, mistakes };
  }
}

/** The parser rejects some valid statements, such as a bare `yield`. Inside a body, that is left to Python. */
function affectsSignatures(error: SyntaxNode): boolean {
  let statement = error;
  while (statement.parent?.parent && statement.parent.name !== "DecoratedStatement")
    statement = statement.parent;
  const body = statement.getChild("Body");
  return statement.name === "FunctionDefinition"
    ? !body || error.from <= body.from
    : statement.type.isError || statement.name === "ExpressionStatement";
}
