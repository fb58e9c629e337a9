import { childrenOf, descendantsOf, sourceOf, type SyntaxNode } from "../../../1-parse/python.js";
import type { SourceFile } from "../../../1-parse/source.js";
import type { Statement } from "./statements.js";

/** The `def`, `class` or assignment that a name stands for. */
export interface Definition extends Omit<Statement, "script"> {
  readonly node: SyntaxNode;
  readonly file: SourceFile;
  /** Those of its own file. */
  readonly names: Names;
}

export type Names = ReadonlyMap<string, Definition>;

/** What a file's names stand for once it has run. `namesOf` returns those of a module, if it is one of the program's. */
export function namesIn(
  statements: readonly Statement[],
  file: SourceFile,
  namesOf: (module: string) => Names | undefined,
): Names {
  const names = new Map<string, Definition>();
  for (const { script, text, offset } of statements) {
    for (const written of childrenOf(script)) {
      const node = written.name === "DecoratedStatement" ? (written.lastChild ?? written) : written;
      if (node.name === "ImportStatement") bindImported(names, node, text, namesOf);
      if (!/^(Function|Class|Type)Definition$|^AssignStatement$/.test(node.name)) continue;
      const value = node.name === "AssignStatement" ? node.lastChild : null;
      if (value && (node.firstChild?.name !== "VariableName" || node.getChild(","))) continue;
      const name = sourceOf(node.getChild("VariableName"), text);
      const original = value?.name === "VariableName" ? names.get(sourceOf(value, text)) : undefined;
      // `f = cached(f)` is equivalent to a decorator.
      const isWrapped = value && names.get(name)?.node.name === "FunctionDefinition" && !original;
      if (!isWrapped) names.set(name, original ?? { node, text, offset, file, names });
    }
  }
  return names;
}

/** Wherever in the statement they are imported. */
export function modulesImportedBy({ script, text }: Statement): string[] {
  return descendantsOf(script, ({ name }) => name === "ImportStatement").flatMap((node) => {
    const children = childrenOf(node);
    const leads = node.getChild("from") ? ["from"] : ["import", ","];
    return children
      .filter((_, index) => leads.includes(children[index - 1]?.name ?? ""))
      .map((name) => sourceOf(name, text));
  });
}

function bindImported(
  names: Map<string, Definition>,
  statement: SyntaxNode,
  text: string,
  namesOf: (module: string) => Names | undefined,
): void {
  const words = childrenOf(statement).map((child) => sourceOf(child, text));
  const [from, module = "", keyword] = words;
  if (from !== "from") return;
  const theirs = (keyword === "import" && namesOf(module)) || new Map<string, Definition>();
  const items = words.slice(words.indexOf("import") + 1).filter((word) => !/^[()]$/.test(word));
  for (const item of items.join(" ").split(",")) {
    const [name = "", , alias = name] = item.trim().split(" ");
    const definition = theirs.get(name);
    if (definition) names.set(alias, definition);
    else names.delete(alias);
    if (name === "*") for (const [each, its] of theirs) if (!each.startsWith("_")) names.set(each, its);
  }
}
