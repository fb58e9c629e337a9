import { entriesOf, isList, isMap, literally, mapOf, type Value } from "../core/index.js";

/** Base64 of fewer characters could be in any text by chance. */
const MIN_ENCODED_BYTES = 8;
const HTML: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** Finds the values of variables in text, also where they are escaped or encoded. */
export class Search {
  private readonly names = new Map<string, string>();
  private readonly pattern: RegExp | undefined;

  /** A text that `isCommon` counts only as a word of its own. */
  constructor(
    texts: readonly (readonly [name: string, text: string])[],
    isCommon: (text: string) => boolean,
  ) {
    // Of two variables with one value, the same must be named in every process.
    for (const [name, text] of texts.toSorted(([a], [b]) => (a < b ? 1 : -1)))
      for (const spelling of spellingsOf(text)) this.names.set(spelling, name);
    const patterns = [...this.names.keys()]
      .toSorted((a, b) => b.length - a.length)
      .map((text) =>
        isCommon(text)
          ? `(?<=^|[^A-Za-z\\d]|%[\\dA-F]{2}|\\\\[nt])${literally(text)}(?![A-Za-z\\d])`
          : literally(text),
      );
    this.pattern = patterns.length > 0 ? new RegExp(patterns.join("|"), "g") : undefined;
  }

  replace(text: string, replacement: (name: string, found: string) => string): string {
    return this.pattern
      ? text.replace(this.pattern, (found) => replacement(this.names.get(found) ?? "", found))
      : text;
  }
}

/** The text itself, then the forms that it takes in JSON, a URL, HTML, code and base64. */
export function spellingsOf(text: string): string[] {
  const bytes = Buffer.from(text);
  const wellFormed = bytes.toString();
  const json = JSON.stringify(text).slice(1, -1);
  const component = encodeURIComponent(wellFormed);
  const strict = component.replace(
    /[!'()*]/g,
    (each) => `%${Buffer.from(each).toString("hex").toUpperCase()}`,
  );
  const inUrls = [
    component,
    strict,
    strict.replaceAll("%2F", "/"),
    strict.replaceAll("%20", "+"),
    encodeURI(wellFormed),
    new URLSearchParams({ "": text }).toString().slice(1),
  ];
  const spellings = [
    text,
    json,
    json.replaceAll("/", "\\/"),
    json.replace(/[^ -~]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`),
    ...inUrls,
    ...inUrls.map((each) => each.replace(/%[\dA-F]{2}/g, (escape) => escape.toLowerCase())),
    text.replace(/[&<>"]/g, (each) => HTML[each] ?? each),
    ...inCode(text),
    // Code inside a command is escaped twice.
    ...[json, ...inCode(text)].flatMap(inCode),
    ...(bytes.length < MIN_ENCODED_BYTES ? [] : [bytes.toString("hex"), ...inBase64(bytes)]),
  ];
  return [...new Set(spellings)].filter(Boolean);
}

function inCode(text: string): string[] {
  return [
    text.replaceAll("'", "'\\''"),
    ...[/["$\\`]/g, /[$\\`]/g, /['\\]/g].map((special) => text.replace(special, "\\$&")),
  ];
}

/** Inside longer data, as in `Basic user:password`, the characters depend on the offset, and those at the ends are shared. */
function inBase64(bytes: Buffer): string[] {
  return (["base64", "base64url"] as const).flatMap((encoding) => [
    bytes.toString(encoding),
    ...[0, 1, 2].map((offset) =>
      Buffer.concat([Buffer.alloc(offset), bytes])
        .toString(encoding)
        .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
    ),
  ]);
}

/** Changes each text and number in a value. A key that is one plain word names a field, and stays. */
export function mapLeaves<T extends Value>(value: T, change: (leaf: string | number) => string | number): T;
export function mapLeaves(value: Value, change: (leaf: string | number) => string | number): Value {
  if (typeof value === "string" || typeof value === "number") return change(value);
  if (isList(value)) return value.map((item) => mapLeaves(item, change));
  if (!isMap(value)) return value;
  return mapOf(
    entriesOf(value).map(([key, item]) => [
      typeof key === "string" && !/^[a-z_]{1,12}$/.test(key) ? change(key) : key,
      mapLeaves(item, change),
    ]),
  );
}

export function mapTexts<T extends Value>(value: T, change: (text: string) => string): T {
  return mapLeaves(value, (leaf) => (typeof leaf === "string" ? change(leaf) : leaf));
}
