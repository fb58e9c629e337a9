import { expect, test } from "vitest";
import { WITH_LEAN } from "../support/lean.js";
import { firecrawl, site } from "../support/services.js";
import { agent, meeting } from "./support.js";

const KEY = "fc-test";
const page = (name, markdown?) => ({
  url: `https://tides.example/${name}`,
  title: name,
  description: "A summary",
  markdown,
});
const HITS = {
  barrages: [page("rance", "The [Rance](/r) plant gives **240 MW**."), page("paywall")],
  lagoons: [page("rance", "The same page, scraped again."), page("1966", "Swansea was never built.")],
  "after Rance": [page("sihwa", "Sihwa gives 254 MW."), page("rance", "And again.")],
  silt: [page("kettles", "Buy our kettles.")],
};
const searches = (...queries) => queries.map((query) => ({ query, goal: `Learn of ${query}` }));
const RULES = {
  "Ask up to three questions": ["Which kind of plant?"],
  "What they established: []": searches("barrages", "lagoons"),
  "What they established: ['The Rance plant gives 240 MW.'": searches("after Rance", "silt"),
  "You are reading this page": (prompt) => {
    const quotes = ["The Rance plant gives 240 MW.", "Swansea was never built.", "Sihwa gives 254 MW."];
    // It claims all three of every page.
    return {
      findings: quotes.map((quote) => ({ claim: quote, quote })),
      leads: [`A lead of ${prompt.length}`],
    };
  },
};

async function researching(context, report, answer = firecrawl(KEY, (query) => HITS[query])) {
  const bothSearches = meeting(2);
  const web = await site(context, (request) => bothSearches().then(() => answer(request)));
  const research = await agent(context, "deep-research");
  const run = (flags = []) =>
    research.run(
      { ...RULES, "Write the report": report },
      {
        params: { topic: "Tidal power", breadth: 2, depth: 2 },
        env: { FIRECRAWL_API_URL: web.url, FIRECRAWL_API_KEY: KEY },
        stdin: "Barrages and lagoons\n",
        flags,
      },
    );
  return { ...research, run, web };
}

test("the bundle writes a report that cites only pages that it read", WITH_LEAN, async (context) => {
  const reports = ["It is large.[^s4]", "# Tides\n\nSihwa leads.[^s3] Swansea was not built.[^s2]"];
  const research = await researching(context, (_, turn) => reports[turn]);
  const { result, stderr, requests } = await research.run();
  expect(result ?? stderr).toEqual({
    report: "/workspace/outputs/report.md",
    cited: ["https://tides.example/1966", "https://tides.example/sihwa"],
    pages_read: 4,
  });
  expect(research.output("report.md").toString()).toBe(
    `${reports[1]}\n\n## Sources\n\n[^s2]: [1966](<https://tides.example/1966>)\n[^s3]: [sihwa](<https://tides.example/sihwa>)\n`,
  );
  expect(new Set(research.web.requests.map(({ json }) => json.query))).toEqual(new Set(Object.keys(HITS)));
  // The questions, a plan for each level, a reading of each page, and the report twice.
  expect(requests).toHaveLength(1 + 2 + 4 + 2);
  const brief = requests.at(-1).messages[1].content;
  expect(brief).toContain("They said: Barrages and lagoons");
  expect(brief.match(/"claim"/g)).toHaveLength(3);
  await research.expectVerifiedRun();
});

test("a search that fails stops the run, and a resumed run pays for nothing twice", async (context) => {
  let isDown = true;
  const search = firecrawl(KEY, (query) => HITS[query]);
  const research = await researching(context, "Sihwa leads.[^s3]", (request) =>
    isDown && request.json.query === "silt"
      ? { status: 402, json: { error: "No credit left" } }
      : search(request),
  );
  const stopped = await research.run();
  expect([stopped.code, research.hasOutput("report.md")]).toEqual([1, false]);
  expect(stopped.stderr).toContain("No credit left");
  isDown = false;
  const resumed = await research.run(["--resume"]);
  expect(resumed.result?.cited ?? resumed.stderr).toEqual(["https://tides.example/sihwa"]);
  expect(stopped.requests.length + resumed.requests.length).toBe(1 + 2 + 4 + 1);
});
