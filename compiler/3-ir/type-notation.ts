import { entriesOf, isList, isMap, lookUp, show, type Value } from "../../runtime/core/index.js";
import { ANY, KEYWORD_TYPES, listOf, type FieldType, type Type } from "./types.js";

export const NAMED_TYPES: Readonly<Record<string, Type>> = Object.fromEntries(
  KEYWORD_TYPES.map((type) => [type.kind, type]),
);

/** An enum cannot have these words. Never add one: `image | video` must stay an enum even if `image` is a type. */
const RESERVED_WORDS = new Set(["string", "number", "integer", "boolean", "any"]);

/** The types that a file defines under `types`. */
export type NamedTypes = ReadonlyMap<string, Type>;

/** A type's name starts with a capital, or with a letter of a script that has none. */
export const TYPE_NAME = /[\p{Lu}\p{Lo}][\p{L}\p{M}\p{Nd}_]*/u;

/** `path` leads from the root of the notation to the wrong part; `word` is that part if it is an unknown name. */
export type OnBadType = (path: readonly (string | number)[], message: string, word?: string) => void;

/** Reads `string`, `"T[]"`, `[T]`, `low | high` or `{field: T, "optional?": T}`. A wrong part becomes `any`. */
export function parseType(
  notation: Value,
  onBad: OnBadType,
  types: NamedTypes = new Map(),
  path: readonly (string | number)[] = [],
): Type {
  if (isMap(notation)) return { kind: "record", fields: parseFields(notation, onBad, types, path) };
  const bad = (message: string, word?: string): Type => {
    onBad(path, message, word);
    return ANY;
  };
  if (isList(notation)) {
    if (notation.length === 1) return listOf(parseType(notation[0] ?? null, onBad, types, [...path, 0]));
    return bad(
      "A list type holds exactly one type, that of its items. For a choice of words, write `low | high`.",
    );
  }
  const written = show(notation ?? "").trim();
  if (/^(\(\s*){21}/.test(written)) return bad("This type has more than 20 levels of parentheses.");
  const [, grouped] = /^\((.*)\)$/.exec(written) ?? [];
  if (grouped !== undefined) return parseType(grouped, onBad, types, path);
  if (/^([\p{L}\p{M}\p{Nd}_]+|\(.*\))(\[\]){1,20}$/u.test(written))
    return listOf(parseType(written.slice(0, -2), onBad, types, path));
  if (written.includes("|")) return parseChoice(written, types, bad);
  const named = lookUp(NAMED_TYPES, written) ?? types.get(written);
  return named ?? bad(written === "" ? "The type is missing." : `There is no type \`${written}\`.`, written);
}

export function parseFields(
  notation: Value,
  onBad: OnBadType,
  types: NamedTypes = new Map(),
  path: readonly (string | number)[] = [],
): Map<string, FieldType> {
  const entries = isMap(notation) ? entriesOf(notation) : [];
  return new Map(
    entries.map(([key, inner]) => {
      const written = String(key);
      const name = written.replace(/\?$/, "");
      if (name === "__proto__") onBad([...path, written], "A field cannot be called `__proto__`.");
      return [
        name,
        { type: parseType(inner, onBad, types, [...path, written]), isOptional: name !== written },
      ];
    }),
  );
}

function parseChoice(written: string, types: NamedTypes, bad: (message: string) => Type): Type {
  const words = written.split("|").map((word) => word.trim());
  if (words.some((word) => word === "" || word.endsWith("[]") || RESERVED_WORDS.has(word) || types.has(word)))
    return bad(
      "`|` separates the words that a value may be, not types. Mark an optional field with `?` after its name.",
    );
  return { kind: "enum", values: [...new Set(words.map((word) => word.replace(/^(["'])(.*)\1$/, "$2")))] };
}
