import { lookUp, type MapKey } from "../../../runtime/core/index.js";
import type { Syntax, SyntaxOf } from "../../1-parse/expression.js";
import { locate, type LocatedText } from "../../1-parse/scalar-text.js";
import { ExpressionSyntaxError } from "../../1-parse/tokens.js";
import { entryOf, itemsOf, scalarAt, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import { apply, invalid, literal, partsOf, withChildren, type Expression } from "../../3-ir/expression.js";
import { argumentsIn } from "../../3-ir/rules.js";
import type { Contract } from "../../3-ir/step.js";
import { nearest } from "../../diagnostics/suggest.js";
import { lookUpName, resolveName, visibleNames, type ExpressionContext } from "./context.js";
import { DATE, ExpressionLowering, parseSource, PYTHON_CONSTANTS, unpacked } from "./expression.js";
import { isPath, lookUpPath, resolvePath, template } from "./text.js";

export const CONSTANTS: Readonly<Record<string, MapKey>> = { ...PYTHON_CONSTANTS, true: true, false: false };
const EQUALITIES = new Set(["==", "!=", "is", "is not"]);

type MakeLowering = (source: LocatedText, tests: Set<Syntax>) => ExpressionLowering;

export function lowerCondition(context: ExpressionContext, node: YamlScalar): Expression {
  return typeof node.value === "string"
    ? lenient(lowerBare(context, node, "condition"))
    : literal(node.value, node.span);
}

/** A bare word is never text here, or a misspelt argument would leave a guard that judges nothing. */
export function lowerGuardCondition(
  context: ExpressionContext,
  node: YamlScalar,
  make: MakeLowering = (...given) => new GuardLowering(...given),
): Expression {
  return typeof node.value === "string"
    ? exact(lenient(lowerBare(context, node, "condition", make)))
    : literal(node.value, node.span);
}

export function lowerContracts(context: ExpressionContext, node: YamlNode | undefined): Contract[] {
  return itemsOf(node).flatMap((item) => {
    const written = entryOf(item, "condition")?.node ?? item;
    if (written.kind !== "scalar") return [];
    return {
      condition: lowerCondition(context, written),
      text: written.text.trim(),
      message: template(context, scalarAt(item, "message")),
    };
  });
}

/** A key such as `in` or `limit`, whose value is a name, a path, a placeholder or an expression over those. */
export function lowerReference(context: ExpressionContext, node: YamlScalar): Expression {
  if (typeof node.value !== "string") return literal(node.value, node.span);
  const source = locate(node);
  if (isPath(node.text)) return resolvePath(context, source);
  // A name or a key may contain spaces or punctuation, but `text.splitlines()` is no path.
  const isExpression = node.text.includes(".") && !(parseSource(source) instanceof ExpressionSyntaxError);
  return (isExpression ? undefined : lookUpPath(context, source)) ?? lowerBare(context, node, "value");
}

function lowerBare(
  context: ExpressionContext,
  node: YamlScalar,
  noun: string,
  make: MakeLowering = (...given) => new ConditionLowering(...given),
): Expression {
  const source = locate(node);
  const syntax = parseSource(source, "extended");
  if (!(syntax instanceof ExpressionSyntaxError))
    return make(source, new Set(noun === "condition" ? [syntax] : [])).lower(context, syntax);
  const span = source.spanOf(syntax.range.start, syntax.range.end);
  const help =
    "Compare with ==, !=, <, <=, >, >= or in; combine with and, or and not; and quote text that is more than one word.";
  context.report("condition-invalid", span, `This ${noun} cannot be read: ${syntax.message}.`, {
    help: noun === "condition" ? help : undefined,
  });
  return invalid(node.span);
}

/** A reply may leave a field out, and testing for that is no failure. */
function lenient(expression: Expression): Expression {
  return expression.kind === "field"
    ? { ...expression, of: lenient(expression.of), isLenient: true }
    : expression;
}

/** The tool gets an argument as it is, so `007` must not pass for `7`. A comprehension's variable may be a part of one. */
function exact(expression: Expression): Expression {
  const whole = withChildren(expression, exact);
  const isOfArgument =
    whole.kind === "apply" &&
    (whole.operation === "equals" || whole.operation === "isIn") &&
    partsOf(whole.operands).some((part) => part.kind === "read" && part.variable.role === "bound");
  return isOfArgument ? { ...whole, isExact: true } : whole;
}

/** Here a bare name is a variable, or in a comparison the word itself. */
class ConditionLowering extends ExpressionLowering {
  constructor(
    source: LocatedText,
    /** The syntax of which only the truth is used. It grows as the lowering descends. */
    protected readonly tests: Set<Syntax>,
  ) {
    super(source);
  }

  /** As a test, `and` and `or` stay operations, which the analyses follow. Elsewhere each gives one of its operands. */
  override lower(context: ExpressionContext, syntax: Syntax): Expression {
    const isTest = this.tests.has(syntax);
    for (const test of testsIn(syntax, isTest)) this.tests.add(test);
    if (!isTest || syntax.kind !== "binary" || (syntax.operator !== "and" && syntax.operator !== "or"))
      return super.lower(context, syntax);
    const sides = [syntax.left, syntax.right].map((side) => lenient(this.lower(context, side)));
    return apply(syntax.operator, sides, this.spanOf(syntax));
  }

  protected name(context: ExpressionContext, syntax: SyntaxOf<"name" | "number" | "string">): Expression {
    const span = this.spanOf(syntax);
    const constant = lookUp(CONSTANTS, syntax.text);
    if (constant !== undefined) return literal(constant, span);
    const help = "Declare it under `parameters`, or put quotes around it if it is text.";
    return resolveName(context, syntax.text, span, help);
  }

  protected operand(context: ExpressionContext, syntax: Syntax, value: Expression | undefined): Expression {
    return value ?? this.reject(context, syntax, "This placeholder names no variable.");
  }

  protected override tested(operand: Expression): Expression {
    return lenient(operand);
  }

  protected override comparands(
    context: ExpressionContext,
    { operator, left, right }: SyntaxOf<"binary">,
  ): Expression[] {
    const side = (syntax: Syntax, other: Syntax): Expression => {
      const written = this.source.text.slice(syntax.start, syntax.end);
      if (DATE.test(written))
        return this.reject(context, syntax, "This looks like a date, but would be read as a subtraction.", {
          help: "Put quotes around it.",
          replacement: `'${written}'`,
        });
      const word = this.wordIn(context, syntax);
      const isContainer = syntax === right && operator.endsWith("in");
      if (word === undefined || isContainer)
        return isContainer ? this.searched(context, syntax) : this.lower(context, syntax);
      // Comparing two words, or a word and a literal, has a constant result. The word that resembles a variable is the mistake.
      const otherWord = this.wordIn(context, other);
      const meant = nearest(word, visibleNames(context));
      const isMistake =
        otherWord === undefined
          ? isLiteral(other)
          : meant !== undefined || (syntax === left && !nearest(otherWord, visibleNames(context)));
      if (isMistake || (word.includes(".") && syntax === left)) return this.lower(context, syntax);
      // Only types can tell whether the other side may be this word, or is a number.
      if (meant !== undefined && !operator.endsWith("in") && otherWord === undefined)
        return { kind: "literal", value: word, resembles: meant, span: this.spanOf(syntax) };
      if ((meant !== undefined || /[<>]/.test(operator)) && otherWord === undefined) {
        const help = `${meant === undefined ? "" : `Did you mean \`${meant}\`? `}If it is text, put quotes around it.`;
        context.report(
          "condition-word",
          this.spanOf(syntax),
          `\`${word}\` names no variable, so it is compared as text.`,
          { help, replacement: meant },
        );
      }
      return literal(word, this.spanOf(syntax));
    };
    const sides = [side(left, right), side(right, left)];
    if (!EQUALITIES.has(operator)) return sides;
    const [first, second] = sides;
    if (first && second && this.wordIn(context, right) === "null")
      context.modules.joins.addNull(second, first);
    // In `found == []`, a reply that holds a list stands for it.
    const isOfCollections = sides.some(({ kind }) => kind === "list" || kind === "map");
    return sides
      .map(lenient)
      .map((each, index) => (isOfCollections ? unpacked(each, index === 0 ? left : right) : each));
  }

  /** In `state in [open, held]` the items are words too. */
  private searched(context: ExpressionContext, syntax: Syntax): Expression {
    const span = this.spanOf(syntax);
    if (syntax.kind !== "list") return apply("unpack", [this.lower(context, syntax)], span);
    const items = syntax.items.map((item) => {
      const word = this.wordIn(context, item);
      return word === undefined ? this.lower(context, item) : literal(word, this.spanOf(item));
    });
    return { kind: "list", items, span };
  }

  /** The text of a name or dotted path that names no variable. */
  protected wordIn(context: ExpressionContext, syntax: Syntax): string | undefined {
    let head = syntax;
    while (head.kind === "attribute") head = head.of;
    if (
      head.kind !== "name" ||
      Object.hasOwn(CONSTANTS, head.text) ||
      lookUpName(context, head.text, this.spanOf(head))
    )
      return undefined;
    return this.source.text.slice(syntax.start, syntax.end);
  }
}

export class GuardLowering extends ConditionLowering {
  protected override wordIn(): undefined {}

  /** In `to in contacts`, text in place of the list would admit any part of it. An argument may be searched as text. */
  protected override comparands(context: ExpressionContext, syntax: SyntaxOf<"binary">): Expression[] {
    const sides = super.comparands(context, syntax);
    const [part, whole] = sides;
    if (!syntax.operator.endsWith("in") || !part || !whole || whole.kind === "list") return sides;
    const mayBeText = part.kind === "literal" || argumentsIn(whole).length > 0;
    return mayBeText ? sides : [part, apply("iterate", [whole], whole.span)];
  }
}

/** The parts of which only the truth is used. `isTest` says so of the whole. */
function testsIn(syntax: Syntax, isTest: boolean): readonly Syntax[] {
  if (syntax.kind === "unary") return syntax.operator === "not" ? [syntax.operand] : [];
  if (syntax.kind === "conditional")
    return [syntax.test, ...(isTest ? [syntax.whenTrue, syntax.whenFalse] : [])];
  if (syntax.kind === "comprehension") return syntax.clauses.flatMap((clause) => clause.filter ?? []);
  if (syntax.kind === "call" && syntax.callee.kind === "name" && /^(any|all)$/.test(syntax.callee.text))
    return syntax.positional.flatMap((each) => (each.kind === "comprehension" ? each.element : []));
  if (syntax.kind === "group") return isTest ? [syntax.inner] : [];
  return isTest && syntax.kind === "binary" && /^(and|or)$/.test(syntax.operator)
    ? [syntax.left, syntax.right]
    : [];
}

function isLiteral(syntax: Syntax): boolean {
  if (syntax.kind === "unary") return isLiteral(syntax.operand);
  if (syntax.kind === "list") return syntax.items.every((item) => item.kind === "name" || isLiteral(item));
  if (syntax.kind === "string") return !/\{\{|\$\{/.test(syntax.text);
  return syntax.kind === "number" || (syntax.kind === "name" && Object.hasOwn(CONSTANTS, syntax.text));
}
