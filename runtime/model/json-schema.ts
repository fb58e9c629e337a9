import { isList, isLongInteger, isMap, lookUp, obtain, type Value, type ValueMap } from "../core/index.js";

// Servers write JSON Schema in every draft, and with mistakes. Validators and providers want draft 2020-12.

type Schema = ValueMap | boolean;

const ONE_SCHEMA =
  /^(items|contains|additionalProperties|unevaluated(Items|Properties)|propertyNames|not|if|then|else)$/;
const LIST_OF_SCHEMAS = /^(prefixItems|allOf|anyOf|oneOf)$/;
const MAP_OF_SCHEMAS = /^(properties|patternProperties|dependentSchemas|\$defs)$/;

/** Each of these would reject more if a part of the keyword beside it were ignored, so it is then ignored too. */
const DEPENDS_ON: Readonly<Record<string, string>> = {
  not: "not",
  oneOf: "oneOf",
  if: "if",
  then: "if",
  else: "if",
  additionalProperties: "patternProperties",
};

const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];
const TYPE_ALIASES = {
  str: "string",
  float: "number",
  int: "integer",
  bool: "boolean",
  list: "array",
  dict: "object",
};

const isText = (value: Value): value is string => typeof value === "string";
const namesIn = (value: Value): Value | undefined =>
  isList(value) && value.every(isText) ? [...new Set(value)] : undefined;
const when = (fits: (value: Value) => boolean) => (value: Value) => (fits(value) ? value : undefined);
const numberWhen = (fits: (value: number) => boolean) => (value: Value) =>
  (typeof value === "number" || (isText(value) && value !== "")) && fits(Number(value))
    ? Number(value)
    : undefined;

/** The keywords that hold no schema. Each function returns the valid form of a value, if it has one. A bundle with no tools drops this. */
const plainKeywords = (): (readonly [RegExp, (value: Value) => Value | undefined])[] => [
  [/^(title|description|format)$/, when(isText)],
  [/^(uniqueItems|deprecated)$/, when((value) => typeof value === "boolean")],
  [/^(default|const)$/, (value) => value],
  [/^(enum|examples)$/, when((value) => isList(value) && value.length > 0)],
  [/^(minimum|maximum|exclusiveM(in|ax)imum)$/, numberWhen(Number.isFinite)],
  [
    /^(min|max)(Length|Items|Properties|Contains)$/,
    numberWhen((count) => Number.isInteger(count) && count >= 0),
  ],
  [/^multipleOf$/, numberWhen((step) => step > 0)],
  [/^required$/, namesIn],
  [/^dependentRequired$/, (value) => (isMap(value) ? mapValues(value, namesIn) : undefined)],
  [/^pattern$/, (value) => (isText(value) ? unicodePattern(value) : undefined)],
  [/^type$/, (value) => (isList(value) ? typeNames(value) : typeNames([value])?.[0])],
];

export interface Repaired {
  /** Valid in draft 2020-12. It accepts all that the original accepts, and each `$ref` leads into its `$defs`. */
  readonly schema: ValueMap;
  /** The paths of the keywords that could not be read, and so are left out. */
  readonly ignored: readonly string[];
}

const repairs = new WeakMap<ValueMap, Repaired>();

export function repairSchema(root: ValueMap): Repaired {
  return obtain(repairs, root, () => new Repairer(root).result());
}

/** The schema with each of its direct subschemas replaced. */
export function mapSubschemas(schema: ValueMap, change: (part: Value) => Value): ValueMap {
  return mapValues(schema, (value, keyword) => subschemasIn(keyword, value, change) ?? value);
}

export function mapValues(map: ValueMap, change: (value: Value, key: string) => Value | undefined): ValueMap {
  const entries = Object.entries(map).map(([key, value]) => [key, change(value, key)] as const);
  return Object.fromEntries(entries.filter((entry): entry is [string, Value] => entry[1] !== undefined));
}

class Repairer {
  private readonly names = new Map<Value, string>();
  private readonly definitions = new Map<string, Schema>();
  private readonly ignored: string[] = [];

  constructor(private readonly root: ValueMap) {}

  result(): Repaired {
    const schema = this.repairMap(this.root, []);
    const $defs = Object.fromEntries(this.definitions);
    return { schema: this.definitions.size > 0 ? { ...schema, $defs } : schema, ignored: this.ignored };
  }

  private repair(schema: Value, path: readonly string[]): Schema {
    if (isMap(schema)) return this.repairMap(schema, path);
    if (typeof schema === "boolean") return schema;
    this.ignored.push(path.join("."));
    return {};
  }

  private repairMap(written: ValueMap, path: readonly string[]): ValueMap {
    /** The keywords in or under which something is ignored. */
    const weakened = new Set<string>();
    const repaired = mapValues(inLatestDraft(written), (value, keyword) => {
      const before = this.ignored.length;
      const valid = this.repairKeyword(keyword, value, [...path, keyword]);
      if (this.ignored.length > before) weakened.add(keyword);
      return valid;
    });
    const schema = mapValues(repaired, (value, keyword) =>
      weakened.has(lookUp(DEPENDS_ON, keyword) ?? "") ? undefined : value,
    );
    const { oneOf } = repaired;
    return withExactChoices(oneOf && weakened.has("oneOf") ? { anyOf: oneOf, ...schema } : schema);
  }

  private repairKeyword(keyword: string, value: Value, path: readonly string[]): Value | undefined {
    const repair = (part: Value, key?: string): Schema =>
      this.repair(part, key === undefined ? path : [...path, key]);
    const plain = plainKeywords().find(([names]) => names.test(keyword))?.[1];
    const holdsSchemas = [ONE_SCHEMA, LIST_OF_SCHEMAS, MAP_OF_SCHEMAS].some((names) => names.test(keyword));
    // A definition is copied when a reference leads to it, and an unknown keyword constrains nothing.
    if (keyword === "$defs" || !(plain || holdsSchemas || keyword === "$ref")) return undefined;
    // Some servers write null for each keyword that they do not use.
    if (value === null) return keyword === "const" || keyword === "default" ? null : undefined;
    let valid = plain ? plain(value) : subschemasIn(keyword, value, repair);
    if (keyword === "$ref") valid = this.reference(value);
    if (
      keyword === "patternProperties" &&
      isMap(valid) &&
      Object.keys(valid).some((key) => !isUnicodePattern(key))
    )
      valid = undefined;
    if (valid === undefined) this.ignored.push(path.join("."));
    return valid;
  }

  private reference(written: Value): string | undefined {
    const target = this.targetOf(written);
    if (target === undefined || this.leadsToItself(target, [])) return undefined;
    let name = this.names.get(target);
    if (name === undefined) {
      const path = keysIn(written);
      name = (path.at(-1) ?? "root").replace(/[^\w.-]/g, "_");
      if ([...this.names.values()].includes(name)) name += `_${this.names.size}`;
      this.names.set(target, name);
      this.definitions.set(name, this.repair(target, path));
    }
    return `#/$defs/${name}`;
  }

  private targetOf(reference: Value | undefined): Schema | undefined {
    if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
    const target = keysIn(reference).reduce<Value | undefined>(
      (part, key) => (isList(part) ? part[Number(key)] : isMap(part) ? lookUp(part, key) : undefined),
      this.root,
    );
    return isMap(target) || typeof target === "boolean" ? target : undefined;
  }

  /** Whether a validator would follow references for ever without entering a part of the value. */
  private leadsToItself(schema: Value | undefined, above: readonly Value[]): boolean {
    if (!isMap(schema)) return false;
    if (above.includes(schema)) return true;
    const next = [this.targetOf(schema["$ref"]), schema["allOf"], schema["anyOf"], schema["oneOf"]].flat();
    return next.some((each) => this.leadsToItself(each, [...above, schema]));
  }
}

/** Undefined if the keyword holds no schemas, or holds them in the wrong form. */
function subschemasIn(
  keyword: string,
  value: Value,
  change: (part: Value, key?: string) => Value,
): Value | undefined {
  if (ONE_SCHEMA.test(keyword)) return change(value);
  if (LIST_OF_SCHEMAS.test(keyword) && isList(value) && value.length > 0)
    return value.map((part, index) => change(part, String(index)));
  return MAP_OF_SCHEMAS.test(keyword) && isMap(value) ? mapValues(value, change) : undefined;
}

/** Rewrites the keywords of drafts 4 to 7 and of OpenAPI. */
function inLatestDraft(written: ValueMap): ValueMap {
  const { nullable, description, ...rest } = written;
  if (nullable === true) return { anyOf: [rest, { type: "null" }], description: description ?? null };
  const { items, additionalItems = {}, dependencies, minimum = null, maximum = null } = written;
  return {
    ...written,
    ...(isList(items) && { prefixItems: items, items: additionalItems }),
    ...(typeof written["exclusiveMinimum"] === "boolean" && {
      exclusiveMinimum: written["exclusiveMinimum"] ? minimum : null,
    }),
    ...(typeof written["exclusiveMaximum"] === "boolean" && {
      exclusiveMaximum: written["exclusiveMaximum"] ? maximum : null,
    }),
    ...(isMap(dependencies) && {
      dependentRequired: mapValues(dependencies, when(isList)),
      dependentSchemas: mapValues(dependencies, when(isMap)),
    }),
  };
}

/** A validator cannot tell long integers apart, so a choice among them is left to the server. */
function withExactChoices(schema: ValueMap): ValueMap {
  const { enum: choices, const: only, ...rest } = schema;
  const values = [choices ?? only ?? []].flat();
  const isNumeric = [schema["type"]].flat().some((type) => type === "integer" || type === "number");
  return isNumeric && values.some(isLongInteger)
    ? withNote(rest, `One of: ${values.map(String).join(", ")}`)
    : schema;
}

export function withNote(schema: ValueMap, note: string): ValueMap {
  const { description } = schema;
  return { ...schema, description: typeof description === "string" ? `${description}\n${note}` : note };
}

function typeNames(written: readonly Value[]): string[] | undefined {
  const names = written
    .map((name) => (isText(name) ? name.toLowerCase() : name === null ? "null" : ""))
    .map((name) => lookUp(TYPE_ALIASES, name) ?? name);
  return names.length > 0 && names.every((name) => TYPES.includes(name)) ? [...new Set(names)] : undefined;
}

/** The keys of a JSON Pointer in a URI fragment. */
function keysIn(reference: Value): string[] {
  const keys = isText(reference) ? reference.split("/").slice(1) : [];
  return keys.map((key) =>
    process.getBuiltinModule("node:querystring").unescape(key).replaceAll("~1", "/").replaceAll("~0", "~"),
  );
}

/** The pattern as JavaScript's `u` flag takes it, which forbids needless escapes such as `\-`. */
function unicodePattern(pattern: string): string | undefined {
  const rewritten = pattern.replace(/\\[wds]-|\\[^]|\(\?P</gi, (part) => {
    if (part === "(?P<") return "(?<";
    if (part.length === 3) return `${part.slice(0, 2)}\\x2d`;
    if (/\\[AzZ]/.test(part)) return part === "\\A" ? "^" : "$";
    return /\\[ !"#%&',\-:;<=>@_`~]/.test(part) ? `\\x${part.charCodeAt(1).toString(16)}` : part;
  });
  return [pattern, rewritten].find(isUnicodePattern);
}

function isUnicodePattern(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}
