import { expect, test } from "vitest";
import { WITH_LEAN } from "../support/lean.js";
import { needs } from "../support/processes.js";
import { site } from "../support/services.js";
import { agent, meeting, openAlex, textOfPdf } from "./support.js";

const { raw } = String;
const WORKS = [
  { title: "Drift in Tide Gauges", doi: "10.5555/drift_1" },
  { title: "Lunar Forcing", doi: "10.5555/lunar" },
];
// As in real records, the keys collide, and the text is not fit for LaTeX.
const BIBTEX = {
  "10.5555/drift_1":
    "@article{Group_2020, title={Drift of 5% in <i>Tide</i> Gauges &amp; sea_level}, DOI={10.5555/drift_1}, author={Tide Group}, journal={Ocean Notes}, year={2020}}",
  "10.5555/lunar":
    "@article{Group_2020, title={Lunar Forcing 潮}, author={Moon Group}, journal={Sky}, year={2020}}",
};
const IDEA = {
  title: "Gauges & the Moon",
  problem: "Drift hides trends.",
  hypothesis: "The lunar signal reveals drift.",
  method: "Fit its amplitude.",
  experiments: ["Inject drift."],
  risks: ["Storms"],
  queries: ["lunar calibration"],
};
const METHOD = raw`We fit \begin{equation} h = a \cos t \label{eq:fit} \end{equation} as \eqref{eq:fit} shows`;

test("the bundle compiles a paper whose references are the catalogue's", WITH_LEAN, async (context) => {
  needs(context, "bwrap");
  needs(context, "pdflatex");
  const catalogue = await site(context, openAlex(WORKS));
  const crossref = await site(context, ({ path }) => {
    const [, doi] = /^\/works\/(.*)\/transform/.exec(decodeURIComponent(path)) ?? [];
    return BIBTEX[doi] && { body: BIBTEX[doi] };
  });
  const writerAndWorker = meeting(2);
  const scientist = await agent(context, "ai-scientist");
  const { result, stderr, requests } = await scientist.run(
    {
      "Decide whether it may": { reason: "It is harmless.", decision: "allow" },
      "We are looking for an open problem": ["tide gauges"],
      "Then propose": { gaps: ["Drift is assumed away."], ideas: [{ ...IDEA, title: "A First Try" }] },
      "We searched a catalogue": (prompt) => ({
        closest_work: "Lunar Forcing",
        objections: [],
        novelty: 7,
        significance: 6,
        feasibility: 8,
        is_ready: !prompt.includes("A First Try"),
      }),
      "Revise the idea": IDEA,
      "Write the Introduction": raw`Gauges **drift** by 5% \needcite{Drift in Tide Gauges}.`,
      "Write the Related Work": () =>
        writerAndWorker().then(
          () => raw`The Moon pulls \needcite{lunar forcing}, and so do serpents \needcite{serpents}.`,
        ),
      "Write the Method": raw`${METHOD} \nosuchcommand.`,
      "Write the Abstract": "We propose a check.",
      "Write the ": "Nothing has been measured yet.",
      "Which candidate supports": async (prompt) => {
        const isFirst = prompt.includes("says \\needcite{Drift");
        if (isFirst) await writerAndWorker();
        return { reason: "It does.", url: `https://doi.org/${WORKS[isFirst ? 0 : 1].doi}` };
      },
      "pdflatex could not finish": { path: "outputs/paper/3_method.tex", latex: `${METHOD}.` },
    },
    {
      params: { topic: "Sea level records", ideas: 1 },
      flags: ["--sandbox", "bubblewrap"],
      env: { OPENALEX_API_URL: catalogue.url, CROSSREF_API_URL: crossref.url },
    },
  );
  expect(result ?? stderr).toEqual({
    title: IDEA.title,
    pdf: "/workspace/outputs/paper.pdf",
    references: WORKS.map(({ title }) => title),
    unsupported: ["serpents"],
  });
  expect(requests.at(-1).messages.at(-1).content).toMatch(/3_method.tex:1: Undefined control sequence/);
  expect(
    scientist
      .output("paper/references.bib")
      .toString()
      .match(/^@\w+\{.*?,/gm),
  ).toEqual(["@article{10.5555/drift_1,", "@article{10.5555/lunar,"]);
  const parts = [
    "Gauges & the Moon Abstract We propose a check.",
    "1 Introduction Gauges drift by 5% [1].",
    "2 Related Work The Moon pulls [2], and so do serpents [citation needed].",
    "as (1) shows. 4 Experiments",
    "5 Discussion",
    "6 Conclusion",
    "References [1] Tide Group. Drift of 5% in tide gauges &",
    "[2] Moon Group. Lunar forcing ?",
  ];
  const text = await textOfPdf(scientist.output("paper.pdf"));
  for (const part of parts) expect(text).toContain(part);
  await scientist.expectVerifiedRun();
});
