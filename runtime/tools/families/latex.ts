import { isList, isMap, messageOf, parseJson, type Value } from "../../core/index.js";
import type { Workspace } from "../../sandbox/workspace.js";
import type { Family } from "../define.js";
import { Bibliography } from "../latex/bibliography.js";
import { checkDraft } from "../latex/checks.js";
import { compile } from "../latex/compile.js";
import { readDraft } from "../latex/draft.js";
import { repairLatex } from "../latex/repair.js";
import { program } from "../needs.js";
import { openText } from "../text-file.js";

const DEFAULT_STYLE = "/workspace/PRIMEarxiv.sty";
const LIMITS = { min_refs: 20, max_title_words: 10, min_title_words: 4, max_subsections: 5 };
const SECTIONS =
  "A folder with a whole document, or with title.tex, abstract.tex, a .tex file for each section and a .bib file";

export const tools: Family = {
  json_to_bibtex: {
    description: "Write a .bib file beside a JSON list whose items have a `bibtex` field.",
    idempotent: true,
    run({ json_file_path: path }, { workspace }) {
      const items = listIn(workspace, path);
      const written = items.flatMap(
        (item) => (isMap(item) && typeof item["bibtex"] === "string" && item["bibtex"].trim()) || [],
      );
      if (written.length === 0) throw new Error(`no item of ${path} has a bibtex field`);
      const bibliography = new Bibliography();
      for (const bibtex of written) bibliography.add(bibtex);
      const { entries, renamed } = bibliography;
      const saved = workspace.write(
        `${path.replace(/\.json$/i, "")}.bib`,
        entries.map(({ bibtex }) => `${bibtex}\n`).join("\n"),
      );
      const message = [
        `Wrote ${entries.length} entries.`,
        written.length < items.length && `Items with no bibtex field: ${items.length - written.length}.`,
        renamed.length > 0 && `Entries whose keys were taken are now ${renamed.join(", ")}.`,
      ];
      return {
        message: message.filter(Boolean).join(" "),
        output_path: saved.path,
        entries_count: entries.length,
      };
    },
  },

  fix_latex_format: {
    description: "Turn Markdown left in LaTeX text into LaTeX, and escape special characters in its prose.",
    run: ({ content }) => ({ fixed_content: repairLatex(content) }),
  },

  fix_latex_file: {
    description: "Turn Markdown left in a .tex file into LaTeX, and escape special characters in its prose.",
    idempotent: true,
    run({ file_path }, { workspace }) {
      if (/\.(bib|sty|cls)$/i.test(file_path))
        throw new Error(`${file_path} is not prose, so the repairs would damage it`);
      const file = openText(workspace, file_path);
      const repaired = repairLatex(file.text);
      if (repaired === file.text) return { message: `${file.path} needed no repair` };
      file.save(repaired);
      return { message: `Repaired ${file.path}` };
    },
  },

  check_format: {
    description:
      "Check a paper's title, abstract, references, labels, subsections, figures, markup and placeholders.",
    parameters: {
      sections_dir: SECTIONS,
      ...Object.fromEntries(Object.entries(LIMITS).map(([name, value]) => [name, `Default ${value}`])),
    },
    run: ({ sections_dir, ...limits }, { workspace }) => ({
      results: checkDraft(readDraft(workspace, sections_dir), { ...LIMITS, ...limits }),
    }),
  },

  compile_pdf: {
    description: "Build a paper's PDF with pdflatex and BibTeX.",
    parameters: {
      sections_dir: SECTIONS,
      primearxiv_sty: `A style file (default ${DEFAULT_STYLE}, if it exists)`,
    },
    idempotent: true,
    needs: [program("pdflatex", "texlive-latex-recommended texlive-fonts-recommended")],
    async run({ sections_dir, output_pdf, primearxiv_sty }, call) {
      const { workspace } = call;
      const style = primearxiv_sty || DEFAULT_STYLE;
      const hasStyle = style !== DEFAULT_STYLE || workspace.kindOf(style) !== undefined;
      const draft = readDraft(workspace, sections_dir);
      const { pdf, warnings } = await compile(draft, hasStyle ? style : undefined, call);
      const { path } = workspace.write(output_pdf, pdf);
      return { message: [`Compiled ${path}.`, ...warnings].join(" "), output_path: path };
    },
  },
};

function listIn(workspace: Workspace, path: string): readonly Value[] {
  const text = workspace.readText(path);
  try {
    const items = parseJson(text);
    if (isList(items)) return items;
  } catch (error) {
    throw new Error(`${path} is not JSON: ${messageOf(error)}`, { cause: error });
  }
  throw new Error(`${path} must hold a list`);
}
