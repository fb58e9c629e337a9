import {
  isAlias,
  isMap,
  isScalar,
  visit,
  type Document,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
} from "yaml";
import { mapOf, type MapKey, type Value } from "../../runtime/core/index.js";
import { CURLY_QUOTES, isInCurlyQuotes } from "../../runtime/files/quotes.js";
import {
  MAX_FILE_LENGTH,
  readYaml,
  TOO_DEEP,
  UNQUOTED_PLACEHOLDER,
  YAML_LIMITS,
} from "../../runtime/files/yaml.js";
import type { Report } from "../diagnostics/diagnostic.js";
import { textOf, type Named, type SourceFile, type Span } from "./source.js";

/** YAML with aliases and merge keys resolved, and a span on every node. */
export type YamlNode = YamlScalar | YamlList | YamlMap;

export interface YamlScalar {
  readonly kind: "scalar";
  readonly span: Span;
  readonly value: MapKey;
  /** The scalar as text, before `no` or `1.10` was given a type. */
  readonly text: string;
  readonly style: Scalar.Type;
}

export interface YamlList {
  readonly kind: "list";
  readonly span: Span;
  readonly value: readonly Value[];
  readonly items: readonly YamlNode[];
}

export interface YamlMap {
  readonly kind: "map";
  readonly span: Span;
  readonly value: Value;
  readonly entries: readonly YamlEntry[];
}

export interface YamlEntry {
  readonly key: YamlScalar;
  readonly node: YamlNode;
}

const OPTIONS = { version: "1.1", merge: false, uniqueKeys: false } as const;
const CODES = {
  limit: "limit-exceeded",
  syntax: "yaml-syntax",
  placeholder: "placeholder-unquoted",
} as const;

export type YamlMode = "strict" | "forgiving";

/** In strict mode, returns nothing for malformed YAML, since further diagnostics would be unreliable. */
export function parseYaml(file: SourceFile, report: Report, mode: YamlMode = "strict"): YamlNode | undefined {
  const { document, error } = readYaml(file.text, OPTIONS);
  if (error)
    report(CODES[error.kind], file.span(error.start, error.end), error.message, { help: error.help });
  if (!document || (error && mode === "strict")) return undefined;
  const converter = new Converter(file, report);
  const { contents } = error ? withoutOpenQuote(document, file.text) : document;
  const root = converter.convert(contents, file.span(0, 0), 0);
  return converter.isBroken && mode === "strict" ? undefined : root;
}

/** A quote that is not closed yet would swallow the rest of the file, so its text is read as if it had none. */
function withoutOpenQuote(document: Document.Parsed, text: string): Document.Parsed {
  const end = document.errors.find(({ message }) => /^Missing closing .quote/.test(message))?.pos[0];
  let start: number | undefined;
  visit(document, {
    Scalar(_, { range, type }) {
      if (type?.startsWith("QUOTE") && range?.[1] === end) start = range?.[0];
    },
  });
  if (start === undefined) return document;
  const rest = text.slice(start + 1);
  return readYaml(text.slice(0, start) + (/^\w/.test(rest) ? " " : "_") + rest, OPTIONS).document ?? document;
}

export function entryOf(node: YamlNode | undefined, key: string): YamlEntry | undefined {
  return node?.kind === "map" ? node.entries.find((entry) => entry.key.text === key) : undefined;
}

/** The key's value, if it is a scalar. */
export function scalarAt(node: YamlNode | undefined, key: string): YamlScalar | undefined {
  const found = entryOf(node, key)?.node;
  return found?.kind === "scalar" ? found : undefined;
}

/** A list's items, or a map's values. */
export function nodesIn(node: YamlNode | undefined): readonly YamlNode[] {
  return node?.kind === "list" ? node.items : entriesIn(node).map((entry) => entry.node);
}

export function scalarsIn(node: YamlNode | undefined): YamlScalar[] {
  return itemsOf(node).filter((item) => item.kind === "scalar");
}

export function textsIn(node: YamlNode): string[] {
  return scalarsIn(node).map(({ text }) => text);
}

export function namesIn(node: YamlNode | undefined): Named[] {
  return scalarsIn(node).map(({ text, span }) => ({ name: text, span }));
}

export function itemsOf(node: YamlNode | undefined): readonly YamlNode[] {
  if (node === undefined || node.value === null) return [];
  return node.kind === "list" ? node.items : [node];
}

export function entriesIn(node: YamlNode | undefined): readonly YamlEntry[] {
  return node?.kind === "map" ? node.entries : [];
}

// PyYAML's number syntax, which is narrower than the `yaml` package's: `1e3` and `09` are text.
const NUMBER =
  /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*|\d[\d_]*(?::[0-5]?\d)*\.[\d_]*(?:[eE][-+]\d+)?|\.\d[\d_]*(?:[eE][-+]\d+)?)$/;

function scalarValue({ value, source = "" }: Scalar): MapKey {
  if (typeof value === "number")
    return NUMBER.test(source) && (source.includes(".") || Number.isSafeInteger(value)) ? value : source;
  if (typeof value === "boolean") return source.length > 1 ? value : source;
  return value === null || typeof value === "string" ? value : source;
}

/** The size that an anchored node adds at each alias. */
interface Extent {
  nodes: number;
  characters: number;
  depth: number;
}

class Converter {
  isBroken = false;
  private readonly anchors = new Map<string, Extent & { node: YamlNode }>();
  /** Totals for everything converted so far, except the depth, which is the maximum within the current node. */
  private readonly extent: Extent = { nodes: 0, characters: 0, depth: 0 };
  private aliasedNodes = 0;

  constructor(
    private readonly file: SourceFile,
    private readonly report: Report,
  ) {}

  /** `fallback` is the place of a node that was left out, such as the value in `{a}`. */
  convert(parsed: ParsedNode | null, fallback: Span, depth: number): YamlNode {
    if (parsed === null) return nullAt(fallback);
    const span =
      parsed.range[1] > parsed.range[0] ? this.file.span(parsed.range[0], parsed.range[1]) : fallback;
    if (depth > YAML_LIMITS.depth) return this.refuse(span, TOO_DEEP);
    if (isAlias(parsed)) return this.alias(parsed.source, span, depth);
    const { extent } = this;
    const { nodes, characters, depth: deepest } = extent;
    extent.nodes += 1;
    extent.depth = depth;
    let node: YamlNode;
    if (isScalar(parsed)) {
      extent.characters += parsed.source.length;
      if (parsed.type === "PLAIN" && isInCurlyQuotes(parsed.source))
        this.report("quotes-curly", span, CURLY_QUOTES.message, {
          help: CURLY_QUOTES.help,
          replacement: JSON.stringify(parsed.source.slice(1, -1)),
        });
      node = {
        kind: "scalar",
        span,
        value: scalarValue(parsed),
        text: parsed.source,
        style: parsed.type ?? "PLAIN",
      };
    } else if (isMap(parsed)) {
      node = this.map(parsed, span, depth);
    } else {
      const items = parsed.items.map((item) => this.convert(item, span, depth + 1));
      node = { kind: "list", span, items, value: items.map(({ value }) => value) };
    }
    if (parsed.anchor)
      this.anchors.set(parsed.anchor, {
        node,
        nodes: extent.nodes - nodes,
        characters: extent.characters - characters,
        depth: extent.depth - depth,
      });
    extent.depth = Math.max(extent.depth, deepest);
    return node;
  }

  private alias(name: string, span: Span, depth: number): YamlNode {
    const anchor = this.anchors.get(name);
    if (!anchor) {
      this.isBroken = true;
      this.report("yaml-syntax", span, `No anchor \`&${name}\` is complete before this alias.`, {
        help: "Text that starts with `*` needs quotes.",
      });
      return nullAt(span);
    }
    const { extent } = this;
    extent.nodes += anchor.nodes;
    extent.characters += anchor.characters;
    extent.depth = Math.max(extent.depth, depth + anchor.depth);
    this.aliasedNodes += anchor.nodes;
    if (this.aliasedNodes > YAML_LIMITS.aliasedNodes)
      return this.refuse(span, `Aliases expand to more than ${YAML_LIMITS.aliasedNodes} nodes.`);
    if (extent.characters > MAX_FILE_LENGTH)
      return this.refuse(span, `Aliases expand to more than ${MAX_FILE_LENGTH} characters.`);
    return extent.depth > YAML_LIMITS.depth ? this.refuse(span, TOO_DEEP) : anchor.node;
  }

  private map(parsed: YAMLMap.Parsed, span: Span, depth: number): YamlNode {
    const own = new Map<string, YamlEntry>();
    let merged: YamlEntry[] = [];
    for (const pair of parsed.items) {
      const key = this.convert(pair.key, span, depth + 1);
      const node = this.convert(pair.value, key.span, depth + 1);
      if (key.kind !== "scalar") return this.complexKey(span);
      const earlier = own.get(key.text);
      if (key.text === "<<" && key.style === "PLAIN") merged = merged.concat(this.mergedEntries(node));
      else if (!earlier) own.set(key.text, { key, node });
      else {
        const related = [{ span: earlier.key.span, message: "first given here" }];
        this.report("key-duplicate", key.span, `The key \`${key.text}\` is given twice.`, {
          related,
          help: "Remove one of them.",
        });
      }
    }
    const entries = [
      ...new Map([...merged, ...own.values()].map((entry) => [entry.key.text, entry])).values(),
    ];
    const value = mapOf(entries.map(({ key, node }) => [key.value, node.value]));
    return { kind: "map", span, entries, value };
  }

  /** Of several merged maps, the first wins. */
  private mergedEntries(node: YamlNode): YamlEntry[] {
    return itemsOf(node)
      .toReversed()
      .flatMap((each) => {
        if (each.kind !== "map" && !this.isBroken)
          this.report("yaml-syntax", each.span, "Only a map can be merged with `<<`.");
        return entriesIn(each);
      });
  }

  private complexKey(span: Span): YamlNode {
    const written = textOf(span);
    if (!written.startsWith("{{")) {
      this.isBroken = true;
      this.report("yaml-syntax", span, "A key must be a word, not a list or a map.");
      return nullAt(span);
    }
    // Reading it as the text that was meant lets the rest of the file be checked.
    this.report("placeholder-unquoted", span, UNQUOTED_PLACEHOLDER.message, {
      help: UNQUOTED_PLACEHOLDER.help,
    });
    return { kind: "scalar", span, value: written, text: written, style: "PLAIN" };
  }

  private refuse(span: Span, message: string): YamlNode {
    if (!this.isBroken) this.report("limit-exceeded", span, message);
    this.isBroken = true;
    return nullAt(span);
  }
}

function nullAt(span: Span): YamlScalar {
  return { kind: "scalar", span, value: null, text: "", style: "PLAIN" };
}
