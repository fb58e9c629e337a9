import { isExact, lookUp, type Value } from "../../../../runtime/core/index.js";
import type { LocatedText } from "../../../1-parse/scalar-text.js";
import type { Span } from "../../../1-parse/source.js";
import { ExpressionSyntaxError, type Range } from "../../../1-parse/tokens.js";
import type { Comparison, Condition, Operand } from "../../../3-ir/chatbot/index.js";
import type { Scope } from "../scope.js";
import { settleComparison, type Side } from "./comparison.js";
import { translatePattern } from "./pattern.js";
import { tokenize, type Token } from "./tokens.js";

const COMPARISONS: readonly Comparison[] = ["==", "!=", "<", "<=", ">", ">="];
const CONSTANTS: Readonly<Record<string, Value>> = { None: null, True: true, False: false };
/** Later phases walk a condition by recursion. */
const MOST_TOKENS = 1000;
const MOST_WORDS_IN_A_NAME = 12;

/** Throws an `ExpressionSyntaxError`. Unknown names are reported, and are no reason to stop. */
export function parseCondition(scope: Scope, source: LocatedText): Condition {
  return new Parser(scope, source).whole();
}

class Parser {
  private readonly tokens: readonly Token[];
  private position = 0;

  constructor(
    private readonly scope: Scope,
    private readonly source: LocatedText,
  ) {
    this.tokens = tokenize(source.text);
  }

  whole(): Condition {
    const excess = this.tokens[MOST_TOKENS];
    if (excess) throw new ExpressionSyntaxError(`it has more than ${MOST_TOKENS} words and signs`, excess);
    const condition = this.chain("or");
    this.take(/^\.$/);
    if (this.peek().kind !== "end") throw this.unexpected();
    return condition;
  }

  private chain(kind: "and" | "or"): Condition {
    const operand = (): Condition => (kind === "or" ? this.chain("and") : this.atom());
    const { start } = this.peek();
    let left = operand();
    while (this.take(kind === "or" ? /^or$/i : /^and$/i))
      left = { kind, left, right: operand(), span: this.spanFrom(start) };
    return left;
  }

  private atom(): Condition {
    const { start } = this.peek();
    if (this.wordsOfArg() === 0 && this.take(/^not$/i))
      return { kind: "not", operand: this.atom(), span: this.spanFrom(start) };
    if (this.take(/^\($/)) {
      const inner = this.chain("or");
      this.expect(")");
      return inner;
    }
    if (this.takePhrase(/^claims?:?$/i)) {
      this.take(/^that$/);
      return { kind: "intent", examples: this.strings(/^(,|or|and)$/i), span: this.spanFrom(start) };
    }
    if (this.takePhrase(/^click(s|ed)?:?$/i)) {
      return this.strings(/^(,|or)$/i)
        .map((button): Condition => ({ kind: "click", button: button.trim(), span: this.spanFrom(start) }))
        .reduce((left, right) => ({ kind: "or", left, right, span: left.span }));
    }
    return this.take(/^re\.match$/) ? this.match(start) : this.comparison();
  }

  private match(start: number): Condition {
    this.expect("(");
    const written = this.string();
    const [doubled] = /(?<!\\)\\\\[dswb.]/i.exec(written.text) ?? [];
    if (doubled && this.source.text[written.start] !== "r")
      throw new ExpressionSyntaxError(
        `quotes have no escapes here, so write \`${doubled.slice(1)}\`, or put \`r\` before them if a backslash is meant`,
        written,
      );
    const pattern = translatePattern(written.text);
    if (typeof pattern === "string") throw new ExpressionSyntaxError(pattern, written);
    this.expect(",");
    const { word, operand } = this.side();
    this.expect(")");
    const subject = word === undefined ? operand : this.scope.reference(word, operand.span);
    return { kind: "match", pattern, operand: subject, span: this.spanFrom(start) };
  }

  private comparison(): Condition {
    const first = this.peek();
    const left = this.side();
    const operator = COMPARISONS.find((each) => this.peek().kind === "symbol" && this.peek().text === each);
    if (!operator) return this.outcome({ start: first.start, end: this.peek(-1).end });
    this.position += 1;
    const right = this.side();
    return settleComparison(this.scope, left, operator, right, this.spanFrom(first.start));
  }

  private outcome(range: Range): Condition {
    const written = this.source.text.slice(range.start, range.end);
    const [, name, word] = /^(.+)\.(success|succeed|error)$/s.exec(written) ?? [];
    if (name === undefined) {
      if (this.peek().kind !== "end" && !this.isAt(/^(and|or|\))$/i)) throw this.unexpected();
      throw new ExpressionSyntaxError(`\`${written}\` is not compared with anything`, range);
    }
    const span = this.source.spanOf(range.start, range.start + name.length);
    const callee = this.scope.callee(name, span);
    if (!callee && !this.scope.isCalled(name)) this.scope.reportCallee(name, span);
    return {
      kind: "outcome",
      callee: callee ?? { kind: "function", name, span },
      outcome: word === "error" ? "error" : "success",
      span: this.spanFrom(range.start),
    };
  }

  private side(): Side {
    const first = this.peek();
    const literal = (value: Value): Operand => ({ kind: "literal", value, span: this.spanFrom(first.start) });
    if (first.kind === "string") return { operand: literal(this.string().text) };
    const from = this.position;
    this.position += this.wordsOfArg();
    if (this.position === from)
      while (this.peek().kind === "word" && !this.isAt(/^(and|or)$/i)) this.position += 1;
    if (this.position === from) throw this.unexpected();

    const range = { start: first.start, end: this.peek(-1).end };
    const word = this.source.text.slice(range.start, range.end);
    const constant = lookUp(CONSTANTS, word);
    if (constant !== undefined) return { operand: literal(constant) };
    const reference = this.scope.find(word, this.spanFrom(first.start));
    if (reference) return { operand: reference };
    if (/^[-+]?(\d+\.?\d*|\.\d+)$/.test(word))
      return { operand: literal(isExact(word) ? Number(word) : word) };
    if (word.includes("${"))
      throw new ExpressionSyntaxError("an arg stands here by its name alone, without `${}`", range);
    if (/\s[-+*/%]|[+*%]\s/.test(word))
      throw new ExpressionSyntaxError("a condition cannot do arithmetic", range);
    if (this.isAt(/^\($/)) throw new ExpressionSyntaxError("the only function is `re.match`", range);
    return { operand: literal(word), word };
  }

  /** An arg's name may hold spaces, and even `and`. This is the length of the longest that is a whole operand here. */
  private wordsOfArg(): number {
    const { start } = this.peek();
    let longest = 0;
    for (let count = 1; count <= MOST_WORDS_IN_A_NAME && this.peek(count - 1).kind === "word"; count += 1) {
      const isWhole = this.peek(count).kind !== "word" || this.isAt(/^(and|or)$/i, count);
      const written = this.source.text.slice(start, this.peek(count - 1).end);
      if (isWhole && this.scope.isDeclared(written)) longest = count;
    }
    return longest;
  }

  /** `the user` and a verb. */
  private takePhrase(verb: RegExp): boolean {
    const skip = this.isAt(/^the$/i) ? 1 : 0;
    const isThere = this.isAt(/^user$/i, skip) && this.isAt(verb, skip + 1);
    if (isThere) this.position += skip + 2;
    return isThere;
  }

  /** A string that is compared with something starts the next test. */
  private strings(separator: RegExp): string[] {
    const texts = [this.string().text];
    for (let gap = 0; ; gap = 0) {
      while (this.isAt(separator, gap)) gap += 1;
      if (this.peek(gap).kind !== "string" || this.isAt(/^[=!<>]/, gap + 1)) return texts;
      this.position += gap;
      texts.push(this.string().text);
    }
  }

  private string(): Token {
    const token = this.peek();
    if (token.kind !== "string") throw new ExpressionSyntaxError("text in quotes is needed here", token);
    this.position += 1;
    return token;
  }

  private expect(symbol: string): void {
    if (this.peek().kind !== "symbol" || this.peek().text !== symbol)
      throw new ExpressionSyntaxError(`a \`${symbol}\` is needed here`, this.peek());
    this.position += 1;
  }

  private take(pattern: RegExp): boolean {
    const isThere = this.isAt(pattern);
    if (isThere) this.position += 1;
    return isThere;
  }

  private isAt(pattern: RegExp, ahead: number = 0): boolean {
    const { kind, text } = this.peek(ahead);
    return kind !== "string" && pattern.test(text);
  }

  private peek(ahead: number = 0): Token {
    const end = this.source.text.trimEnd().length;
    return this.tokens[this.position + ahead] ?? { kind: "end", text: "", start: Math.max(0, end - 1), end };
  }

  private unexpected(): ExpressionSyntaxError {
    const token = this.peek();
    const written = this.source.text.slice(token.start, token.end);
    return new ExpressionSyntaxError(
      token.kind === "end" ? "it ends too soon" : `\`${written}\` is not expected here`,
      token,
    );
  }

  private spanFrom(start: number): Span {
    return this.source.spanOf(start, this.peek(-1).end);
  }
}
