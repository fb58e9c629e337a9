import type { DefinitionParams, Location } from "vscode-languageserver/node";
import { definitionsAt } from "../ide/index.js";
import type { Session } from "./session.js";

export function definition(session: Session, params: DefinitionParams): Location[] {
  const place = session.placeOf(params);
  return (place ? definitionsAt(session.workspace, place) : []).map(({ span }) => session.locationOf(span));
}
