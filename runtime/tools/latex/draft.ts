import { posix } from "node:path";
import type { Workspace } from "../../sandbox/workspace.js";
import { BRACED } from "./repair.js";

/** A paper in a folder: either a whole document, or one file for each section. */
export interface Draft {
  readonly folder: string;
  /** The file that has `\documentclass`, if one does. */
  readonly main?: string;
  /** The `.tex` files, in a paper's order. */
  readonly sources: readonly { name: string; source: string }[];
  /** All the sources, without comments. */
  readonly text: string;
  readonly title: string;
  readonly abstract: string;
  /** Every file in the folder or below it. */
  readonly files: readonly string[];
  readonly bibliographies: readonly string[];
  readonly bibliographyKeys: readonly string[];
}

/** Sections that no pattern names, such as the method's, go at the empty one. */
const ORDER = [
  /^title/,
  /^abstract/,
  /^intro/,
  /^(related|background|prelim)/,
  /^$/,
  /^(experiment|evaluation)/,
  /^result/,
  /^(analysis|ablation)/,
  /^(discussion|limitation)/,
  /^(conclusion|future)/,
  /^acknowledg/,
  /^(appendi|supplement)/,
];
const MAX_FOLDER_DEPTH = 3;

export function readDraft(workspace: Workspace, path: string): Draft {
  const folder = workspace.resolve(path);
  const files = filesUnder(workspace, folder, MAX_FOLDER_DEPTH);
  const read = (name: string): string => workspace.readText(posix.join(folder, name));
  const all = files.filter((name) => name.endsWith(".tex")).map((name) => ({ name, source: read(name) }));
  const whole = all.filter(
    ({ name, source }) => !name.includes("/") && /\\documentclass/.test(withoutComments(source)),
  );
  const main = (whole.find(({ name }) => name === "main.tex") ?? whole[0])?.name;
  const sources = all.filter(({ name }) => main || !name.includes("/")).toSorted(inPaperOrder);
  if (sources.length === 0) throw new Error(`${folder} has no .tex file`);

  const text = sources.map(({ source }) => withoutComments(source)).join("\n");
  const part = (role: string): string =>
    withoutComments(sources.find(({ name }) => roleOf(name) === role)?.source ?? "");
  const bibliographies = files.filter((name) => name.endsWith(".bib"));
  return {
    folder,
    main,
    sources,
    text,
    title: (commandArguments(text, "title")[0] ?? part("title")).replaceAll("\\\\", " ").trim(),
    abstract: (
      /\\begin\{abstract\}([^]*?)\\end\{abstract\}/.exec(text)?.[1] ??
      part("abstract").replace(/\\section\*?\{abstract\}/i, "")
    ).trim(),
    files,
    bibliographies,
    bibliographyKeys: [
      ...bibliographies.flatMap((name) => keysIn(read(name))),
      ...commandArguments(text, "bibitem"),
    ],
  };
}

/** `02_Related_Work.tex` has the role `related work`. */
export function roleOf(name: string): string {
  return posix
    .basename(name, ".tex")
    .replace(/^\d+/, "")
    .replace(/[\s_.-]+/g, " ")
    .trim()
    .toLowerCase();
}

/** The first braced argument of each use of a command, whose name is a pattern. */
export function commandArguments(text: string, command: string): string[] {
  const uses = new RegExp(String.raw`\\(?:${command})\*?\s*(?:\[[^\]]*\])*(${BRACED})`, "g");
  return [...text.matchAll(uses)].map(([, braced = ""]) => braced.slice(1, -1).trim());
}

export function keysIn(bibtex: string): string[] {
  return [...bibtex.matchAll(/@(?!comment|string|preamble)\w+\s*\{\s*([^\s,{}]+)\s*,/gi)].map(
    ([, key = ""]) => key,
  );
}

function withoutComments(source: string): string {
  return source.replace(/(\\url\{[^}]*\}|\\.)|%.*/g, "$1");
}

function inPaperOrder({ name: one }: { name: string }, { name: other }: { name: string }): number {
  const rank = (name: string): number => {
    const known = ORDER.findIndex((pattern) => pattern.test(roleOf(name)));
    return known < 0 ? ORDER.findIndex((pattern) => pattern.test("")) : known;
  };
  // The author's own numbering comes before the usual order.
  return parseInt(one) - parseInt(other) || rank(one) - rank(other);
}

function filesUnder(workspace: Workspace, folder: string, depth: number): string[] {
  return workspace.list(folder).flatMap(({ name, kind }) => {
    if (name.startsWith(".")) return [];
    if (kind !== "folder") return [name];
    return depth > 0
      ? filesUnder(workspace, `${folder}/${name}`, depth - 1).map((below) => `${name}/${below}`)
      : [];
  });
}
