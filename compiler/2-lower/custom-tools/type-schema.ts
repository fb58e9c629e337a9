import type { Node, Symbol as TsSymbol, ts, Type } from "ts-morph";
import type { Value, ValueMap } from "../../../runtime/core/index.js";
import {
  docOf,
  isPlainObject,
  isUnresolved,
  literalOf,
  mayBeUndefined,
  nameOf,
} from "../typescript/checker.js";
import { FILE_MARK, loadMorph } from "../typescript/project.js";

/** A generic type can expand infinitely without repeating a type. */
const MAX_DEPTH = 40;
const MAX_PARTS = 5000;

const FILE_SCHEMA = { type: "string", format: "binary", description: "The path of a file" };

/** A type that JSON cannot carry. The message completes a sentence that starts with what has the type. */
export class NotJson extends Error {}

export interface Field {
  readonly name: string;
  readonly type: Type;
  readonly isOptional: boolean;
  readonly description: string;
  readonly default?: Value;
  /** It has a default that is no literal. */
  readonly isComputed?: boolean;
}

/** Writes one JSON Schema: that of a function's arguments, or that of its result. */
export class SchemaWriter {
  private readonly open: Type[] = [];
  /** The recursive types, by their names under `$defs`. */
  private readonly recursive = new Map<Type, string>();
  private readonly definitions: Record<string, Value> = {};
  private parts = 0;

  constructor(
    private readonly role: "arguments" | "result",
    private readonly place: Node,
  ) {}

  /** Adds `$defs` to the root. */
  finish(root: ValueMap): ValueMap {
    return this.recursive.size > 0 ? { ...root, $defs: this.definitions } : root;
  }

  fieldsOf(type: Type): Field[] {
    return type.getProperties().flatMap((property) => {
      const own = property.getTypeAtLocation(this.place);
      const isOptional = property.isOptional() || mayBeUndefined(own);
      // JSON has a class's own data, and none of its methods and accessors.
      if (this.role === "result" && !isData(property)) return [];
      return [{ name: property.getName(), type: own, isOptional, description: docOf(property, this.place) }];
    });
  }

  objectOf(fields: readonly Field[], others?: ValueMap): ValueMap {
    const properties = fields.map(({ name, type, description, default: value }) => {
      const schema = { ...this.schemaOf(type, true), ...(description && { description }) };
      return [name, value === undefined ? schema : { ...schema, default: value }] as const;
    });
    const required = fields.filter(({ isOptional }) => !isOptional).map(({ name }) => name);
    // A function may return more than its type says, but a caller who passes more has made a mistake.
    const additionalProperties = others ?? (this.role === "arguments" ? false : undefined);
    return {
      type: "object",
      properties: Object.fromEntries(properties),
      ...(required.length > 0 && { required }),
      ...(additionalProperties !== undefined && { additionalProperties }),
    };
  }

  /** In a field `undefined` means that it is absent. Anywhere else it is sent as null. */
  schemaOf(type: Type, isField: boolean = false): ValueMap {
    if (this.open.includes(type)) return this.referenceTo(type);
    if ((this.parts += 1) > MAX_PARTS || this.open.length > MAX_DEPTH)
      throw new NotJson("has a type that is too large");
    this.open.push(type);
    const schema = type.isUnion() && !type.isBoolean() ? this.union(type, isField) : this.single(type);
    this.open.pop();
    const name = this.recursive.get(type);
    if (name === undefined) return schema;
    this.definitions[name] ??= schema;
    return this.referenceTo(type);
  }

  private single(type: Type): ValueMap {
    const { TypeFlags } = loadMorph();
    const is = (flags: number): boolean => (type.getFlags() & flags) !== 0;
    if (type.getProperty(FILE_MARK)) return FILE_SCHEMA;
    if (isUnresolved(type) && this.role === "arguments")
      throw new NotJson(`has the type \`${nameOf(type, this.place)}\`, which cannot be found`);
    if (is(TypeFlags.Any | TypeFlags.Unknown | TypeFlags.Never)) return {};
    if (is(TypeFlags.NonPrimitive)) return { type: ["object", "array"] };
    if (is(TypeFlags.Null | TypeFlags.VoidLike)) return { type: "null" };
    const literal = literalOf(type);
    if (literal !== undefined) return { type: typeof literal, enum: [literal] };
    if (is(TypeFlags.StringLike)) return { type: "string" };
    if (is(TypeFlags.BigIntLike) && this.role === "result") return { type: "string" };
    if (is(TypeFlags.NumberLike)) return { type: "number" };
    if (is(TypeFlags.BooleanLike)) return { type: "boolean" };
    if (type.isTypeParameter()) {
      const constraint = type.getConstraint();
      return constraint ? this.schemaOf(constraint) : {};
    }
    // A brand, as in `string & { __brand: "id" }`, exists for the compiler alone.
    const branded = type.getIntersectionTypes().find((part) => !part.isObject());
    if (branded) return this.schemaOf(branded);
    if (type.isTuple()) return this.tuple(type);
    const item = type.isArray() ? type.getNumberIndexType() : undefined;
    if (item) return { type: "array", items: this.schemaOf(item) };
    if (this.role === "result" && type.getProperty("toJSON"))
      return type.getSymbol()?.getName() === "Date" ? { type: "string" } : {};
    if (!isPlainObject(type, this.role))
      throw new NotJson(`holds \`${nameOf(type, this.place)}\`, which JSON cannot carry`);
    const others = type.getStringIndexType() ?? type.getNumberIndexType();
    return this.objectOf(this.fieldsOf(type), others && this.schemaOf(others, true));
  }

  private union(type: Type, isField: boolean): ValueMap {
    const members = type.getUnionTypes().filter((member) => !(isField && member.isUndefined()));
    const literals = members.map(literalOf).filter((literal) => literal !== undefined);
    const grouped = ["string", "number", "boolean"].flatMap((kind): ValueMap[] => {
      const values = literals.filter((literal) => typeof literal === kind);
      if (values.length === 0) return [];
      // TypeScript orders a union by when it first met each member, which depends on the other files of the build.
      const sorted = values.toSorted((a, b) => (a < b ? -1 : 1));
      return [kind === "boolean" && values.length === 2 ? { type: kind } : { type: kind, enum: sorted }];
    });
    const others = members
      .filter((member) => literalOf(member) === undefined)
      .map((member) => this.schemaOf(member));
    const distinct = new Map([...grouped, ...others].map((schema) => [JSON.stringify(schema), schema]));
    const choices = [...distinct].toSorted(([a], [b]) => (a < b ? 1 : -1)).map(([, schema]) => schema);
    return (choices.length === 1 && choices[0]) || { anyOf: choices };
  }

  /** Providers want `items` on every array, so it is there even where no further item can be. */
  private tuple(type: Type): ValueMap {
    const elements = type.getTupleElements().map((element) => this.schemaOf(element, true));
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- The type is a tuple.
    const { minLength, fixedLength, combinedFlags } = (type.compilerType as ts.TupleTypeReference).target;
    const hasRest = (combinedFlags & loadMorph().ts.ElementFlags.Variable) !== 0;
    const rest = type.getNumberIndexType();
    return {
      type: "array",
      prefixItems: elements.slice(0, fixedLength),
      items: rest ? this.schemaOf(rest, true) : {},
      minItems: minLength,
      ...(!hasRest && { maxItems: fixedLength }),
    };
  }

  private referenceTo(type: Type): ValueMap {
    const stem = ((type.getAliasSymbol() ?? type.getSymbol())?.getName() ?? "Type").replace(/\W/g, "_");
    const name = this.recursive.get(type) ?? `${stem}${this.recursive.size + 1}`;
    this.recursive.set(type, name);
    return { $ref: `#/$defs/${name}` };
  }
}

function isData(property: TsSymbol): boolean {
  const { SymbolFlags, SyntaxKind } = loadMorph();
  const isOfClass = property.getValueDeclaration()?.getParent()?.isKind(SyntaxKind.ClassDeclaration) === true;
  return (
    !property.getName().startsWith("#") &&
    !(isOfClass && property.getFlags() & (SymbolFlags.Method | SymbolFlags.Accessor))
  );
}
