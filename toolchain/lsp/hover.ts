import type { Hover, HoverParams } from "vscode-languageserver/node";
import { hoverAt } from "../ide/index.js";
import type { Session } from "./session.js";

export function hover(session: Session, params: HoverParams): Hover | null {
  const place = session.placeOf(params);
  const found = place && hoverAt(session.workspace, place);
  if (!found) return null;
  // The notation of types is near enough to TypeScript's for its colours.
  const parts = [found.code && `\`\`\`typescript\n${found.code}\n\`\`\``, found.description];
  return {
    range: session.rangeOf(found.span),
    contents: { kind: "markdown", value: parts.filter(Boolean).join("\n\n") },
  };
}
