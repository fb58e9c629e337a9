import { isAlias, isMap, isScalar, type ParsedNode } from "yaml";
import { changed, Document, keyOf, Refusal, type Change, type Path } from "./document.js";

/** The content of YAML, without its formatting. A `word` is an alias, or a scalar that is not text, as it is written. */
export type Meaning = string | null | { word: string } | Meaning[] | Map<string, Meaning>;

export function meaningOf(node: ParsedNode | null | undefined): Meaning {
  if (!node) return null;
  if (isAlias(node)) return { word: `*${node.source}` };
  if (isScalar(node))
    return node.value === null || typeof node.value === "string" ? node.value : { word: node.source };
  if (isMap(node)) return new Map(node.items.map((entry) => [keyOf(entry), meaningOf(entry.value)]));
  return node.items.map(meaningOf);
}

export function meaningOfValue(value: unknown): Meaning {
  if (value === null || typeof value === "string") return value;
  if (typeof value !== "object") return { word: JSON.stringify(value) };
  if (Array.isArray(value)) return value.map(meaningOfValue);
  return new Map(Object.entries(value).map(([key, inner]) => [key, meaningOfValue(inner)]));
}

export function meaningOfText(source: string): Meaning {
  const { root, error } = new Document(`${source}\n`);
  if (error) throw new Refusal(`This is not valid YAML: ${error}.`);
  return meaningOf(root);
}

/** The meaning with the part at a path replaced. Maps are made on the way where there are none. */
export function updated(whole: Meaning, path: Path, update: (part: Meaning) => Meaning): Meaning {
  const [first, ...rest] = path;
  if (first === undefined) return update(whole);
  if (typeof first === "number")
    return listIn(whole).with(first, updated(listIn(whole)[first]!, rest, update));
  return new Map(mapIn(whole)).set(first, updated(mapIn(whole).get(first) ?? null, rest, update));
}

export function listIn(meaning: Meaning): Meaning[] {
  return Array.isArray(meaning) ? meaning : [];
}

export function mapIn(meaning: Meaning): Map<string, Meaning> {
  return meaning instanceof Map ? meaning : new Map();
}

/** The first change after which the file reads back as exactly what was meant. This is why no edit can do damage. */
export function firstThatMeans(
  expected: Meaning,
  { text }: Document,
  changes: Iterable<Change>,
): [Change, Document] {
  const wanted = print(expected);
  for (const change of changes) {
    const document = new Document(changed(text, change));
    if (!document.error && print(meaningOf(document.root)) === wanted) return [change, document];
  }
  throw new Refusal(
    "The way this part is written leaves no safe way to do that. Make the change in the YAML.",
  );
}

function print(meaning: Meaning): string {
  return JSON.stringify(meaning, (_, part: unknown) => (part instanceof Map ? { entries: [...part] } : part));
}
