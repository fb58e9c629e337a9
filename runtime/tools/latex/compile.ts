import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { runCommand } from "../commands.js";
import type { Call } from "../define.js";
import { commandArguments, roleOf, type Draft } from "./draft.js";

const SECONDS = 180;
const PACKAGES = ["amsmath", "amssymb", "graphicx", "booktabs", "xcolor", "natbib", "url", "hyperref"];
/** A minimal TeX lacks these, and a paper that uses none of them should still build. */
const OPTIONAL_PACKAGES = ["multirow", "subcaption", "algorithm", "algpseudocode", "enumitem"];

/** Records from a catalogue come in any script. What the fonts lack becomes a `?` and a warning, and stops nothing. */
const LENIENT_CHARACTERS = String.raw`\makeatletter
\def\UTFviii@undefined@err#1{?\PackageWarning{spexc}{unprintable}}
\let\TextSymbolUnavailable\UTFviii@undefined@err
\makeatother`;

/** Takes the build folder, the main file and the paper's folder. Only the build folder is written to. */
const SCRIPT = `
export TEXINPUTS="$1:$3:$3/..:" BIBINPUTS="$3:" BSTINPUTS="$3:" max_print_line=1000 openin_any=r
pass() { pdflatex -no-shell-escape -interaction=nonstopmode -halt-on-error -file-line-error -jobname=paper "$2"; }
cd "$1" && pass "$@" >pass.txt || { cat pass.txt; exit 1; }
if grep -rqs '^.bibdata' . && grep -rqs '^.citation' .; then bibtex paper >pass.txt || { cat pass.txt; exit 1; }; fi
pass "$@" >/dev/null; pass "$@"`;

/** Runs pdflatex and BibTeX in the sandbox. `style` is the path of a package to load. */
export async function compile(
  draft: Draft,
  style: string | undefined,
  call: Call,
): Promise<{ pdf: Buffer; warnings: string[] }> {
  const { workspace } = call;
  const build = workspace.resolve(`.latex-${randomUUID()}`);
  try {
    // `\include` writes a file beside each that it reads.
    for (const { name } of draft.sources) workspace.makeFolder(posix.join(build, posix.dirname(name)));
    if (style) workspace.write(`${build}/${posix.basename(style)}`, workspace.read(style));
    if (!draft.main) workspace.write(`${build}/assembled.tex`, assembled(draft, style));
    const argv = ["sh", "-c", SCRIPT, "sh", build, draft.main ?? "assembled.tex", draft.folder];
    const { stdout, problem, shown } = await runCommand(call, { argv, seconds: SECONDS });
    const log = shown(stdout.text).replaceAll(`${build}/`, "");
    if (problem) throw new Error(`the paper did not compile: ${firstErrorIn(log)}`);
    const undefinedNames = log.matchAll(/Warning: (Citation|Reference) [`'](.+?)' on page \S+ undefined/g);
    const warnings = new Set([...undefinedNames].map(([, kind, name]) => `${kind} ${name} is undefined.`));
    if (log.includes("spexc Warning: unprintable"))
      warnings.add("The references have characters that the fonts lack, which are printed as `?`.");
    return {
      pdf: workspace.read(`${build}/paper.pdf`),
      warnings: [...warnings],
    };
  } finally {
    workspace.remove(build, { recursive: true });
  }
}

function assembled({ sources, text, title, abstract, bibliographies }: Draft, style?: string): string {
  const inputs = commandArguments(text, "input").map((name) => posix.basename(name, ".tex"));
  const sections = sources.filter(
    ({ name }) =>
      !["title", "abstract"].includes(roleOf(name)) && !inputs.includes(posix.basename(name, ".tex")),
  );
  const isAppendix = ({ name }: { name: string }): boolean => /^(appendi|supplement)/.test(roleOf(name));
  const appendices = sections.filter(isAppendix);
  const hasOwnBibliography = /\\bibliography\{|\\begin\{thebibliography/.test(text);
  const databases = bibliographies.map((name) => name.replace(/\.bib$/, "")).join(",");
  return [
    "\\documentclass{article}",
    style ? `\\usepackage{${posix.basename(style, ".sty")}}` : "\\usepackage[margin=1in]{geometry}",
    "\\PassOptionsToPackage{numbers}{natbib}",
    `\\usepackage{${PACKAGES.join(",")}}`,
    ...OPTIONAL_PACKAGES.map((name) => `\\IfFileExists{${name}.sty}{\\usepackage{${name}}}{}`),
    `\\title{${title}}\\author{${commandArguments(text, "author")[0] ?? ""}}\\date{}`,
    "\\begin{document}",
    title && "\\maketitle",
    abstract && `\\begin{abstract}\n${abstract}\n\\end{abstract}`,
    ...sections.filter((section) => !isAppendix(section)).map(included),
    databases &&
      !hasOwnBibliography &&
      /\\\w*cite/i.test(text) &&
      `\\bibliographystyle{unsrtnat}\\begingroup${LENIENT_CHARACTERS}\n\\bibliography{${databases}}\\endgroup`,
    appendices.length > 0 && "\\appendix",
    ...appendices.map(included),
    "\\end{document}\n",
  ]
    .filter(Boolean)
    .join("\n");
}

/** Each section stays a file of its own, so that an error names its file and line. */
function included({ name, source }: Draft["sources"][number]): string {
  const heading = roleOf(name).replace(/\b\w/g, (letter) => letter.toUpperCase());
  return `${/\\section\b/.test(source) ? "" : `\\section{${heading}}`}\\input{${name}}\n`;
}

function firstErrorIn(log: string): string {
  const start = log.search(/^(!|.+:\d+: )|^.*---line \d+|^I couldn't open/m);
  const excerpt = start < 0 ? log.slice(-1000) : log.slice(start, start + 1000);
  return excerpt.replace(/\n.*==> Fatal error[^]*/, "").trim();
}
