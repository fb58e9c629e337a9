import { entriesIn, type YamlNode, type YamlScalar } from "../../compiler/1-parse/yaml.js";

/** Where a scalar stands in a file. */
export interface YamlPath {
  readonly scalar: YamlScalar;
  readonly isKey: boolean;
  /** The keys and indexes from the root to the value, or for a key, to its map. */
  readonly steps: readonly (string | number)[];
  /** The maps and lists around it, innermost first. */
  readonly parents: readonly YamlNode[];
}

export function findScalar(
  node: YamlNode | undefined,
  isWanted: (scalar: YamlScalar) => boolean,
): YamlPath | undefined {
  if (!node) return undefined;
  if (node.kind === "scalar")
    return isWanted(node) ? { scalar: node, isKey: false, steps: [], parents: [] } : undefined;
  const key = entriesIn(node).find((entry) => isWanted(entry.key))?.key;
  if (key) return { scalar: key, isKey: true, steps: [], parents: [node] };
  const children =
    node.kind === "list"
      ? node.items.entries()
      : node.entries.map((each) => [each.key.text, each.node] as const);
  for (const [step, child] of children) {
    const found = findScalar(child, isWanted);
    if (found) return { ...found, steps: [step, ...found.steps], parents: [...found.parents, node] };
  }
  return undefined;
}

export function scalarAt(root: YamlNode | undefined, offset: number): YamlPath | undefined {
  return findScalar(root, ({ span }) => span.start <= offset && offset <= span.end);
}

/** As in `workflow.*.task.output`, for patterns to match. */
export function dotted({ steps }: YamlPath): string {
  return steps.map((step) => (typeof step === "number" ? "*" : step.replaceAll(".", "_"))).join(".");
}
