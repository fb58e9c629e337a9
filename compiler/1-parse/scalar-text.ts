import { obtain } from "../../runtime/core/index.js";
import { textOf, type Span } from "./source.js";
import type { YamlScalar } from "./yaml.js";

/** Decoded text that knows where each of its parts was written. */
export interface LocatedText {
  readonly text: string;
  spanOf(start: number, end: number): Span;
}

export function locate(scalar: YamlScalar): LocatedText {
  return {
    text: scalar.text,
    // Most spans are never shown, so the offsets are computed on first use.
    spanOf: (start, end) => new LazySpan(scalar, start, end),
  };
}

export function partOf(whole: LocatedText, start: number, end: number): LocatedText {
  return { text: whole.text.slice(start, end), spanOf: (from, to) => whole.spanOf(start + from, start + to) };
}

class LazySpan implements Span {
  constructor(
    private readonly scalar: YamlScalar,
    private readonly from: number,
    private readonly to: number,
  ) {}

  get file(): Span["file"] {
    return this.scalar.span.file;
  }

  private get alignment(): Alignment {
    return obtain(alignments, this.scalar, () => align(this.scalar));
  }

  get start(): number {
    return (
      verbatimOffset(this.scalar, this.from) ?? this.alignment.starts[this.from] ?? this.scalar.span.start
    );
  }

  get end(): number {
    const last = verbatimOffset(this.scalar, this.to - 1);
    return Math.max(
      this.start,
      last === undefined ? (this.alignment.ends[this.to - 1] ?? this.scalar.span.end) : last + 1,
    );
  }
}

/** Most scalars are written just as they read, and need no alignment. */
function verbatimOffset({ style, span, text }: YamlScalar, index: number): number | undefined {
  const quotes = style === "PLAIN" ? 0 : 1;
  const isVerbatim = !style.startsWith("BLOCK") && span.end - span.start === text.length + 2 * quotes;
  return isVerbatim && /\S/.test(text.charAt(index)) ? span.start + quotes + index : undefined;
}

/** The source range of each decoded character. */
interface Alignment {
  starts: number[];
  ends: number[];
}

const alignments = new WeakMap<YamlScalar, Alignment>();

const WRITTEN_CHARACTER = {
  QUOTE_DOUBLE: /\\(?:x..|u.{4}|U.{8}|[^])|[^ \t\n]/g,
  QUOTE_SINGLE: /''|[^ \t\n]/g,
  other: /[^ \t\n]/g,
};
const ESCAPED_WHITESPACE = /^\\(?:[ntr \t\n]|[xuU]0*(?:9|a|d|20))$/i;

/** Folding and indentation change only whitespace, so the other characters of the text and the source match in order. */
function align({ style, span, text }: YamlScalar): Alignment {
  const source = textOf(span);
  const isQuoted = style === "QUOTE_DOUBLE" || style === "QUOTE_SINGLE";
  const bodyStart = isQuoted ? 1 : style === "PLAIN" ? 0 : source.indexOf("\n") + 1;
  const written = [...source.slice(bodyStart).matchAll(WRITTEN_CHARACTER[isQuoted ? style : "other"])]
    .filter(([unit]) => unit === "\\N" || !ESCAPED_WHITESPACE.test(unit))
    .flatMap((unit) => (/^\\U(?!0000)/.test(unit[0]) ? [unit, unit] : [unit]));

  const alignment: Alignment = { starts: [], ends: [] };
  let next = 0;
  let end = span.start + bodyStart;
  for (let index = 0; index < text.length; index += 1) {
    const unit = written[next];
    const start = unit ? span.start + bodyStart + unit.index : end;
    if (unit && !" \t\r\n".includes(text.charAt(index))) {
      end = start + unit[0].length;
      next += 1;
    }
    alignment.starts.push(start);
    alignment.ends.push(end);
  }
  return alignment;
}
