import { dirname, resolve } from "node:path";
import { textOf } from "../../compiler/1-parse/source.js";
import { emit } from "../../compiler/6-emit/index.js";
import { hasErrors, type Diagnostic } from "../../compiler/diagnostics/diagnostic.js";
import { check } from "../../compiler/project.js";
import { completionsAt, Workspace, type View } from "../ide/index.js";
import { inclusionsOf } from "../ide/prompt-files.js";
import { callsIn } from "./calls.js";
import type { Folder } from "./folder.js";
import { yamlFilesIn } from "./listing.js";
import type { Drafts, EmittedFile, Offer, Problem, Report } from "./protocol.js";
import { variablesIn } from "./variables.js";

/** The compiler, applied to the page's unsaved texts. Between requests it keeps what it has parsed. */
export class Checker {
  private readonly workspace: Workspace;

  constructor(private readonly folder: Folder) {
    this.workspace = new Workspace(folder.reader());
  }

  report(drafts: Drafts): Report {
    return this.ask(drafts, (view, diagnostics) => ({
      problems: diagnostics.map((diagnostic) => this.problemOf(view, diagnostic)),
      variables: variablesIn(view, this.folder),
      calls: callsIn(view.checked.programs, (path) => this.folder.nameOf(path)),
    }));
  }

  completions(drafts: Drafts, cursor: { file: string; offset: number }): Offer {
    const place = { path: this.folder.editablePathOf(cursor.file), offset: cursor.offset };
    const found = this.withDrafts(drafts, () => completionsAt(this.workspace, place));
    return { typed: found ? found.span.end - found.span.start : 0, items: found?.items ?? [] };
  }

  /** None while the program has errors. */
  async typeScript(drafts: Drafts): Promise<EmittedFile[]> {
    const valid = this.ask(drafts, ({ checked }, diagnostics) =>
      hasErrors(diagnostics) ? [] : [...checked.programs, ...checked.chatbots],
    );
    const { files } = await emit(valid, { bundles: "none", lean: false });
    return files
      .filter(({ kind }) => kind === "typescript")
      .map(({ text, source }) => ({ text, source: this.folder.nameOf(source.file.path) }));
  }

  private ask<Answer>(
    drafts: Drafts,
    question: (view: View, diagnostics: readonly Diagnostic[]) => Answer,
  ): Answer {
    const { folder, workspace } = this;
    const path = folder.yamlPathOf(drafts.file);
    return this.withDrafts(drafts, () => {
      const [view, diagnostics] = [workspace.view(path), workspace.diagnostics(path)];
      // The language server ignores YAML that is not a program. Here it was opened as one, so report what it lacks.
      const isIgnored =
        view.checked.programs.length + view.checked.chatbots.length + diagnostics.length === 0;
      const insist = (): readonly Diagnostic[] =>
        check([{ path, root: dirname(path) }], workspace.reader, { insist: true }).diagnostics;
      return question(view, isIgnored ? insist() : diagnostics);
    });
  }

  private withDrafts<Answer>({ texts }: Drafts, ask: () => Answer): Answer {
    const { folder, workspace } = this;
    workspace.refresh(yamlFilesIn(folder));
    const byPath = Object.entries(texts).map(([name, text]) => [folder.editablePathOf(name), text] as const);
    return workspace.withTexts(new Map(byPath), ask);
  }

  private problemOf(view: View, { code, severity, message, help, replacement, span }: Diagnostic): Problem {
    // A mistake in a prompt file belongs to the step where the program names that file.
    const [use] = inclusionsOf(view, span.file.path);
    if (use) {
      const { line, column } = span.file.positionAt(span.start);
      const place = `${this.folder.nameOf(span.file.path)}:${line}:${column}`;
      return {
        ...this.folder.placeOf(use),
        code,
        severity,
        message: `${place}: ${message}`,
        help,
        inPrompt: this.folder.placeOf(span),
      };
    }
    const written = textOf(span).replace(/^["']|["']$/g, "");
    const isOutside =
      code === "module-missing" && !this.folder.holds(resolve(dirname(span.file.path), written));
    return {
      ...this.folder.placeOf(span),
      code,
      severity,
      message,
      help: isOutside
        ? "The studio reads nothing outside its folder. Start it in one that holds the module too."
        : help,
      replacement,
    };
  }
}
