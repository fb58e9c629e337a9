/** A group in braces, with up to two levels inside it. */
export const BRACED = String.raw`\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}`;
const LITERAL_ENVIRONMENTS =
  "verbatim|lstlisting|minted|equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|math|tikzpicture";
const NAMING_COMMANDS = String.raw`[a-z]*cite[a-z]*|[a-z]*ref|label|url|path|input|include|includegraphics|bibliography|bibitem|ensuremath`;

/** The spans in which characters do not have their meaning in prose. */
const NOT_PROSE = new RegExp(
  [
    String.raw`^[^]*?\\documentclass[^]*?\\begin\{document\}`,
    String.raw`\\begin\{(?<environment>(?:${LITERAL_ENVIRONMENTS})\*?)\}[^]*?\\end\{\k<environment>\}`,
    String.raw`\\verb\*?(?<mark>[^a-z*]).*?\k<mark>`,
    String.raw`\\(?:(?:re)?new(?:command|environment)|providecommand|def)\b[^{]*(?:(?:${BRACED}|\[[^\]]*\])\s*?)+`,
    String.raw`\\(?:${NAMING_COMMANDS})\*?(?:\[[^\]]*\])*${BRACED}`,
    String.raw`\\\[[^]*?\\\]|\\\([^]*?\\\)|\\[^a-z]`,
    String.raw`\$\$[^]*?\$\$`,
    // An amount of money is followed by another, as in "$5 to $10", or by no second sign at all.
    String.raw`\$(?!\d(?:[^$\\^_]*\s)\$\d)(?:\\[^]|[^$\\\n]|\n(?!\s*\n))+\$`,
    String.raw`(?<!\d)%.*`,
    // Markdown's code spans and links are converted whole.
    "(?<!`)`(?<code>[^`'\\n]+)`(?!`)",
    String.raw`\[(?<label>[^\[\]\n]+)\]\((?<link>https?://[^\s)]+)\)`,
    String.raw`(?<address>https?://[^\s{}\\]*[^\s{}\\.,;:)])`,
  ].join("|"),
  "gi",
);
const TABLE = /(\\begin\{(?:tabular[x*]?|longtable|array)\}[^]*?\\end\{(?:tabular[x*]?|longtable|array)\})/;
const HEADINGS = ["section", "subsection", "subsubsection", "paragraph"];
const SYMBOLS: Readonly<Record<string, string>> = {
  "\\": "\\textbackslash{}",
  "~": "\\textasciitilde{}",
  "^": "\\textasciicircum{}",
};
const GREEK =
  "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau upsilon phi chi psi omega";
/** Characters that pdflatex does not know. */
const MATH: Readonly<Record<string, string>> = {
  ...Object.fromEntries(
    GREEK.split(" ").map((name, index) => [
      String.fromCodePoint(0x3b1 + index),
      name === "-" ? "o" : `\\${name}`,
    ]),
  ),
  "≤": "\\leq",
  "≥": "\\geq",
  "≈": "\\approx",
  "≠": "\\neq",
  "∞": "\\infty",
  "∈": "\\in",
  "−": "-",
};
const MATH_SYMBOL = new RegExp(`[${Object.keys(MATH).join("")}]`, "g");

/** Turns the Markdown that models leave in LaTeX into LaTeX, and escapes what would stop pdflatex. */
export function repairLatex(source: string): string {
  const kept: string[] = [];
  const keep = (text: string): string => `\uE000${kept.push(text) - 1}\uE001`;
  const prose = withoutFences(source).replace(NOT_PROSE, (whole: string, ...rest) => {
    const { code, label, link, address } = rest.at(-1);
    if (code) return keep(`\\texttt{${escapeAll(code)}}`);
    if (link) return keep(`\\href{${link.replace(/[%#]/g, "\\$&")}}{${repairLatex(label)}}`);
    return keep(address ? `\\url{${address}}` : whole);
  });
  return fromMarkdown(prose)
    .split(TABLE)
    .map((part, index) => part.replace(index % 2 === 1 ? /[%#_$]/g : /[%#_$&]/g, "\\$&"))
    .join("")
    .replace(MATH_SYMBOL, asMath)
    .replace(/\uE000(\d+)\uE001/g, (_, index) => kept[Number(index)] ?? "");
}

/** Plain text, such as a title from a catalogue, as LaTeX. Formulas in it stay. */
export function escapeText(text: string): string {
  return text
    .replace(/\$[^$]+\$|\\.|([%#_$&])/g, (whole, special) => (special ? `\\${special}` : whole))
    .replace(MATH_SYMBOL, asMath);
}

function asMath(symbol: string): string {
  return `\\ensuremath{${MATH[symbol]}}`;
}

function escapeAll(text: string): string {
  return text.replace(/[\\~^%#_$&{}]/g, (special) => SYMBOLS[special] ?? `\\${special}`);
}

function withoutFences(source: string): string {
  return source.replace(/^```(\w*)[ \t]*\r?\n([^]*?)^```[ \t]*(?:\r?\n|$)/gm, (whole, language, body) =>
    /^(la)?tex$/i.test(language) || (language === "" && whole.trim() === source.trim())
      ? body
      : `\\begin{verbatim}\n${body}\\end{verbatim}\n`,
  );
}

function fromMarkdown(prose: string): string {
  return prose
    .replace(/^(#{1,4}) +(.+)$/gm, (_, marks, title) => `\\${HEADINGS[marks.length - 1]}{${title.trim()}}`)
    .replace(/(?:^[-*] +.+(?:\r?\n|$))+/gm, (lines) => listOf("itemize", lines))
    .replace(/^1\. +.+\r?\n(?:^\d+\. +.+(?:\r?\n|$))+/gm, (lines) => listOf("enumerate", lines))
    .replace(/\*\*(?=\S)([^*\n]+)(?<=\S)\*\*/g, "\\textbf{$1}")
    .replace(/(?<=^|[\s(])\*(?=[^\s{])([^*\n]+)(?<=\S)\*(?![\w{])/gm, "\\emph{$1}");
}

function listOf(environment: string, lines: string): string {
  const items = lines.trimEnd().replace(/^\S+ +/gm, "\\item ");
  return `\\begin{${environment}}\n${items}\n\\end{${environment}}\n`;
}
