import { CodeActionKind, type CodeAction, type CodeActionParams } from "vscode-languageserver/node";
import { fixesAt } from "../ide/index.js";
import { published } from "./diagnostics.js";
import type { Session } from "./session.js";

export function codeAction(
  session: Session,
  { textDocument, range, context }: CodeActionParams,
): CodeAction[] {
  if (context.only && !context.only.includes(CodeActionKind.QuickFix)) return [];
  const span = session.spanOf(textDocument, range);
  return (span ? fixesAt(session.workspace, span) : []).map(({ title, diagnostic, edit, isPreferred }) => ({
    title,
    kind: CodeActionKind.QuickFix,
    diagnostics: [published(session, diagnostic)],
    isPreferred,
    edit: session.workspaceEditOf([edit]),
  }));
}
