// oxlint-disable typescript/no-unsafe-class-instance-assignment -- ts-morph's nodes are mixins, which the rule cannot follow.
import type { Node, SourceFile as TsFile } from "ts-morph";
import { isMap } from "../../../runtime/core/index.js";
import type { FunctionTool } from "../../../runtime/tools/custom/definitions.js";
import type { Span } from "../../1-parse/source.js";
import { isFunctionsPath, type Sources, type WrittenPath } from "../../1-parse/sources.js";
import { BUILT_IN_TOOLS } from "../../3-ir/tools.js";
import type { LabelTags } from "../../3-ir/trust.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { readLabelTags } from "../label-tags.js";
import { ModuleReader } from "../typescript/module-reader.js";
import { loadMorph } from "../typescript/project.js";
import { BadSignature, tagsOf, toolOf } from "./signature.js";

type ExportedTool = { readonly tool: FunctionTool; readonly span: Span; readonly tags: LabelTags };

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
  if (!sources.expectFile(path, written, report)) return undefined;
  return new FunctionReader(sources, written, "tool-invalid", report).open(path, pathsRead);
}

class FunctionReader extends ModuleReader<ExportedTool[]> {
  protected override read(file: TsFile): ExportedTool[] | undefined {
    const tools = [...file.getExportedDeclarations()]
      .toSorted(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([name, declarations]) => this.readExport(name, declarations) ?? []);
    if (this.isValid && tools.length === 0) this.fail(this.mention.span, "This file exports no function.");
    return this.isValid ? tools : undefined;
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
      const tool = toolOf(name, signature, declaration);
      const { properties } = tool.spec.parameters;
      const tags = readLabelTags(
        tagsOf(signature, declaration),
        isMap(properties) ? Object.keys(properties) : [],
      );
      return typeof tags === "string" ? this.fail(span, tags) : { tool, span, tags };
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
}
