import { isExact, lookUp, type MapKey } from "../../../../runtime/core/index.js";
import type { LocatedText } from "../../../1-parse/scalar-text.js";
import type { Span } from "../../../1-parse/source.js";
import { endToken, ExpressionSyntaxError, unexpected, type Token } from "../../../1-parse/tokens.js";
import { readOf } from "../../../3-ir/chatbot/references.js";
import { anyOf, apply, literal, type Expression } from "../../../3-ir/expression.js";
import type { Scope } from "../scope.js";
import type { Operand } from "./comparison.js";
import { translatePattern } from "./pattern.js";
import { splitIntoWords, type Word } from "./words.js";

const CONSTANTS: Readonly<Record<string, MapKey>> = { None: null, True: true, False: false };
const COMPARISON = /^(?:[<>]=?|[=!]=)$/;
/** Later phases walk a condition by recursion. */
const MAX_WORDS = 1000;
const MAX_WORDS_IN_A_NAME = 12;

/**
 * Makes the tokens that the expression parser takes. In ADL a name or bare text may contain spaces, and a test such as
 * `the user claims "..."` is a phrase, so each becomes one nameless token whose meaning is kept by its offset.
 */
export class Scanner {
  readonly tokens: Token[] = [];
  readonly operands = new Map<number, Operand>();
  readonly tests = new Map<number, Expression>();
  private readonly words: readonly Word[];
  private position = 0;

  /** Throws an `ExpressionSyntaxError`. */
  constructor(
    private readonly scope: Scope,
    private readonly source: LocatedText,
  ) {
    this.words = splitIntoWords(source.text);
    const excess = this.words[MAX_WORDS];
    if (excess) throw new ExpressionSyntaxError(`it has more than ${MAX_WORDS} words and signs`, excess);
    do {
      while (this.wordsOfArg() === 0 && this.takeOperator(/^(not|\()$/i));
      const test = this.term(this.tests, () => this.test());
      if (!test) this.term(this.operands, () => this.operand());
      if (!test && this.takeOperator(COMPARISON)) this.term(this.operands, () => this.operand());
      while (this.takeOperator(/^\)$/));
    } while (this.takeOperator(/^(and|or)$/i));
    this.take(/^\.$/);
    if (this.peek().kind !== "end") throw this.unexpected();
  }

  private takeOperator(pattern: RegExp): boolean {
    const word = this.peek();
    if (!this.take(pattern)) return false;
    this.tokens.push({ ...word, kind: "symbol", text: word.text.toLowerCase() });
    return true;
  }

  private term<Term>(terms: Map<number, Term>, scan: () => Term | undefined): Term | undefined {
    const { start } = this.peek();
    const term = scan();
    if (!term) return undefined;
    terms.set(start, term);
    this.tokens.push({ kind: "name", text: "", start, end: this.peek(-1).end });
    return term;
  }

  private test(): Expression | undefined {
    const { start } = this.peek();
    if (this.takePhrase(/^claims?:?$/i)) {
      this.take(/^that$/);
      return readOf({ kind: "intent", examples: this.strings(/^(,|or|and)$/i), span: this.spanFrom(start) });
    }
    if (this.takePhrase(/^click(s|ed)?:?$/i)) {
      const buttons = this.strings(/^(,|or)$/i);
      const span = this.spanFrom(start);
      const clicks = buttons.map((button) => readOf({ kind: "click", button: button.trim(), span }));
      return anyOf(clicks, span);
    }
    return this.take(/^re\.match$/) ? this.match(start) : undefined;
  }

  private match(start: number): Expression {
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
    const { word, value } = this.operand();
    this.expect(")");
    const subject = word === undefined ? value : readOf(this.scope.reference(word, value.span));
    const span = this.spanFrom(start);
    const { source, flags } = pattern;
    return apply("matchesValue", [subject, literal(source, span), literal(flags, span)], span);
  }

  private operand(): Operand {
    const first = this.peek();
    const constantOf = (value: MapKey): Operand => ({ value: literal(value, this.spanFrom(first.start)) });
    if (first.kind === "string") return constantOf(this.string().text);
    const from = this.position;
    this.position += this.wordsOfArg();
    if (this.position === from)
      while (this.peek().kind === "word" && !this.isAt(/^(and|or)$/i)) this.position += 1;
    if (this.position === from) throw this.unexpected();

    const range = { start: first.start, end: this.peek(-1).end };
    const word = this.source.text.slice(range.start, range.end);
    const constant = lookUp(CONSTANTS, word);
    if (constant !== undefined) return constantOf(constant);
    const reference = this.scope.find(word, this.spanFrom(first.start));
    if (reference) return { value: readOf(reference) };
    if (/^[-+]?(\d+\.?\d*|\.\d+)$/.test(word)) return constantOf(isExact(word) ? Number(word) : word);
    if (word.includes("${"))
      throw new ExpressionSyntaxError("an arg stands here by its name alone, without `${}`", range);
    if (/\s[-+*/%]|[+*%]\s/.test(word))
      throw new ExpressionSyntaxError("a condition cannot do arithmetic", range);
    if (this.isAt(/^\($/)) throw new ExpressionSyntaxError("the only function is `re.match`", range);
    return { ...constantOf(word), word };
  }

  /** The number of words in the longest arg name that starts here. A name may contain spaces, and even `and`. */
  private wordsOfArg(): number {
    const { start } = this.peek();
    let longest = 0;
    for (let count = 1; count <= MAX_WORDS_IN_A_NAME && this.peek(count - 1).kind === "word"; count += 1) {
      const isWhole = this.peek(count).kind !== "word" || this.isAt(/^(and|or)$/i, count);
      const written = this.source.text.slice(start, this.peek(count - 1).end);
      if (isWhole && this.scope.isDeclared(written)) longest = count;
    }
    return longest;
  }

  /** `the user` and a verb. */
  private takePhrase(verb: RegExp): boolean {
    const skip = this.isAt(/^the$/i) ? 1 : 0;
    const matches = this.isAt(/^user$/i, skip) && this.isAt(verb, skip + 1);
    if (matches) this.position += skip + 2;
    return matches;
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

  private string(): Word {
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
    const matches = this.isAt(pattern);
    if (matches) this.position += 1;
    return matches;
  }

  private isAt(pattern: RegExp, ahead: number = 0): boolean {
    const { kind, text } = this.peek(ahead);
    return kind !== "string" && pattern.test(text);
  }

  private peek(ahead: number = 0): Word {
    return this.words[this.position + ahead] ?? endToken(this.source.text.trimEnd().length);
  }

  private unexpected(): ExpressionSyntaxError {
    const word = this.peek();
    return unexpected({ ...word, text: this.source.text.slice(word.start, word.end) });
  }

  private spanFrom(start: number): Span {
    return this.source.spanOf(start, this.peek(-1).end);
  }
}
