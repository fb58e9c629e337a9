import { expect, test } from "vitest";
import { services } from "../../support/services.js";

const documents = [
  "The moon pulls the tides of the open sea",
  "Tides, tides and more tides",
  "Cats sleep all day",
  "Running cats chase moons",
  "Stock markets fell",
  "Bread needs flour",
];

// The scores are those of the Python package bm25s 0.3.17, with its English stop words and the Porter stemmer.
test.for([
  ["lucene", [1.0247, 0.7888, 0.5375]],
  ["robertson", [0.585, 0.4503, 0.3068]],
  ["atire", [2.0774, 1.5992, 1.0896]],
  ["bm25l", [2.3759, 2.2501, 1.9161]],
  ["bm25+", [3.6217, 3.0764, 2.4953]],
])("%s scores as bm25s does", async ([method, scores], context) => {
  const { value } = services(context);
  await value("bm25_index", { collection: "notes", documents, method });
  const { queries } = await value("bm25_search", { collection: "notes", query: "moon tide" });
  expect(queries[0].results).toEqual(
    [0, 1, 3].map((id, rank) => ({ id, text: documents[id], score: expect.closeTo(scores[rank], 3) })),
  );
});

test("each line is a query, in any script", async (context) => {
  const { value, error } = services(context);
  await value("bm25_index", { collection: "notes", documents: [...documents, "月が海を引く"] });
  const { queries } = await value("bm25_search", {
    collection: "notes",
    query: "CAT\r\n\r\n海\nzebra\n",
    k: 1,
  });
  expect(queries.map(({ query, results }) => [query, results.map(({ id }) => id)])).toEqual([
    ["CAT", [2]],
    ["海", [6]],
    ["zebra", []],
  ]);
  expect(await error("bm25_search", { collection: "other", query: "cat" })).toMatch(/no collection other/);
  expect(await error("bm25_index", { collection: "../up", documents })).toMatch(/no slash/);
});
