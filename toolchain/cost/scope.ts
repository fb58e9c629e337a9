import {
  estimateTextTokens,
  filesIn,
  isList,
  isMap,
  lengthOf,
  numberIn,
  show,
  type Value,
} from "../../runtime/core/index.js";
import type { Env } from "../../runtime/files/env.js";
import { textOf } from "../../compiler/1-parse/source.js";
import { constantOf } from "../../compiler/3-ir/constant.js";
import type { Expression, Variable } from "../../compiler/3-ir/expression.js";
import { sectionOf } from "../../compiler/3-ir/prompt.js";
import type { Analysis } from "../../compiler/4-analyze/index.js";
import { isShort } from "../../compiler/5-optimize/cache/plan.js";
import { Formula } from "./formula.js";
import { ASSUMED, type Unknowns } from "./unknowns.js";

/** What is known of a variable's value. */
export interface Held {
  readonly tokens: Formula;
  /** It is written in the program, or is an input's default. */
  readonly value?: Value;
  /** All the fields of a map that the program builds, and the item of a list that it builds. */
  readonly fields?: ReadonlyMap<string, Held>;
  readonly item?: Held;
}

/** The sizes of the values in one call of one file. */
export class Scope {
  readonly variables = new Map<Variable, Held>();

  /** `prefix` tells a module's unknowns from those of other files. */
  constructor(
    private readonly analysis: Analysis,
    private readonly unknowns: Unknowns,
    private readonly env: Env,
    private readonly prefix: string,
  ) {}

  /** `name` is for its size, if nothing else tells that. */
  heldIn(expression: Expression, name?: string): Held {
    return {
      ...this.partsOf(expression),
      tokens: this.tokensOf(expression, name),
      value: this.valueOf(expression),
    };
  }

  private partsOf(written: Expression): Pick<Held, "fields" | "item"> | undefined {
    const expression = unwrapped(written);
    if (expression.kind === "comprehension") {
      this.bindItem(expression.binding, expression.source, this.itemsOf(expression.source));
      return { item: this.heldIn(expression.element) };
    }
    if (expression.kind !== "map" || expression.entries.some(({ key }) => key.kind !== "literal"))
      return this.variableIn(expression);
    const fields = expression.entries.map(
      ({ key, value }) => [show(constantOf(key) ?? ""), this.heldIn(value)] as const,
    );
    return { fields: new Map(fields) };
  }

  /** Nothing unless it reads a variable of which something is known. */
  variableIn(expression: Expression): Held | undefined {
    const inner = unwrapped(expression);
    return inner.kind === "read" ? this.variables.get(inner.variable) : undefined;
  }

  /** With the inputs' defaults and this environment. */
  valueOf(expression: Expression): Value | undefined {
    if (expression.kind === "env")
      return this.env[expression.name] || (expression.fallback && this.valueOf(expression.fallback));
    if (expression.kind !== "text")
      return constantOf(expression, (variable) => this.variables.get(variable)?.value);
    const parts = expression.parts.map((part) => (typeof part === "string" ? part : this.valueOf(part)));
    return parts.every((part) => part !== undefined) ? parts.map(show).join("") : undefined;
  }

  tokensOf(expression: Expression, name?: string): Formula {
    const constant = constantOf(expression);
    if (constant !== undefined) return Formula.of(tokensIn(constant));
    if (expression.kind === "text")
      return Formula.sum(
        expression.parts.map((part) => (typeof part === "string" ? tokensIn(part) : this.tokensOf(part))),
      );
    if (isShort(this.analysis.types.typing.of(expression))) return Formula.of(ASSUMED.word);
    if (expression.kind === "read")
      return this.variables.get(expression.variable)?.tokens ?? this.unknown(expression.variable.name);
    const section = sectionOf(expression);
    if (section?.kind === "comprehension") {
      const items = this.itemsOf(section.source);
      this.bindItem(section.binding, section.source, items);
      return items.times(this.tokensOf(section.element));
    }
    if (expression.kind === "conditional")
      return this.larger(this.tokensOf(expression.whenTrue), this.tokensOf(expression.whenFalse));
    const inner = unwrapped(expression);
    if (inner !== expression) return this.tokensOf(inner, name);
    if (expression.kind !== "field") return this.unknown(name ?? nameOf(expression));
    return this.unknown(
      nameOf(expression),
      Math.min(ASSUMED.text, this.unknowns.at(this.tokensOf(expression.of))),
    );
  }

  /** The length of a list, which the source may bound. */
  itemsOf(list: Expression, most: number = Infinity): Formula {
    const value = this.valueOf(list);
    const assumed = isList(value) ? value.length : Math.min(ASSUMED.items, most);
    return this.unknowns.declare(`len(${this.prefix}${nameOf(list)})`, assumed);
  }

  /** An item of a list that the run computed is assumed to be an equal part of it. */
  bindItem(variable: Variable, list: Expression, items: Formula): void {
    const inner = unwrapped(list);
    const value = this.valueOf(inner);
    const whole = this.tokensOf(inner);
    const isOpaque = value === undefined && whole.names.some((name) => name.startsWith("tokens("));
    const count = isList(value) ? value.length : this.unknowns.at(items);
    const assumed = isOpaque ? ASSUMED.text : this.unknowns.at(whole) / Math.max(1, count);
    this.variables.set(variable, {
      fields: this.partsOf(inner)?.item?.fields,
      tokens: this.unknown(`${nameOf(inner)}[]`, assumed),
    });
  }

  private unknown(name: string, assumed: number = ASSUMED.text): Formula {
    return this.unknowns.declare(`tokens(${this.prefix}${name})`, assumed);
  }

  private larger(a: Formula, b: Formula): Formula {
    return this.unknowns.at(a) >= this.unknowns.at(b) ? a : b;
  }
}

/** As the runtime estimates it. */
export function tokensIn(value: Value): number {
  return estimateTextTokens(show(value));
}

/** The unknowns that the value of an input settles. A file's tokens cannot be told from its value. */
export function sizesOfInput(name: string, value: Value): Map<string, number> {
  const sizes = new Map<string, number>();
  const [amount, hasFiles] = [numberIn(value), filesIn(value).length > 0];
  if (amount !== undefined) sizes.set(name, Math.max(0, amount));
  if (isList(value) || isMap(value)) sizes.set(`len(${name})`, lengthOf(value));
  if (!hasFiles) sizes.set(`tokens(${name})`, tokensIn(value));
  if (!hasFiles && isList(value) && value.length > 0)
    sizes.set(
      `tokens(${name}[])`,
      value.reduce((sum: number, item) => sum + tokensIn(item), 0) / value.length,
    );
  return sizes;
}

/** Without the conversions that lowering adds, which leave its size alone. */
function unwrapped(expression: Expression): Expression {
  const isConversion =
    expression.kind === "apply" &&
    /^(unpack|literalOrText|asList|asText|iterate|limited)$/.test(expression.operation);
  return isConversion && expression.operands[0] ? unwrapped(expression.operands[0]) : expression;
}

const MAX_NAME_LENGTH = 40;

function nameOf(written: Expression): string {
  const expression = unwrapped(written);
  if (expression.kind === "read") return expression.variable.name;
  if (expression.kind === "field") return `${nameOf(expression.of)}.${expression.name}`;
  const text = textOf(expression.span)
    .replace(/^["']?\{\{(.*)\}\}["']?$/s, "$1")
    .trim();
  return text.length > MAX_NAME_LENGTH ? `${text.slice(0, MAX_NAME_LENGTH)}...` : text;
}
