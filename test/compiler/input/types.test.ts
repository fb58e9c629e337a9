import { expect, test } from "vitest";
import { checkFiles, emitModules, runFiles } from "../../support/memory.js";
import { project, workflow } from "../../support/project.js";
import { typeErrorsIn } from "../../support/tsc.js";

const asking = (output, types) =>
  workflow([{ task: { instruction: "q", output, save_as: "注文" } }, { return: "注文" }], {
    types,
    returns: output,
  });
const chain = (levels, wrap) =>
  Object.fromEntries(
    Array.from({ length: levels + 1 }, (_, index) => [`T${index}`, index ? wrap(`T${index - 1}`) : "string"]),
  );
const WRAPS = [(inner) => [inner], (inner) => ({ a: inner }), (inner) => ({ "a?": inner })];

const OTHER_SCRIPTS = {
  "workflow.yaml": asking({ все: "Заказ[]", "一つ?": "注文" }, "типы.yaml"),
  "типы.yaml": "Заказ: { город: string }\n注文: { 数: integer }",
};

test("a type may be named in any script", async () => {
  const reply = { все: [{ город: "Рига" }], 一つ: { 数: 1 } };
  expect((await runFiles(OTHER_SCRIPTS, () => JSON.stringify(reply))).result).toEqual(reply);
});

test("such types, optional fields and the deepest types pass tsc", async (context) => {
  const folder = project(context);
  const programs = [
    OTHER_SCRIPTS,
    ...WRAPS.map((wrap) => ({
      "workflow.yaml": asking("Schema", "t.yaml"),
      "t.yaml": JSON.stringify({ ...chain(3, wrap), Schema: { a: "T3", "b?": "any" } }),
    })),
    ...WRAPS.map((wrap) =>
      workflow([{ return: "a" }], { types: chain(30, wrap), inputs: { a: "T30" }, returns: "T30" }),
    ),
  ];
  for (const [index, files] of programs.entries())
    for (const [path, text] of Object.entries(await emitModules(checkFiles(files))))
      folder.write(`${index}/${path}`, text);
  expect(await typeErrorsIn(folder)).toBe("");
});

test.for(
  [
    ...WRAPS.map((wrap) => asking("T31", chain(31, wrap))),
    asking("T6000", chain(6000, WRAPS[0])),
    asking(`${"(".repeat(1e5)}string${")".repeat(1e5)}`, {}),
    asking(`${"(".repeat(3)}string${`${"[]".repeat(20)})`.repeat(3)}`, {}),
  ].map((text, index) => [index, text] as const),
)("a type that is nested too deeply is refused: %i", ([, text]) => {
  expect(checkFiles(text).found[0].message).toMatch(/more than [23]0 levels/);
});
