import { builders, printer, utils } from "prettier/doc";

const { group, hardline, ifBreak, indent, join, line, literalline, softline } = builders;

export type Doc = builders.Doc;

/** An expression, and how tightly it binds. */
export interface Code {
  readonly doc: Doc;
  readonly precedence: number;
  /** For `await x`, the `x`. */
  readonly promise?: Code;
  /** For `[a, b]`, the `a` and `b`. */
  readonly items?: readonly Code[];
  /** An object literal, or a function with a body. */
  readonly endsInBlock?: boolean;
}

export interface Statement {
  readonly doc: Doc;
  /** For `return x;`, the `x`. */
  readonly returned?: Code;
}

export const PRECEDENCE = {
  arrow: 1,
  conditional: 2,
  "??": 3,
  "||": 4,
  "&&": 5,
  compare: 6,
  sum: 7,
  product: 8,
  unary: 9,
  atom: 10,
} as const;

const LINE_WIDTH = 110;

export function print(doc: Doc, printWidth: number = LINE_WIDTH): string {
  return printer.printDocToString(doc, { printWidth, tabWidth: 2, useTabs: false }).formatted;
}

export function atom(doc: Doc): Code {
  return { doc, precedence: PRECEDENCE.atom };
}

/** The code as an operand of something that binds this tightly. */
function within(precedence: number, code: Code): Doc {
  return code.precedence < precedence ? ["(", code.doc, ")"] : code.doc;
}

export function call(callee: Code, ...operands: readonly (Code | undefined)[]): Code {
  const given = operands.filter((operand) => operand !== undefined);
  const docs = given.map(({ doc }) => doc);
  const onePerLine = enclose("(", docs, ")");
  const [leading, last] = [docs.slice(0, -1).map((doc) => [doc, ", "]), given.at(-1)];
  if (!last?.endsInBlock || utils.willBreak(leading) || print(leading, Infinity).length > LINE_WIDTH * 0.6) {
    return atom([within(PRECEDENCE.atom, callee), onePerLine]);
  }
  // A last argument in braces opens on the call's own line.
  return atom([within(PRECEDENCE.atom, callee), "(", print(leading, Infinity), last.doc, ")"]);
}

export function method(receiver: Code, name: string, ...operands: readonly (Code | undefined)[]): Code {
  return call(member(receiver, name), ...operands);
}

export function member(owner: Code, name: string): Code {
  return atom([within(PRECEDENCE.atom, owner), isIdentifier(name) ? `.${name}` : `[${quoted(name)}]`]);
}

export function prefix(operator: string, operand: Code): Code {
  // One above unary, so that two minus signs never meet.
  return {
    doc: [operator, within(operator === "-" ? PRECEDENCE.atom : PRECEDENCE.unary, operand)],
    precedence: PRECEDENCE.unary,
  };
}

export function infix(left: Code, operator: string, right: Code, precedence: number): Code {
  const isAssociative = operator === "&&" || operator === "||";
  const rest = within(isAssociative ? precedence : precedence + 1, right);
  return {
    doc: group([within(precedence, left), ` ${operator}`, indent([line, rest])]),
    precedence,
  };
}

export function ternary(test: Code, whenTrue: Code, whenFalse: Code): Code {
  const { conditional } = PRECEDENCE;
  const branches = [
    line,
    "? ",
    within(conditional + 1, whenTrue),
    line,
    ": ",
    within(conditional, whenFalse),
  ];
  return { doc: group([within(PRECEDENCE["||"], test), indent(branches)]), precedence: conditional };
}

export function awaited(promise: Code): Code {
  return { ...prefix("await ", promise), promise };
}

export function array(items: readonly Code[]): Code {
  const docs = items.map(({ doc }) => doc);
  return { ...atom(enclose("[", docs, "]")), items };
}

export function spread(code: Code): Code {
  return atom(["...", code.doc]);
}

export type Property = readonly [name: string, value: Code | undefined];

/** Properties with no value are left out. */
export function object(properties: readonly Property[], ...leading: Code[]): Code {
  const docs = properties.flatMap(([name, value]) =>
    value ? [value.doc === name && name !== "__proto__" ? name : [propertyName(name), ": ", value.doc]] : [],
  );
  const items = [...leading.map(({ doc }) => doc), ...docs];
  return { ...atom(enclose("{", items, "}", line)), endsInBlock: items.length > 0 };
}

/** A trailing argument, which is left out if it would be empty. */
export function options(properties: readonly Property[]): Code | undefined {
  return properties.some(([, value]) => value) ? object(properties) : undefined;
}

export function propertyName(name: string): string {
  if (name === "__proto__") return `[${quoted(name)}]`;
  return isIdentifier(name) ? name : quoted(name);
}

export function lambda(parameters: readonly string[], body: Code): Code {
  const isObject = print(body.doc).startsWith("{");
  return {
    doc: [`(${parameters.join(", ")}) => `, isObject ? ["(", body.doc, ")"] : body.doc],
    precedence: PRECEDENCE.arrow,
  };
}

/** An asynchronous function, in the shortest form that its statements allow. */
export function closure(
  parameters: readonly string[],
  statements: readonly Statement[],
  marker: Doc = "",
): Code {
  const only = statements.length === 1 ? statements[0]?.returned : undefined;
  const body = only
    ? lambda(parameters, only.promise ?? only).doc
    : [`(${parameters.join(", ")}) => `, braces(statements)];
  return {
    doc: [marker, builders.breakParent, only?.promise ? "" : "async ", body],
    precedence: PRECEDENCE.arrow,
    endsInBlock: !only,
  };
}

export function statement(...doc: Doc[]): Statement {
  return { doc: [...doc, ";"] };
}

export function returning(value: Code): Statement {
  return { doc: ["return ", value.doc, ";"], returned: value };
}

export function braces(statements: readonly Statement[]): Doc {
  return statements.length === 0
    ? "{}"
    : ["{", indent(statements.map(({ doc }) => [hardline, doc])), hardline, "}"];
}

export function enclose(open: string, items: readonly Doc[], close: string, padding: Doc = softline): Doc {
  if (items.length === 0) return open + close;
  return group([open, indent([padding, join([",", line], [...items]), ifBreak(",")]), padding, close]);
}

export function isIdentifier(name: string): boolean {
  return /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(name) && !/[^\p{L}\p{Nd}\p{Mn}\p{Mc}$_]/u.test(name);
}

/** Text of several lines is written on several, unless it is only a separator with no word in it. */
export function string(text: string): Code {
  return text.includes("\n") && /[\p{L}\p{N}]/u.test(text) ? templateLiteral([text]) : atom(quoted(text));
}

export function rawString(text: string): Code {
  const isWritable = !/[^ -~]|`|\$\{|\\$/.test(text);
  return isWritable && text.includes("\\") ? atom(`String.raw\`${text}\``) : string(text);
}

export function templateLiteral(parts: readonly (string | Code)[]): Code {
  const docs: Doc[] = [];
  let pending = "";
  const flush = (): void => {
    docs.push(join(literalline, escapeInvisible(pending.replace(/[\\`]|\$(?=\{)/g, "\\$&")).split("\n")));
    pending = "";
  };
  for (const part of parts) {
    if (typeof part === "string") pending += part;
    else {
      flush();
      docs.push(`\${${print(part.doc, Infinity)}}`);
    }
  }
  flush();
  return atom(["`", ...docs, "`"]);
}

export function quoted(text: string): string {
  return escapeInvisible(JSON.stringify(text));
}

/** Invisible characters could end or reorder a line, so they are escaped. */
export function escapeInvisible(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\uFFFD]/gu,
    (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`,
  );
}
