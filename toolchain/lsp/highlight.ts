import {
  DocumentHighlightKind,
  type DocumentHighlight,
  type DocumentHighlightParams,
} from "vscode-languageserver/node";
import { referencesAt } from "../ide/index.js";
import type { Session } from "./session.js";

export function highlight(session: Session, params: DocumentHighlightParams): DocumentHighlight[] {
  const place = session.placeOf(params);
  return (place ? referencesAt(session.workspace, place) : [])
    .filter(({ span }) => span.file.path === place?.path)
    .map(({ span, role }) => ({
      range: session.rangeOf(span),
      kind: role === "reads" ? DocumentHighlightKind.Read : DocumentHighlightKind.Write,
    }));
}
