import {
  LSPErrorCodes,
  ResponseError,
  type PrepareRenameParams,
  type Range,
  type RenameParams,
  type WorkspaceEdit,
} from "vscode-languageserver/node";
import { renameableAt, renameAt } from "../ide/index.js";
import type { Session } from "./session.js";

export function prepareRename(session: Session, params: PrepareRenameParams): Range | ResponseError | null {
  const place = session.placeOf(params);
  if (!place) return null;
  const found = renameableAt(session.workspace, place);
  return "refusal" in found
    ? new ResponseError(LSPErrorCodes.RequestFailed, found.refusal)
    : session.rangeOf(found);
}

export function rename(session: Session, params: RenameParams): WorkspaceEdit | ResponseError | null {
  // An edit to a file that is not open must fit what the disk holds now.
  session.readDisk();
  const place = session.placeOf(params);
  if (!place) return null;
  const edits = renameAt(session.workspace, place, params.newName);
  return "refusal" in edits
    ? new ResponseError(LSPErrorCodes.RequestFailed, edits.refusal)
    : session.workspaceEditOf(edits);
}
