// oxlint-disable typescript/no-unsafe-class-instance-assignment -- ts-morph's nodes are mixins, which the rule cannot follow.
import { resolve } from "node:path";
import type { Node, SourceFile as TsFile } from "ts-morph";
import { messageOf } from "../../../runtime/core/index.js";
import type { FunctionTool } from "../../../runtime/tools/custom/definitions.js";
import type { Span } from "../../1-parse/source.js";
import { isFunctionsPath, type Sources, type WrittenPath } from "../../1-parse/sources.js";
import { BUILT_IN_TOOLS } from "../../3-ir/tools.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { reportSecrets } from "../../diagnostics/secrets.js";
import { BadSignature, toolOf } from "./signature.js";
import { loadMorph, openTypeScript } from "./typescript.js";

type ExportedTool = { readonly tool: FunctionTool; readonly span: Span };

/** The functions that a file exports, as tools. Nothing if it has a mistake. None of its code is run. */
export function readFunctions(
  path: string,
  written: WrittenPath,
  sources: Sources,
  pathsRead: Set<string>,
  report: Report,
): ExportedTool[] | undefined {
  const { text, span } = written;
  if (!isFunctionsPath(path)) {
    const help =
      BUILT_IN_TOOLS.includes(text) || !text.includes(".")
        ? "To choose among the tools, use `enabled_tools`."
        : "Its name must end in `.ts`, `.mts`, `.js` or `.mjs`.";
    report("value-invalid", span, `\`tools\` lists TypeScript files, and \`${text}\` is not one.`, { help });
    return undefined;
  }
  if (!sources.expectFile(path, written, report) || !sources.openText(path, report)) return undefined;
  try {
    return new FunctionReader(sources, span, report).read(openTypeScript(path, sources), pathsRead);
  } catch (error) {
    // TypeScript overflows its stack on code that is nested deeply enough.
    return void report(
      "tool-invalid",
      span,
      `TypeScript cannot read \`${text}\`: ${messageOf(error).split("\n")[0]}`,
    );
  }
}

class FunctionReader {
  private isValid = true;

  constructor(
    private readonly sources: Sources,
    /** Where the workflow names the file. */
    private readonly mention: Span,
    private readonly report: Report,
  ) {}

  read(file: TsFile, pathsRead: Set<string>): ExportedTool[] | undefined {
    // All of the user's own code that the file imports goes into the bundle with it.
    const own = new Set([file]);
    for (const each of own) {
      pathsRead.add(resolve(each.getFilePath()));
      this.checkText(each);
      for (const imported of each.getReferencedSourceFiles())
        if (!imported.isInNodeModules()) own.add(imported);
    }
    if (!this.isValid) return undefined;
    const tools = [...file.getExportedDeclarations()]
      .toSorted(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([name, declarations]) => this.readExport(name, declarations) ?? []);
    if (this.isValid && tools.length === 0) this.fail(this.mention, "This file exports no function.");
    return this.isValid ? tools : undefined;
  }

  private checkText(file: TsFile): void {
    const source = this.sources.open(resolve(file.getFilePath()));
    if (!source) return;
    if (source.isTooLong) {
      this.isValid = false;
      return void this.sources.openText(source.path, this.report);
    }
    reportSecrets(source, "Read it from `process.env`", this.report);
    for (const mistake of file.getProject().getProgram().getSyntacticDiagnostics(file).slice(0, 1)) {
      const { messageText, start, length } = mistake.compilerObject;
      this.fail(
        source.span(start, start + length),
        loadMorph().ts.flattenDiagnosticMessageText(messageText, " "),
      );
    }
    for (const statement of [...file.getImportDeclarations(), ...file.getExportDeclarations()]) {
      const specifier = statement.getModuleSpecifier();
      const written = specifier?.getLiteralText() ?? "";
      // TypeScript returns no file for a script that exports nothing.
      const scripts = [written, written.replace(/js$/, "ts"), `${written}.ts`, `${written}.js`];
      // Other imports may be Node's own, or packages with no types. The build reports those that are missing.
      if (
        specifier &&
        /^\.\.?\//.test(written) &&
        !statement.getModuleSpecifierSourceFile() &&
        !scripts.some((each) => this.sources.open(resolve(source.path, "..", each)))
      )
        this.fail(this.spanOf(specifier), `There is no file \`${written}\`.`);
    }
  }

  private readExport(name: string, declarations: readonly Node[]): ExportedTool | undefined {
    const { Node: Nodes, SyntaxKind } = loadMorph();
    const declaration = declarations.find(
      (each) => !Nodes.isTypeAliasDeclaration(each) && !Nodes.isInterfaceDeclaration(each),
    );
    const [signature, overload] = declaration?.getType().getCallSignatures() ?? [];
    if (!declaration || !signature) return undefined;
    const span = this.spanOf(declaration.getFirstChildByKind(SyntaxKind.Identifier) ?? declaration);
    if (name === "default")
      return this.fail(span, "A tool is named after its export, so it cannot be the default one.");
    if (overload) return this.fail(span, `\`${name}\` has overloads, and a tool has one signature.`);
    try {
      return { tool: toolOf(name, signature, declaration), span };
    } catch (error) {
      if (!(error instanceof BadSignature)) throw error;
      const place = error.node === declaration ? span : this.spanOf(error.node);
      return this.fail(
        place,
        error.message,
        `Every exported function is a tool. If \`${name}\` is not meant as one, do not export it from this file.`,
      );
    }
  }

  private spanOf(node: Node): Span {
    const file = this.sources.open(resolve(node.getSourceFile().getFilePath()));
    return file?.span(node.getStart(), node.getEnd()) ?? this.mention;
  }

  private fail(span: Span, message: string, help?: string): undefined {
    this.isValid = false;
    this.report("tool-invalid", span, message, { help });
  }
}
