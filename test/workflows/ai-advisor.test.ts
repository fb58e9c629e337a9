import { expect, test } from "vitest";
import { WITH_LEAN } from "../support/lean.js";
import { execute, needs } from "../support/processes.js";
import { site } from "../support/services.js";
import { agent, openAlex } from "./support.js";

const TITLE = "Calibrating Gauges by the Moon";
const FLAW =
  "We tested the method on one gauge, in a harbour whose floor is known to be sinking by 2.5 mm a year.";
const FILLER =
  "Tide gauges drift, and that drift hides the trend of the sea level from those who must plan for it. ";
const BODY = `${FILLER.repeat(30)}\n\n${FLAW}\n\n${FILLER.repeat(30)}`;
const rating = (score) => ({ assessment: "It goes beyond [R1].", score });
const RULES = {
  "The reviewer will see your notes": {
    summary: "On drift.",
    claims: [{ claim: "Gauges drift.", evidence: "None here." }],
    methods: [],
    concerns: [],
    cited_titles: [],
    quotes: [FLAW],
  },
  "Say what this manuscript is": {
    title: TITLE,
    kind: "proposal",
    contributions: ["A check"],
    queries: ["gauges"],
  },
  "Pick up to ten results": [
    { url: "https://doi.org/10.5555/drift", relation: "underlies", note: "It found the drift." },
  ],
  "Review the proposal": {
    summary: "The Moon checks gauges.",
    novelty: rating(4),
    significance: rating(3),
    soundness: rating(2),
    strengths: [{ point: "It is cheap.", quote: null }],
    weaknesses: [{ point: "One site is too few.", quote: FLAW }],
    recommendations: ["Test on fifty gauges."],
  },
};

async function review(context, advisor, paper) {
  const works = [
    { title: TITLE, doi: "10.5555/itself" },
    { title: "Drift in Tide Gauges", doi: "10.5555/drift" },
  ];
  const catalogue = await site(context, openAlex(works));
  return advisor.run(RULES, {
    params: { paper, chunk_size: 2500 },
    flags: ["--mount", paper],
    env: { OPENALEX_API_URL: catalogue.url, PATH: advisor.pathWithSpexc() },
  });
}

function expectReview(advisor, { result, stderr, requests }) {
  expect(result?.path ?? stderr).toBe("/workspace/outputs/review.md");
  const written = advisor.output("review.md").toString();
  expect(written.match(/(?<=^#+ ).*/gm)).toEqual([
    `Review: ${TITLE}`,
    "Summary",
    "Novelty: 4 of 5",
    "Significance: 3 of 5",
    "Soundness: 2 of 5",
    "Strengths",
    "Weaknesses",
    "Recommendations",
    "Related work",
  ]);
  expect(written).toContain(`> ${FLAW}`);
  expect(written).toContain(
    "- [R1] Tide Group. Drift in Tide Gauges. Ocean Notes. 2020. <https://doi.org/10.5555/drift>",
  );
  // Three chunks, and then the profile, the comparison and the review. Only one chunk has the passage.
  expect(requests).toHaveLength(3 + 3);
  expect(requests.at(-1).messages.at(-1).content.split(FLAW)).toHaveLength(2);
}

test("the bundle reviews a PDF", WITH_LEAN, async (context) => {
  needs(context, "pdflatex");
  const advisor = await agent(context, "ai-advisor", {
    // Narrow columns break words, and the PDF has ligatures.
    "paper.tex": String.raw`\documentclass[twocolumn]{article}\title{${TITLE}}\author{}\date{}\begin{document}\maketitle ${BODY}\end{document}`,
  });
  const typeset = await execute("pdflatex", ["-interaction=nonstopmode", "paper.tex"], { cwd: advisor.dir });
  expect(typeset.code, typeset.stdout).toBe(0);
  expectReview(advisor, await review(context, advisor, "paper.pdf"));
  await advisor.expectVerifiedRun();
});

test("the bundle reviews a text as Windows saves it", async (context) => {
  const advisor = await agent(context, "ai-advisor", {
    "my proposal.md": `\uFEFF# ${TITLE}\n\n${BODY}`.replaceAll("\n", "\r\n"),
  });
  expectReview(advisor, await review(context, advisor, "my proposal.md"));
});

test("a file that is no PDF stops the run before any call", async (context) => {
  const advisor = await agent(context, "ai-advisor", { "paper.pdf": "Please log in to download." });
  const { code, stderr, requests } = await review(context, advisor, "paper.pdf");
  expect([code, requests.length]).toEqual([1, 0]);
  expect(stderr).toContain("paper.pdf cannot be read as a PDF");
});
