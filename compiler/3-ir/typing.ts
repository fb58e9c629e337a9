import { isPlainKey, isPlainText } from "../../runtime/core/index.js";
import { partsOfDate } from "./dates.js";
import { childrenOf, unwrapped, type Expression, type ExpressionOf, type Variable } from "./expression.js";
import { withoutLimits } from "./limits.js";
import { operationNamed, signatureOf } from "./operations.js";
import { derivedFrom, isWord } from "./origins.js";
import { fieldInUnion, unionOf } from "./type-kinds/unions.js";
import {
  ANY,
  BOOLEAN,
  fieldIn,
  INTEGER,
  itemType,
  join,
  joinAll,
  listOf,
  mapTo,
  NEVER,
  NULL,
  NUMBER,
  positionsOf,
  STRING,
  typeAtPath,
  unfolded,
  UNTYPED_TEXT,
  withOrigin,
  withoutNever,
  type Type,
} from "./types.js";

/** Infers the types of expressions from those of reads. The checker types a read by its path, and the emitter by its variable. */
export class Typing {
  private readonly bound = new Map<Variable, Type>();

  /** Until inference reaches its fixed point, an empty list may still get items, so its item type stays `never`. */
  constructor(
    private readonly typeOfRead: (read: ExpressionOf<"read">) => Type,
    private readonly isSettled: () => boolean = () => true,
    /** What the conditions around a read, or the test of a conditional, leave of a union. */
    private readonly narrow: (read: Expression, type: Type) => Type = (_, type) => type,
  ) {}

  of(expression: Expression): Type {
    const type = unfolded(this.compute(expression));
    return expression.kind === "read" || expression.kind === "conditional"
      ? this.narrow(expression, type)
      : type;
  }

  private compute(expression: Expression): Type {
    switch (expression.kind) {
      case "literal":
        return expression.isStrict ? STRING : typeOfLiteral(expression.value);
      case "read":
        return expression.variable.role === "bound"
          ? (this.bound.get(expression.variable) ?? expression.variable.type ?? ANY)
          : this.typeOfRead(expression);
      case "env":
        return UNTYPED_TEXT;
      case "text":
        return expression.isStrict ? STRING : this.ofText(expression);
      case "list":
        return listOf(joinAll(expression.items.map((item) => this.of(item))));
      case "map":
        return this.ofMap(expression);
      case "field": {
        const owner = this.of(expression.of);
        return expression.isStrict && owner.kind === "map"
          ? owner.value
          : typeOfField(owner, expression.name);
      }
      case "apply":
        return this.ofApply(expression);
      case "conditional":
        return joinAll(this.possibleBranches(expression).map((branch) => this.of(branch)));
      case "comprehension":
        this.bind(expression);
        return listOf(this.of(expression.element));
      case "invalid":
        return ANY;
    }
  }

  /** The value's type, given that the optional fields on its path are there. */
  ofPresent(value: Expression): Type {
    const bare = unwrapped(value);
    if (bare.kind !== "field") return this.of(value);
    return typeAtPath(this.ofPresent(bare.of), [bare.name]) ?? this.of(value);
  }

  /** Call this before typing a comprehension's filter or element alone. */
  bind({ binding, source }: ExpressionOf<"comprehension">): void {
    const item = itemType(this.of(source));
    this.bindAs(binding, this.isSettled() ? withoutNever(item) : item);
  }

  bindAs(variable: Variable, type: Type): void {
    this.bound.set(variable, type);
  }

  /** Leaves out a branch that the types in the test rule out. */
  possibleBranches({ test, whenTrue, whenFalse }: ExpressionOf<"conditional">): Expression[] {
    const result = this.resultOf(test);
    if (result === undefined) return [whenTrue, whenFalse];
    return [result ? whenTrue : whenFalse];
  }

  private resultOf(test: Expression): boolean | undefined {
    if (test.kind !== "apply") return undefined;
    if (test.operation !== "or")
      return operationNamed(test.operation).decide?.(test.operands.map((operand) => this.of(operand)));
    const results = test.operands.map((operand) => this.resultOf(operand));
    return results.includes(true) || (results.includes(undefined) ? undefined : false);
  }

  private ofText(text: ExpressionOf<"text">): Type {
    const types = childrenOf(text).map((part) => this.of(part));
    const copied = text.parts.length === 1 ? types[0]?.origin : undefined;
    return withOrigin(UNTYPED_TEXT, copied ?? derivedFrom(...types));
  }

  private ofApply({ operation, operands, isStrict }: ExpressionOf<"apply">): Type {
    const types = operands.map((operand) => this.of(operand));
    // An operand of type `never` makes the result `never`, which keeps inference through loops precise.
    if (types.includes(NEVER)) return NEVER;
    // A range says nothing of a value that is computed from it.
    const given = operation === "unpack" || operation === "literalOrText" ? types : types.map(withoutLimits);
    const strict = isStrict && operationNamed(operation).strict;
    const result =
      typeAtPosition(operation === "item" ? types[0] : undefined, operands[1]) ??
      (strict ? strict.result(...given) : signatureOf(operation, given).result);
    if (result === NEVER) return this.isSettled() ? ANY : result;
    const [map, key] = operation === "itemOr" ? operands : [];
    if (map && key?.kind === "literal" && !isStrict) {
      const field = typeOfField(this.of(unwrapped(map)), String(key.value));
      return withOrigin(result, join(field, types[2] ?? NULL).origin);
    }
    return result;
  }

  private ofMap({ entries }: ExpressionOf<"map">): Type {
    const fields = entries.flatMap(({ key, value }) =>
      key.kind === "literal" && isPlainKey(key.value)
        ? [[key.value, { type: this.of(value), isOptional: false }] as const]
        : [],
    );
    const record = new Map(fields);
    return record.size === entries.length && record.size > 0
      ? { kind: "record", fields: record }
      : mapTo(ANY);
  }
}

/** Whether a `let` orders two lists, which is by their items. A condition orders their texts. */
export function ordersLists(
  { operation, operands, isStrict }: ExpressionOf<"apply">,
  typing: Typing,
): boolean {
  const isList = (operand: Expression): boolean => typing.ofPresent(operand).kind === "list";
  return isStrict === true && /^[<>]/.test(operation) && operands.some(isList);
}

/** The type of `pair[0]`. */
export function typeAtPosition(whole: Type | undefined, key: Expression | undefined): Type | undefined {
  const position = key?.kind === "literal" ? key.value : undefined;
  return whole && typeof position === "number" ? positionsOf(whole)?.[position] : undefined;
}

function typeOfLiteral(value: ExpressionOf<"literal">["value"]): Type {
  if (isWord(value)) return STRING;
  if (typeof value === "string")
    return isPlainText(value) && !/\d/.test(value) ? withOrigin(STRING, undefined) : UNTYPED_TEXT;
  if (typeof value === "number") return Number.isSafeInteger(value) ? INTEGER : NUMBER;
  return value === null ? NULL : BOOLEAN;
}

function typeOfField(owner: Type, name: string): Type {
  if (owner === NEVER) return NEVER;
  if (partsOfDate(owner).includes(name)) return INTEGER;
  // A declared string stays text. The results of a `parallel` have numbers as keys, and are read as replies are.
  if (owner.kind === "map" && !/^\d+$/.test(name)) return withOrigin(ANY, owner.value.origin);
  const field = fieldIn(owner, name) ?? fieldInUnion(owner, name);
  if (!field?.isOptional) return field?.type ?? ANY;
  return field.type.kind === "union" ? unionOf([field.type, NULL]) : join(field.type, NULL);
}
