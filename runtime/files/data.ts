import {
  isAlias,
  isMap as isMapNode,
  isScalar,
  isSeq,
  type CST,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import {
  booleanIn,
  entriesOf,
  isList,
  isMap,
  mapOf,
  obtain,
  type Value,
  type ValueMap,
} from "../core/index.js";
import { CURLY_QUOTES, isInCurlyQuotes } from "./quotes.js";
import { mistakeAt, readText } from "./text.js";
import { UsageError } from "./usage-error.js";
import { compacted, type Part, type Route } from "./yaml-stream.js";
import {
  MAX_FILE_LENGTH,
  readYaml,
  TOO_DEEP,
  YAML_LIMITS,
  type Issue,
  type Reading,
  type Sink,
} from "./yaml.js";

export type { Route };

/** Whether the value there is text whatever it looks like. */
export type IsText = (route: Route) => boolean;

// Version 1.2 includes all of JSON. Keys are read as written, so that the step id `1.10` is not `1.1`.
const OPTIONS = { stringKeys: true, uniqueKeys: false, resolveKnownTags: false, keepSourceTokens: true };

export function readMap(path: string, isText: IsText): ValueMap {
  const text = readText(path);
  const values = new DataValues(path, text, isText);
  const value = values.read(values.contentsOf(readYaml(text, OPTIONS, values)), []).value ?? {};
  if (!isMap(value)) throw new UsageError(`${path} must hold a map of names to values`);
  return value;
}

/** A list or map, as far as it has been read. */
interface PartialCollection {
  readonly items: Value[];
  readonly entries: Map<string, Value>;
  /** The keys that came from a `<<`, which the map's own may replace. */
  readonly merged: Set<string>;
  size: number;
  height: number;
}

interface Measured {
  readonly value: Value;
  /** Items and characters, with aliases expanded. */
  readonly size: number;
  readonly height: number;
}

/** Turns the nodes of a data file into values. A list or a map may arrive in several parts. */
class DataValues implements Sink {
  readonly longTexts = new Map<number, string>();
  private readonly anchors = new Map<string, Measured>();
  private readonly unfinished = new Map<CST.Token | undefined, PartialCollection>();

  constructor(
    private readonly path: string,
    private readonly text: string,
    private readonly isText: IsText,
  ) {}

  addPart({ of, route }: Part, reading: Reading): void {
    const part = this.contentsOf(reading);
    if (isMapNode(part) || isSeq(part)) this.grow(obtain(this.unfinished, of, empty), part, route);
  }

  contentsOf({ document, error }: Reading): ParsedNode | null {
    return error ? this.fail(error.start, error) : (document?.contents ?? null);
  }

  read(node: ParsedNode | null, route: Route): Measured {
    if (!node) return { value: null, size: 1, height: 0 };
    const [start] = node.range;
    const measured = isAlias(node)
      ? (this.anchors.get(node.source) ??
        this.fail(start, { message: `No value before this has the anchor \`${node.source}\`.` }))
      : isScalar(node)
        ? this.scalar(node, route)
        : this.collection(node, route);
    if (route.length + measured.height > YAML_LIMITS.depth) this.fail(start, { message: TOO_DEEP });
    if (node.anchor) this.anchors.set(node.anchor, measured);
    return measured;
  }

  private fail(offset: number, { message, help }: Issue): never {
    throw mistakeAt(this.path, this.text, offset, help ? `${message} ${help}` : message);
  }

  private scalar(scalar: Scalar.Parsed, route: Route): Measured {
    const text = this.textOf(scalar);
    const typed = typedValue(scalar, text);
    const value = typed !== text && typed !== null && !scalar.tag && this.isText(route) ? text : typed;
    return { value, size: typeof value === "string" ? Math.max(1, value.length) : 1, height: 0 };
  }

  private textOf({ type, source, range: [start] }: Scalar.Parsed): string {
    if (type === "PLAIN" && isInCurlyQuotes(source)) this.fail(start, CURLY_QUOTES);
    const long = type === "QUOTE_SINGLE" ? this.longTexts.get(start) : undefined;
    return long ?? (type === "QUOTE_DOUBLE" ? compacted(source) : source);
  }

  private collection(node: YAMLMap.Parsed | YAMLSeq.Parsed, route: Route): Measured {
    const whole = this.unfinished.get(node.srcToken) ?? empty();
    this.unfinished.delete(node.srcToken);
    this.grow(whole, node, route);
    return {
      value: isSeq(node) ? whole.items.slice() : mapOf([...whole.entries]),
      size: whole.size,
      height: whole.height,
    };
  }

  private grow(whole: PartialCollection, node: YAMLMap.Parsed | YAMLSeq.Parsed, route: Route): void {
    const read = (child: ParsedNode | null, step: string | null): Value => {
      const { value, size, height } = this.read(child, [...route, step]);
      whole.size += size;
      whole.height = Math.max(whole.height, height + 1);
      if (whole.size > MAX_FILE_LENGTH)
        this.fail(child?.range[0] ?? 0, {
          message: `Aliases expand to more than ${MAX_FILE_LENGTH} characters.`,
        });
      return value;
    };
    if (isSeq(node)) return node.items.forEach((item) => void whole.items.push(read(item, null)));
    for (const { key, value } of node.items) {
      const [start] = key.range;
      const name = isScalar(key) ? this.textOf(key) : this.fail(start, { message: "A key must be text." });
      if (name === "<<" && isScalar(key) && key.type === "PLAIN") this.merge(whole, read(value, name), start);
      else if (whole.entries.has(name) && !whole.merged.delete(name))
        this.fail(start, { message: `The key \`${name}\` is given twice in one map.` });
      else whole.entries.set(name, read(value, name));
    }
  }

  private merge({ entries, merged }: PartialCollection, sources: Value, offset: number): void {
    for (const source of isList(sources) ? sources : [sources]) {
      if (!isMap(source)) return this.fail(offset, { message: "`<<` takes a map or a list of maps." });
      for (const [key, value] of entriesOf(source)) {
        if (entries.has(String(key))) continue;
        entries.set(String(key), value);
        merged.add(String(key));
      }
    }
  }
}

/** `yes` and `no` mean what they do in a workflow, and an integer too long for a number keeps its digits. */
function typedValue({ value, type, tag }: Scalar, text: string): Value {
  if (typeof value === "number")
    return Number.isSafeInteger(value) || (Number.isFinite(value) && /[.e]/i.test(text)) ? value : text;
  if (value === null || typeof value === "boolean") return value;
  return type === "PLAIN" && !tag ? (booleanIn(text) ?? text) : text;
}

function empty(): PartialCollection {
  return { items: [], entries: new Map(), merged: new Set(), size: 1, height: 0 };
}
