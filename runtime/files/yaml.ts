import { Composer, CST, isScalar, Lexer, Parser, type Document, type YAMLError } from "yaml";
import { decodeLong, takeParts, type Part } from "./yaml-stream.js";

// Programs and data files share this parser, its limits and its error messages.

export const MAX_FILE_LENGTH = 16_000_000;
export const YAML_LIMITS = { depth: 200, tokens: 2_000_000, aliasedNodes: 200_000 } as const;

export const TOO_DEEP = `This is nested more than ${YAML_LIMITS.depth} levels deep.`;

export interface Issue {
  readonly message: string;
  readonly help?: string;
}

/** Why a text cannot be read. */
interface ReadError extends Issue {
  readonly kind: "limit" | "syntax" | "placeholder";
  readonly start: number;
  readonly end: number;
}

export const UNQUOTED_PLACEHOLDER: Issue = {
  message: "YAML reads a value that starts with `{{` as a map.",
  help: 'Put quotes around the whole value, as in "{{name}}".',
};

/** What a line that was pasted from elsewhere may hold. */
const PASTE_HINTS = [
  [/^ *```/, "Remove the lines of the Markdown fence."],
  [/^ *\/[/*]/, "A comment starts with `#`."],
  [/[\u00A0\u3000]/, "The line has a no-break or wide space. Use plain ones."],
  [/[“”‘’]/, "Curly quotes do not quote anything in YAML. Use straight ones."],
  [/：/, "The line has a wide colon. Use a plain one, and a space."],
] as const;

type Options = ConstructorParameters<typeof Composer>[0];
export type Reading = { document?: Document.Parsed; error?: ReadError };

/** Takes what is finished while a text is still being read. That is then left out of the document. */
export interface Sink {
  addPart(part: Part, reading: Reading): void;
  /** The strings that were decoded outside the parser, by their offsets. */
  readonly longTexts: Map<number, string>;
}

const TOKENS_PER_PART = 10_000;

/** The text's document, as far as it can be parsed, and its first error. Past a limit there is no document. */
export function readYaml(text: string, options: Options, sink?: Sink): Reading {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let count = 0;
  let previous = "";
  for (const token of new Lexer().lex(text)) {
    const long = sink && previous !== CST.SCALAR ? decodeLong(token) : undefined;
    previous = token;
    if (long) sink?.longTexts.set(parser.offset, long.value);
    tokens.push(...parser.next(long?.replacement ?? token));
    // Besides the open lists and maps, the stack holds the document and a scalar.
    const isTooDeep = parser.stack.length > YAML_LIMITS.depth + 2;
    if (isTooDeep || (count += 1) > YAML_LIMITS.tokens) {
      const message = isTooDeep ? TOO_DEEP : `This file has more than ${YAML_LIMITS.tokens} tokens of YAML.`;
      return { error: { kind: "limit", message, start: parser.offset - 1, end: parser.offset } };
    }
    if (!sink || count % TOKENS_PER_PART !== 0) continue;
    for (const part of takeParts(parser.stack)) {
      const directives = tokens.filter(({ type }) => type === "directive");
      sink.addPart(part, compose([...directives, part.document], text, options));
      count = 0;
    }
  }
  return compose([...tokens, ...parser.end()], text, options);
}

function compose(tokens: readonly CST.Token[], text: string, options: Options): Reading {
  const documents = [...new Composer(options).compose(tokens, true, text.length)];
  // A stray `---` at either end makes an empty document.
  const [document = documents[0], second] = documents.filter((each) => !isEmpty(each));
  const error = document?.errors[0] ?? document?.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (error) return { document, error: describeError(error, text) };
  if (!second) return { document };
  const [start, end] = second.range;
  const help = "Put each in a file of its own.";
  return {
    document,
    error: { kind: "syntax", message: "This file holds several YAML documents.", help, start, end },
  };
}

function isEmpty({ contents, errors }: Document.Parsed): boolean {
  return errors.length === 0 && isScalar(contents) && contents.range[0] === contents.range[1];
}

function describeError({ code, message, pos: [start, end] }: YAMLError, text: string): ReadError {
  const [line = ""] = text.slice(text.slice(0, start).lastIndexOf("\n") + 1).split("\n", 1);
  const syntax = (message: string, help?: string): ReadError => ({
    kind: "syntax",
    message,
    help,
    start,
    end,
  });
  if (/^ *\t/.test(line))
    return syntax("This line is indented with a tab, which YAML does not allow.", "Indent with spaces.");
  if (/[:-] +\{\{/.test(line)) return { kind: "placeholder", ...UNQUOTED_PLACEHOLDER, start, end };
  const help =
    PASTE_HINTS.find(([sign]) => sign.test(line))?.[1] ??
    (code === "BLOCK_AS_IMPLICIT_KEY" ? helpForNestedKey(text.slice(start)) : undefined);
  return syntax(`This is not valid YAML: ${message}.`, help);
}

/** A value that YAML took for a key has its colon on its own line, or on one below that is indented too far. */
function helpForNestedKey(value: string): string {
  return /^.*:(\s|$)/.test(value)
    ? "Text that holds `: ` needs quotes, or a `|` block."
    : "A line below is indented more than this key. Line them up, or if it is more of this text, use a `|` block.";
}
