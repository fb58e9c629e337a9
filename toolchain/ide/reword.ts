import { SourceFile, textOf, type Span } from "../../compiler/1-parse/source.js";
import { parseYaml, type YamlNode, type YamlScalar } from "../../compiler/1-parse/yaml.js";
import { mapOf } from "../../runtime/core/index.js";

/** YAML limits an implicit key to 1,024 characters. */
const MAX_KEY_LENGTH = 1000;
const WORD = /\w+/g;

/**
 * The tree of a text that differs from an earlier one only in words within its scalars, as after a rename. Undefined if
 * it differs in any other way, or if a new word might be read as more than text.
 */
export function reworded(root: YamlNode, file: SourceFile): YamlNode | undefined {
  const changes = changedWords(root.span.file.text, file.text);
  if (!changes) return undefined;
  // Nodes are visited in written order, so one cursor runs through the changes.
  let [passed, growth, isValid] = [0, 0, true];
  const readsAsText = new Map<string, boolean>();

  const scalar = (node: YamlScalar): YamlScalar => {
    const [start, first] = [node.span.start + growth, passed];
    for (let next = changes[passed]; next && next.at < node.span.end; next = changes[(passed += 1)]) {
      isValid &&= next.at >= node.span.start;
      growth += next.growth;
    }
    const span = file.span(start, node.span.end + growth);
    if (passed === first) return { ...node, span };
    const words = textOf(span).match(WORD) ?? [];
    // An escape, or a comment after `|`, is a word of the source alone.
    isValid &&= String(textOf(node.span).match(WORD)) === String(node.text.match(WORD));
    isValid &&= !textOf(span).includes("\\") && node.value === node.text;
    const text = node.text.replace(WORD, () => words.shift() ?? "");
    if (node.style === "PLAIN" && !readsAsText.has(text))
      readsAsText.set(text, parseYaml(new SourceFile("", text), () => {})?.value === text);
    isValid &&= node.style !== "PLAIN" || readsAsText.get(text) === true;
    return { ...node, span, text, value: text };
  };
  const visit = (node: YamlNode): YamlNode => {
    if (node.kind === "scalar") return scalar(node);
    const start = node.span.start + growth;
    const spanNow = (): Span => file.span(start, node.span.end + growth);
    if (node.kind === "list") {
      const items = node.items.map(inner);
      return { kind: "list", span: spanNow(), items, value: items.map(({ value }) => value) };
    }
    const entries = node.entries.map((entry) => ({ key: scalar(entry.key), node: inner(entry.node) }));
    const keys = new Set(entries.map(({ key }) => key.text));
    isValid &&= keys.size === entries.length && entries.every(({ key }) => key.text.length < MAX_KEY_LENGTH);
    const value = mapOf(entries.map((entry) => [entry.key.value, entry.node.value]));
    return { kind: "map", span: spanNow(), entries, value };
  };
  const inner = (node: YamlNode): YamlNode => {
    // A value that is left out borrows the span of another node.
    isValid &&= node.kind !== "scalar" || node.value !== null || node.text !== "";
    return visit(node);
  };
  const fresh = file.text.includes("<<") ? undefined : visit(root);
  return isValid && passed === changes.length ? fresh : undefined;
}

/** Where each word that differs starts in `before`, and by how much it grows. Undefined if more than words differ. */
function changedWords(before: string, after: string): { at: number; growth: number }[] | undefined {
  const [old, fresh] = [before.split(/(\w+)/), after.split(/(\w+)/)];
  if (old.length !== fresh.length) return undefined;
  const changes = [];
  let at = 0;
  for (const [index, part] of old.entries()) {
    if (part !== fresh[index]) {
      if (index % 2 === 0) return undefined;
      changes.push({ at, growth: fresh[index]!.length - part.length });
    }
    at += part.length;
  }
  return changes;
}
