import type { Arguments, Result } from "../define.js";
import { commandArguments, type Draft } from "./draft.js";
import { repairLatex } from "./repair.js";

type Limits = Required<Omit<Arguments<"check_format">, "sections_dir">>;

/** Returns the problems found. */
type Check = (draft: Draft, limits: Limits) => string[];

const FIGURE_ENDINGS = ["", ".pdf", ".png", ".jpg", ".jpeg"];

const CHECKS: Readonly<Record<string, Check>> = {
  title_length({ title }, { min_title_words: min, max_title_words: max }) {
    const words = title.match(/\S+/g)?.length ?? 0;
    return words >= min && words <= max ? [] : [`the title has ${words} words, not ${min} to ${max}`];
  },
  abstract: ({ abstract }) => (abstract === "" ? ["there is no abstract"] : []),
  reference_count(draft, { min_refs }) {
    const cited = citationsOf(draft).filter((key) => draft.bibliographyKeys.includes(key)).length;
    return cited >= min_refs ? [] : [`${cited} references are cited, fewer than ${min_refs}`];
  },
  citations: (draft) =>
    citationsOf(draft)
      .filter((key) => !draft.bibliographyKeys.includes(key))
      .map((key) => `${key} is cited but is not in the bibliography`),
  cross_references({ text }) {
    const labels = commandArguments(text, "label");
    const unknown = namesIn(text, "(?:eq|auto|page|[cC])?ref").filter((name) => !labels.includes(name));
    const repeated = labels.filter((label, index) => labels.indexOf(label) < index);
    return [
      ...unknown.map((name) => `${name} is referred to but is no label`),
      ...repeated.map((name) => `the label ${name} is set twice`),
    ];
  },
  subsections: ({ text }, { max_subsections: max }) =>
    text.split(/(?=\\section\b)/).flatMap((section) => {
      const count = commandArguments(section, "subsection").length;
      const [name = "the opening"] = commandArguments(section, "section");
      return count > max ? [`${name} has ${count} subsections, more than ${max}`] : [];
    }),
  figures: ({ text, files }) =>
    commandArguments(text, "includegraphics")
      .filter((path) =>
        FIGURE_ENDINGS.every(
          (end) => !files.some((file) => `/${file}`.endsWith(`/${path.replace(/^\.\//, "")}${end}`)),
        ),
      )
      .map((path) => `the figure ${path} does not exist`),
  markup: ({ sources }) =>
    sources
      .filter(({ source }) => repairLatex(source) !== source)
      .map(({ name }) => `${name} has Markdown or unescaped characters, which fix_latex_file repairs`),
  placeholders: ({ text }) =>
    [...new Set(text.match(/\b(?:TODO|TBD|FIXME|[Ll]orem ipsum)\b|\[citation needed\]/g))].map(
      (found) => `"${found}" is still in the text`,
    ),
};

export function checkDraft(draft: Draft, limits: Limits): Result<"check_format">["results"] {
  return Object.entries(CHECKS).map(([check, problemsIn]) => {
    const problems = problemsIn(draft, limits);
    return { check, passed: problems.length === 0, problems };
  });
}

function citationsOf({ text }: Draft): string[] {
  return namesIn(text, "[a-zA-Z]*[cC]ite(?!style)[a-z]*").filter((key) => key !== "*");
}

function namesIn(text: string, command: string): string[] {
  return [...new Set(commandArguments(text, command).flatMap((names) => names.split(/\s*,\s*/)))];
}
