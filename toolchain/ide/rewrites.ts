/** Turns a diagnostic's rewrites into edits, and keeps those that work. */

import { entryOf, itemsOf, type YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Diagnostic, Rewrite } from "../../compiler/diagnostics/diagnostic.js";
import { applyEdit, Refusal, type Edit as YamlEdit } from "../yaml-edit/index.js";
import { applyEdits, type Edit } from "./edit.js";
import type { Workspace } from "./workspace.js";
import { scalarAt } from "./yaml-path.js";

/** Each takes the diagnostic away, and brings no error. */
export function workingRewrites(
  workspace: Workspace,
  diagnostic: Diagnostic,
): { title: string; edit: Edit }[] {
  const { span, message, rewrites = [] } = diagnostic;
  const count = (): [number, number] => {
    const all = workspace.diagnostics(span.file.path);
    return [
      all.filter((each) => each.message === message).length,
      all.filter(({ severity }) => severity === "error").length,
    ];
  };
  const [same, errors] = count();
  return rewrites.flatMap((rewrite) => {
    const edit = editFor(rewrite, workspace.parse(rewrite.file));
    if (!edit) return [];
    const [left, brought] = workspace.withTexts(applyEdits([edit]), count);
    return left < same && brought <= errors ? { title: rewrite.title, edit } : [];
  });
}

function editFor({ file, step, path, value, isItem }: Rewrite, root: YamlNode | undefined): Edit | undefined {
  const keyword = step && scalarAt(root, step.start);
  const whole = keyword ? [...keyword.steps, keyword.scalar.text, ...path] : path;
  const items = isItem ? itemsOf(path.reduce((node, key) => entryOf(node, key)?.node, root)) : [];
  const change: YamlEdit =
    items.length > 0
      ? { kind: "insert", path: [...whole, items.length], value }
      : { kind: "set", path: whole, value: isItem ? [value] : value };
  try {
    const [made] = applyEdit(file.text, change).changes;
    return made && { span: file.span(made.from, made.to), text: made.insert };
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
