import { CompletionItemKind, type CompletionItem, type CompletionParams } from "vscode-languageserver/node";
import { completionsAt, type Completion } from "../ide/index.js";
import type { Session } from "./session.js";

const KINDS: Readonly<Record<Completion["kind"], CompletionItemKind>> = {
  key: CompletionItemKind.Property,
  word: CompletionItemKind.EnumMember,
  variable: CompletionItemKind.Variable,
  field: CompletionItemKind.Field,
  tool: CompletionItemKind.Function,
  file: CompletionItemKind.File,
  folder: CompletionItemKind.Folder,
  type: CompletionItemKind.TypeParameter,
};

export function completion(session: Session, params: CompletionParams): CompletionItem[] {
  const place = session.placeOf(params);
  const found = place && completionsAt(session.workspace, place);
  if (!found) return [];
  const range = session.rangeOf(found.span);
  return found.items.map(({ label, kind, text = label, detail, description, rank = 0 }, index) => ({
    label,
    kind: KINDS[kind],
    detail,
    documentation: description && { kind: "markdown", value: description },
    sortText: `${rank}${String(index).padStart(5, "0")}`,
    textEdit: { range, newText: text },
  }));
}
