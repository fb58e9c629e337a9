import type { Location, ReferenceParams } from "vscode-languageserver/node";
import { referencesAt } from "../ide/index.js";
import type { Session } from "./session.js";

export function references(session: Session, params: ReferenceParams): Location[] {
  const place = session.placeOf(params);
  return (place ? referencesAt(session.workspace, place) : [])
    .filter(({ role }) => params.context.includeDeclaration || role === "reads" || role === "passes")
    .map(({ span }) => session.locationOf(span));
}
