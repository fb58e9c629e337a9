import type { Span } from "../../compiler/1-parse/source.js";
import { showType } from "../../compiler/3-ir/types.js";
import { workflowGrammarFor } from "./workflow/grammar.js";
import type { Place, Workspace } from "./workspace.js";
import { scalarAt } from "./yaml-path.js";

export interface Hover {
  readonly span: Span;
  /** A name with its type, or a signature. */
  readonly code?: string;
  readonly description?: string;
}

/** The type of a variable or field where it stands, the signature of a module or tool, or the meaning of a key. */
export function hoverAt(workspace: Workspace, place: Place): Hover | undefined {
  const found = workspace.view(place.path).symbols.at(place.path, place.offset);
  if (!found) return keyAt(workspace, place);
  const { name, signature, description, occurrences } = found.entity;
  const type = found.type ?? occurrences.findLast((each) => each.type && each.role !== "reads")?.type;
  return { span: found.span, code: signature ?? (type ? `${name}: ${showType(type())}` : name), description };
}

function keyAt(workspace: Workspace, { path, offset }: Place): Hover | undefined {
  const root = workspace.view(path).rootOf(path);
  const at = scalarAt(root, offset);
  if (!at?.isKey) return undefined;
  const key = workflowGrammarFor(root)
    ?.keysAt(at.steps)
    .find(({ name }) => name === at.scalar.text);
  if (!key?.description) return undefined;
  return {
    span: at.scalar.span,
    description: `${key.isIgnored ? "It has no effect. " : ""}${key.description}`,
  };
}
