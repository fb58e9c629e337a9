import { readdirSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { repairLatex } from "../../../runtime/tools/latex/repair.js";
import { needs, SPEXC } from "../../support/processes.js";
import { workflow } from "../../support/project.js";
import { atom, firecrawl, services, site, THROTTLED } from "../../support/services.js";

const { raw } = String;
const REPAIRS = [
  ["It is **bold** and *slanted*.", raw`It is \textbf{bold} and \emph{slanted}.`],
  ["# Method\n## Data", "\\section{Method}\n\\subsection{Data}"],
  ["R&D rose 5% for user_id #3", raw`R\&D rose 5\% for user\_id \#3`],
  ["From $5 to $10 a day", raw`From \$5 to \$10 a day`],
  ["Call `a_b{}` now", raw`Call \texttt{a\_b\{\}} now`],
  ["- one\n- two\n", "\\begin{itemize}\n\\item one\n\\item two\n\\end{itemize}\n"],
  ["1. one\n2. two\n", "\\begin{enumerate}\n\\item one\n\\item two\n\\end{enumerate}\n"],
  [
    "See [a_b](https://x.example/a_b#c) or https://x.example/c_d.",
    raw`See \href{https://x.example/a_b\#c}{a\_b} or \url{https://x.example/c_d}.`,
  ],
  ["```latex\n\\emph{x}\n```\n", "\\emph{x}\n"],
  ["Code:\n```python\na_b = 1 # one\n```\n", "Code:\n\\begin{verbatim}\na_b = 1 # one\n\\end{verbatim}\n"],
  ["With α ≤ 1", raw`With \ensuremath{\alpha} \ensuremath{\leq} 1`],
];
const SOUND = [
  raw`Let $a_1 * b_2 * c$ and $2 + x$ or $3$ be \(x_i\), \[y_j\] and $$z_k$$.`,
  raw`\label{sec:a_b} \ref{sec:a_b} \citep[p.~1]{key_1} \url{https://x.example/a_b%20}`,
  raw`\href{https://x.example/a_b}{a link} and \verb|a_b|`,
  raw`Already 5\% \& a\_b \$3 % a comment with a_b & **stars**`,
  "``Quoted'' and `single' or `again'",
  "\\begin{tabular}{ll}\na & b \\\\\n\\end{tabular}",
  "\\begin{align*}\na_1 &= b \\\\\n- c &= d\n\\end{align*}",
  raw`\section*{One} and \subsection*{Two}`,
  raw`\newcommand{\pair}[2]{#1_#2}`,
];
const PAPER = {
  "paper/title.tex": "Tides of Small Moons\n",
  "paper/abstract.tex": "We measure tides.",
  "paper/conclusion.tex": "\\section{Conclusion}\nThey rise, as Section~\\ref{start} said.",
  "paper/introduction.tex":
    "\uFEFF\\section{Introduction}\\label{start}\r\nAs known~\\citep{sea}. % \\cite{old} TODO\r\n",
  "paper/tidal_model.tex": "\\subsection{Orbital resonance}\nCafé.",
  "paper/refs.bib":
    "@article{sea, title={The Open Sea}, author={First Author}, journal={Waves}, year={2020}}",
};

describe("repairs", () => {
  test.for(REPAIRS)("%j", async ([content, fixed_content], context) => {
    expect(await services(context).value("fix_latex_format", { content })).toEqual({ fixed_content });
  });

  test.for(SOUND)("%j stays", (source) => expect(repairLatex(source)).toBe(source));

  test("a second repair changes nothing", () => {
    const paragraphs = fc.array(fc.constantFrom(...SOUND, ...REPAIRS.map(([source]) => source)));
    fc.assert(
      fc.property(paragraphs, (chosen) => {
        const repaired = repairLatex(chosen.join("\n\n"));
        expect(repairLatex(repaired)).toBe(repaired);
      }),
      { seed: 1 },
    );
  });

  test("a file keeps its line endings and its preamble", async (context) => {
    const preamble = "\\documentclass{my_class}\r\n\\begin{document}\r\n";
    const { value, read } = services(context, {}, { files: { "a.tex": `${preamble}**A** & b\r\n` } });
    await value("fix_latex_file", { file_path: "a.tex" });
    expect(read("a.tex")).toBe(`${preamble}\\textbf{A} \\& b\r\n`);
  });
});

test("json_to_bibtex writes each entry once, under a key of its own", async (context) => {
  const items = ["@misc{a, year={1}}", "@misc{a,  year={1}}", "@misc{A, year={2}}", null].map((bibtex) => ({
    bibtex,
  }));
  const { value, error, read } = services(
    context,
    {},
    { files: { "refs.json": `\uFEFF${JSON.stringify(items)}`, "bad.json": "[{" } },
  );
  expect(await value("json_to_bibtex", { json_file_path: "refs.json" })).toEqual({
    message: expect.stringMatching(/no bibtex field: 1.*now A-2/),
    output_path: "/workspace/refs.bib",
    entries_count: 2,
  });
  expect(read("refs.bib")).toBe("@misc{a, year={1}}\n\n@misc{A-2, year={2}}\n");
  expect(await error("json_to_bibtex", { json_file_path: "bad.json" })).toMatch(/bad.json is not JSON/);
});

test.for([
  [{}, []],
  [{ "paper/title.tex": "\\title{Tides}" }, ["title_length"]],
  [{ "paper/abstract.tex": "" }, ["abstract"]],
  [{ "paper/refs.bib": "" }, ["reference_count", "citations"]],
  [{ "paper/x.tex": "\\cref{start,nowhere}" }, ["cross_references"]],
  [{ "paper/x.tex": "\\subsection{A}".repeat(5) }, ["subsections"]],
  [{ "paper/x.tex": "\\includegraphics[width=1cm]{figures/a}" }, ["figures"]],
  [{ "paper/x.tex": "\\includegraphics{figures/a}", "paper/figures/a.png": "" }, []],
  [{ "paper/x.tex": "**Bold** TODO" }, ["markup", "placeholders"]],
])("check_format with %j fails %j", async ([changes, failing], context) => {
  const { value } = services(context, {}, { files: { ...PAPER, ...(changes as object) } });
  const { results } = await value("check_format", { sections_dir: "paper", min_refs: 1 });
  expect(results).toHaveLength(9);
  expect(results.filter(({ passed }) => !passed).map(({ check }) => check)).toEqual(failing);
});

describe("compile_pdf", () => {
  const BUILD = { sections_dir: "paper", output_pdf: "out/paper.pdf" };
  function compiling(context, files) {
    needs(context, "bwrap");
    needs(context, "pdflatex");
    const box = services(context, {}, { files, sandbox: "bubblewrap" });
    const text = async () =>
      (await box.value("extract_text_from_file", { file_path: BUILD.output_pdf })).summary;
    return { ...box, text };
  }

  test("sections become a paper with its references, whose text can be read back", async (context) => {
    const repaired = repairLatex(REPAIRS.map(([source]) => source).join("\n\n"));
    const { value, text, folder } = compiling(context, {
      ...PAPER,
      "paper/appendix.tex": `${repaired}\n\\cite{absent}`,
    });
    expect((await value("compile_pdf", BUILD)).message).toBe(
      "Compiled /workspace/out/paper.pdf. Citation absent is undefined.",
    );
    expect(await text()).toMatch(
      /^Tides of Small Moons\nAbstract\nWe measure[^]*1 Introduction\nAs known \[1\][^]*2 Tidal Model[^]*as Section 1 said[^]*The open sea[^]*R&D rose 5%/,
    );
    expect(readdirSync(folder.path("workspace"))).not.toContainEqual(expect.stringMatching(/^\.latex/));
  });

  test("a reference in a script that the fonts lack does not stop the paper", async (context) => {
    const { value, text } = compiling(context, {
      ...PAPER,
      "paper/refs.bib":
        "@article{sea, title={Café «海» waves}, author={Open Sea Group}, journal={Waves}, year={2020}}",
    });
    expect((await value("compile_pdf", BUILD)).message).toContain("characters that the fonts lack");
    expect(await text()).toContain("??? waves");
  });

  test("a whole document is built as it is, and a style is used where there is one", async (context) => {
    const whole = compiling(context, {
      "paper/my paper.tex":
        "\\documentclass{article}\\begin{document}\\input{parts/a}\\include{parts/b}\\end{document}",
      "paper/parts/a.tex": "Own layout",
      "paper/parts/b.tex": "Included",
    });
    await whole.value("compile_pdf", BUILD);
    expect(await whole.text()).toMatch(/^Own layout[^]*Included/);
    const styled = compiling(context, { ...PAPER, "PRIMEarxiv.sty": "\\AtEndDocument{Styled}" });
    await styled.value("compile_pdf", BUILD);
    expect(await styled.text()).toContain("Styled");
  });

  test.for([
    [{ "paper/results.tex": "Fine.\n\\nosuch" }, /paper\/results.tex:2: Undefined control sequence/],
    [{ "paper/refs.bib": "@article{sea, title=}" }, /line 1 of file refs.bib/],
  ])(
    "a fault is named with its place, and the last PDF is kept (%#)",
    async ([changes, message], context) => {
      const { error, read } = compiling(context, {
        ...PAPER,
        ...(changes as object),
        "out/paper.pdf": "old",
      });
      expect(await error("compile_pdf", BUILD)).toMatch(message);
      expect(read("out/paper.pdf")).toBe("old");
    },
  );

  test("a bundle reads a PDF through the installed package, and says so where there is none", async (context) => {
    const { value, folder } = compiling(context, PAPER);
    await value("compile_pdf", BUILD);
    folder.write(
      "workflow.yaml",
      workflow([{ tool: { name: "extract_text_from_file", arguments: { file_path: "out/paper.pdf" } } }]),
    );
    const args = [await folder.build(), "--json", "--mount", "workspace/out"];
    const { stdout, stderr } = await folder.node(args, { env: { SPEXC_BIN: SPEXC } });
    expect(JSON.parse(stdout).result?.summary ?? stderr).toMatch(/^Tides of Small Moons/);
    expect((await folder.node(args, { env: { PATH: "" } })).stderr).toMatch(/spexc package is not installed/);
  });

  test("a paper cannot read a file outside the workspace", async (context) => {
    const { error, folder } = compiling(context, PAPER);
    folder.write("outside.tex", "private");
    folder.write("workspace/paper/x.tex", `\\input{${folder.path("outside.tex")}}`);
    expect(await error("compile_pdf", BUILD)).toMatch(/outside.tex' not found/);
  });
});

test("search_citation_pool searches on the draft's own topics, and keeps its pool", async (context) => {
  const hits = [
    { url: "https://arxiv.org/abs/2103.00001", title: "Moons" },
    { url: "https://blog.example/", title: "" },
  ];
  let isThrottled = false;
  const search = await site(context, (request) =>
    isThrottled ? THROTTLED : firecrawl("key", () => hits)(request),
  );
  const arxiv = await site(context, () =>
    atom([{ id: "abs/2103.00001v1", title: "Moons", authors: ["First Author"] }]),
  );
  const env = { FIRECRAWL_API_URL: search.url, FIRECRAWL_API_KEY: "key", ARXIV_API_URL: arxiv.url };
  const { value, error, read } = services(context, env, { files: PAPER });
  const given = { sections_dir: "paper", output_dir: "pool" };
  const { pool_path, count } = await value("search_citation_pool", given);
  expect(search.requests.map(({ json }) => json.query)).toEqual([
    "Tides of Small Moons",
    "Orbital resonance",
  ]);
  expect([count, JSON.parse(read(pool_path))]).toMatchObject([1, [{ key: "author2021moons" }]]);
  expect(await value("json_to_bibtex", { json_file_path: pool_path })).toMatchObject({ entries_count: 1 });
  isThrottled = true;
  expect(await error("search_citation_pool", { ...given, force: true })).toMatch(/limiting/);
  expect(await value("search_citation_pool", given)).toMatchObject({ count: 1 });
});
