import { describe, expect, test } from "vitest";
import { doiIn } from "../../../runtime/tools/literature/doi.js";
import { atom, redirect, services, site, THROTTLED } from "../../support/services.js";

const KEY = "key-of-the-test";
const numbers = (from, to) => Array.from({ length: Math.max(0, to - from) }, (_, index) => from + index);
const work = (title, rest = {}) => ({
  id: "https://openalex.org/W1",
  doi: null,
  title,
  publication_year: 2020,
  cited_by_count: 7,
  authorships: [{ author: { display_name: "First Author" } }],
  primary_location: null,
  abstract_inverted_index: { the: [0, 3], moon: [1], pulls: [2], sea: [4] },
  ...rest,
});

const ENGINES = {
  openalex: {
    variable: "OPENALEX_API_URL",
    answer({ path, query: { page, per_page } }) {
      if (path !== "/works" || per_page > 100) return { status: 400, json: { error: "Pagination error." } };
      const results = numbers((page - 1) * per_page, Math.min(page * per_page, 130)).map((n) =>
        work(`Paper ${n}`),
      );
      return { json: { meta: { count: 130 }, results } };
    },
  },
  semanticscholar: {
    variable: "S2_API_URL",
    answer({ path, query: { offset, limit, fields } }) {
      if (path !== "/paper/search" || limit > 100)
        return { status: 400, json: { error: "Unacceptable query params" } };
      const end = Math.min(Number(offset) + Number(limit), 130);
      const paper = (n) => ({
        title: `Paper ${n}`,
        abstract: null,
        authors: [{ name: "First Author" }],
        year: null,
      });
      const data = numbers(Number(offset), end).map((n) => (fields ? paper(n) : { title: paper(n).title }));
      return { json: { total: 130, offset, ...(end < 130 && { next: end }), data } };
    },
  },
  arxiv: {
    variable: "ARXIV_API_URL",
    answer: ({ query: { start, max_results } }) =>
      atom(
        numbers(Number(start), Math.min(Number(start) + Number(max_results), 130)).map((n) => ({
          id: `abs/${n}`,
          title: `Paper\n  ${n}`,
          authors: ["First Author"],
        })),
        130,
      ),
  },
};

async function serving(context, engine, answer = (request) => ENGINES[engine].answer(request)) {
  const server = await site(context, answer);
  return {
    server,
    ...services(context, {
      [ENGINES[engine].variable]: server.url,
      OPENALEX_API_KEY: `${KEY}-1`,
      S2_API_KEY: `${KEY}-2`,
    }),
  };
}

describe.concurrent.for(Object.keys(ENGINES))("paper_search on %s", (engine) => {
  test.for([3, 120, 500])("a limit of %i", async (result_limit, context) => {
    const { value } = await serving(context, engine);
    const { papers, num_results, formatted_string } = await value("paper_search", {
      query: "tides",
      engine,
      result_limit,
    });
    expect(papers.map(({ title }) => title)).toEqual(
      numbers(0, Math.min(result_limit, 130)).map((n) => `Paper ${n}`),
    );
    expect(num_results).toBe(papers.length);
    expect(formatted_string).toMatch(/^1\. Paper 0\nFirst Author/);
  });

  test("throttling is an error, and the service gets no key but its own", async (context) => {
    const { error, server } = await serving(context, engine, (request) => ({
      ...THROTTLED,
      headers: { "retry-after": "90" },
      json: request,
    }));
    const message = await error("paper_search", { query: "tides", engine });
    expect(message).toMatch(/is limiting requests/);
    expect(message).not.toContain(KEY);
    const own = { openalex: [`${KEY}-1`], semanticscholar: [`${KEY}-2`], arxiv: null }[engine];
    expect(JSON.stringify(server.requests).match(/key-of-the-test-\d/g)).toEqual(own);
  });
});

test("OpenAlex's abstracts are put back in order, and its 403 is throttling", async (context) => {
  const answers = [{ ...THROTTLED, status: 403 }];
  const { value } = await serving(
    context,
    "openalex",
    (request) => answers.pop() ?? ENGINES.openalex.answer(request),
  );
  const { papers } = await value("paper_search", { query: "tides", result_limit: 1 });
  expect(papers).toEqual([
    {
      title: "Paper 0",
      abstract: "the moon pulls the sea",
      authors: ["First Author"],
      venue: "",
      year: 2020,
      citationCount: 7,
      url: "https://openalex.org/W1",
    },
  ]);
});

test("parallel searches, even of two runs and after a plain fetch, share the host's one limiter", async (context) => {
  const { server, value } = await serving(context, "semanticscholar");
  const other = services(context, { S2_API_URL: server.url }, { allowedHosts: [server.host] });
  await other.call("web_fetch_urls", { urls: [server.url] });
  server.requests.length = 0;
  const search = { query: "tides", engine: "semanticscholar", result_limit: 1 };
  const start = performance.now();
  await Promise.all([value, value, other.value].map((ask) => ask("paper_search", search)));
  expect(server.requests.map(({ at }, index) => at - start >= index * 1000)).toEqual([true, true, true]);
});

test("a key does not follow a redirect to another server", async (context) => {
  const elsewhere = await site(context, (request) => ENGINES.semanticscholar.answer(request));
  const { error } = await serving(context, "semanticscholar", () => redirect(elsewhere.url));
  expect(await error("paper_search", { query: "tides", engine: "semanticscholar" })).toMatch(/302/);
  expect(elsewhere.connections).toBe(0);
});

test.for([
  [atom([{ id: "api/errors#bad_query", title: "Error", summary: "malformed query" }]), /malformed query/],
  [atom([], 40), /empty page/],
  [{ body: "Rate exceeded." }, /Rate exceeded/],
])("arXiv's failures with status 200 are errors (%#)", async ([answer, message], context) => {
  const { error } = await serving(context, "arxiv", () => answer);
  expect(await error("paper_search", { query: "tides", engine: "arxiv" })).toMatch(message);
});

test.for([
  ["https://doi.org/10.1234/ab.c-1", "10.1234/ab.c-1"],
  ["https://press.example/doi/10.1234%2Fab/full?x=1", "10.1234/ab"],
  ["https://press.example/content/10.1101/2020.01.02.345678v2.full.pdf", "10.1101/2020.01.02.345678"],
  ["https://press.example/article/10", undefined],
])("the DOI in %s", ([url, doi]) => expect(doiIn(url)).toBe(doi));

describe.concurrent("BibTeX and abstracts", () => {
  async function lookingUp(context, crossrefAnswer?) {
    const arxiv = await site(context, ({ query }) =>
      atom(
        query.id_list === "2103.00001"
          ? [
              {
                id: "abs/2103.00001v2",
                title: "Tides &amp; 5% of $x_1$",
                summary: " The sea\n rises. ",
                authors: ["Émile Tester", "Second Author"],
              },
            ]
          : [],
      ),
    );
    const records = {
      "/works": {
        json: {
          message: {
            items: [
              { DOI: "10.1234/other", title: ["Not on tides"] },
              { DOI: "10.1234/tides", title: ["On <i>Tides</i>"] },
            ],
          },
        },
      },
      "/works/10.1234/tides": {
        json: {
          message: {
            DOI: "10.1234/tides",
            abstract:
              "<jats:title>Abstract</jats:title><jats:p>H<jats:sub>2</jats:sub>O rises, p &lt; 1.</jats:p>",
          },
        },
      },
      "/works/10.1234/tides/transform/application/x-bibtex": {
        body: " @article{Tides_2020, journal={Sea &amp; Sky}}\n",
      },
    };
    const crossref = await site(context, ({ path }) => crossrefAnswer ?? records[path]);
    const openalex = await site(context, ({ path }) => {
      if (path === "/works/doi:10.5555/merged") return { status: 301, headers: { location: "/works/W1" } };
      if (path === "/works/W1") return { json: work("Moon Data") };
      return path === "/works" ? { json: { meta: { count: 1 }, results: [work("Moon Data")] } } : undefined;
    });
    const env = {
      ARXIV_API_URL: arxiv.url,
      CROSSREF_API_URL: crossref.url,
      OPENALEX_API_URL: openalex.url,
      CROSSREF_MAILTO: "user@example.org",
    };
    return { crossref, ...services(context, env) };
  }
  const CROSSREF_ENTRY = "@article{Tides_2020, journal={Sea \\& Sky}}";

  test.for([
    [
      "https://arxiv.org/pdf/2103.00001v2.pdf",
      "",
      /^@article\{tester2021tides,\n {2}title = \{\{Tides \\& 5\\% of \$x_1\$\}\},\n {2}author = \{Émile Tester and Second Author\}/,
      "The sea rises.",
    ],
    ["https://doi.org/10.1234/tides", "", CROSSREF_ENTRY, "H2O rises, p < 1."],
    ["https://doi.org/10.5555/merged", "", /^@misc\{author2020moon,/, "the moon pulls the sea"],
    ["https://press.example/1", "moon data.", /^@misc\{author2020moon,/, "the moon pulls the sea"],
  ])("of %s", async ([url, title, bibtex, abstract], context) => {
    expect((await (await lookingUp(context)).value("get_bibtex_from_url", { url, title })).bibtex).toMatch(
      bibtex,
    );
    expect(await (await lookingUp(context)).value("get_abstract_from_url", { url, title })).toEqual({
      abstract,
    });
  });

  test("a title finds that paper, and never the nearest other", async (context) => {
    const { value, error, crossref } = await lookingUp(context);
    const url = "https://press.example/1";
    expect(await value("get_bibtex_from_url", { url, title: "On tides" })).toEqual({
      bibtex: CROSSREF_ENTRY,
    });
    expect(await error("get_bibtex_from_url", { url, title: "On tidal power" })).toMatch(
      /no BibTeX entry was found/,
    );
    expect(crossref.requests[0].query.mailto).toBe("user@example.org");
  });

  test("throttling is not taken for a missing record", async (context) => {
    const { error } = await lookingUp(context, THROTTLED);
    expect(await error("get_bibtex_from_url", { url: "https://doi.org/10.1234/tides", title: "" })).toMatch(
      /Crossref is limiting/,
    );
  });
});

test("OpenAlex's daily limit without a key is named, with the key to set", async (context) => {
  const server = await site(context, () => ({ ...THROTTLED, headers: { "retry-after": "40000" } }));
  const { error } = services(context, { OPENALEX_API_URL: server.url });
  expect(await error("paper_search", { query: "tides", engine: "openalex" })).toMatch(
    /about 100 searches a day: set OPENALEX_API_KEY/,
  );
});
