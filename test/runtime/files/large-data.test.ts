import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { readMapFile } from "../../../runtime/hosts/setup/data-file.js";
import { project, workflow } from "../../support/project.js";

const read = (context, text) => readMapFile(project(context, { p: text }).path("p"), () => false);
const rows = (count) =>
  Array.from({ length: count }, (_, id) => ({
    id,
    name: `item "${id}" of many`,
    tags: ["a", "b"],
    ok: true,
  }));

const STYLES = {
  JSON: (data) => JSON.stringify(data),
  "indented JSON": (data) => JSON.stringify(data, null, 2),
  block: (data) => stringify(data, { version: "1.1" }),
  flow: (data) => stringify(data, { version: "1.1", collectionStyle: "flow" }),
  "comments and a directive": (data) =>
    `%YAML 1.2\n---\n${stringify(data, { version: "1.1", lineWidth: 0, blockQuote: false }).replaceAll("\n", " # a\n   # b\n")}`,
};

test.for(Object.entries(STYLES))(
  "a file that is read in many parts is whole: %s",
  async ([, write], context) => {
    const leaf = fc.oneof(
      fc.integer(),
      fc.boolean(),
      fc.constant(null),
      fc.string().map((text) => `x${text}`),
    );
    const { tree } = fc.letrec((tie) => ({
      tree: fc.oneof(leaf, fc.array(tie("tree")), fc.dictionary(fc.stringMatching(/^k\w*$/), tie("tree"))),
    }));
    const trees = JSON.parse(JSON.stringify(fc.sample(tree, { seed: 1, numRuns: 150 })));
    const data = {
      first: 1,
      deep: { list: [trees] },
      map: Object.fromEntries(trees.map((each, at) => [`k${at}`, each])),
    };
    const text = write(JSON.parse(JSON.stringify(data)));
    expect(text.length).toBeGreaterThan(30_000);
    expect(await read(context, text)).toEqual(data);
  },
);

test("anchors, text by its type, long integers and mistakes hold across the parts", async (context) => {
  const row = "  - { <<: *usual, zip: 01234, id: 12345678901234567891 }\n";
  const text = `usual: &usual { size: 2, zip: 0 }\nrows: &rows\n${row.repeat(3000)}again: *rows\n`;
  const { rows: found, again } = await readMapFile(
    project(context, { p: text }).path("p"),
    (route) => route.join() === "rows,,zip",
  );
  expect(found).toEqual(
    Array.from({ length: 3000 }, () => ({ size: 2, zip: "01234", id: "12345678901234567891" })),
  );
  expect(again).toEqual(found);
  const keys = Array.from({ length: 5000 }, (_, index) => `k${index}: 1\n`).join("");
  await expect(read(context, `${keys}k0: 2`)).rejects.toThrow("`k0` is given twice");
  await expect(read(context, `a: 1\nb: [1 "x", "y" "z"]\n${keys}`)).rejects.toThrow(
    "p:2: This is not valid YAML",
  );
});

test("a long quoted text is decoded as a short one is", async (context) => {
  const pieces = [
    "word",
    " ",
    "\\\\",
    '\\"',
    "\\u00e9",
    "\\U0001F600",
    "\\n",
    "\n  ",
    "\\\n  ",
    "\n\n  ",
    "😀",
    "\\x41",
  ];
  const text = `a: "${fc.sample(fc.constantFrom(...pieces), { seed: 2, numRuns: 150_000 }).join("")}"\nb: 1`;
  expect(await read(context, text)).toEqual(parse(text));
  await expect(read(context, `a: "${"word ".repeat(50_000)}\\q"`)).rejects.toThrow("Invalid escape");
});

test.for([
  ["one text", () => JSON.stringify({ items: ["lorem ipsum\n".repeat(1e6)] }), 1],
  [
    "many texts",
    () => JSON.stringify({ items: Array.from({ length: 12_000 }, () => "lorem ipsum ".repeat(90)) }),
    12_000,
  ],
  [
    "records in YAML",
    () =>
      `items:\n${rows(50_000)
        .map((row) => `  - ${JSON.stringify(row)}\n`)
        .join("")}`,
    50_000,
  ],
] as const)("a large file fits in a small heap: %s", async ([, text, count], context) => {
  const user = project(context, {
    "a.yaml": workflow([{ set_variable: { name: "n", value: "len({{items}})" } }, { return: "n" }], {
      inputs: { items: "any[]" },
    }),
    p: text(),
  });
  const env = { NODE_OPTIONS: "--max-old-space-size=200" };
  const { stdout, stderr } = await user.spexc(["run", "a.yaml", "--params", "p"], { env });
  expect(stdout, stderr).toBe(`${count}\n`);
});
