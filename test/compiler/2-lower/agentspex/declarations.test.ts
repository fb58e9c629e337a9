import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { showPolynomial } from "../../../../compiler/4-analyze/cost/polynomial.js";
import { worstCaseCalls } from "../../../../compiler/index.js";
import { checkFiles, emitModules, runFiles } from "../../../support/memory.js";
import { project, workflow } from "../../../support/project.js";
import { typeErrorsIn } from "../../../support/tsc.js";

const messagesOf = (files) =>
  checkFiles(files).found.map(({ message, help }) => `${message} ${help ?? ""}`.trim());

describe("named types", () => {
  const FILES = {
    "types.yaml": "Grade: low | high\nPaper: {title: string, grade: Grade}",
    "workflow.yaml": workflow(
      [
        { task: { instruction: "List", output: "Shelf", save_as: "shelf" } },
        { call: { module: "first.yaml", parameters: { papers: "{{shelf.papers}}" } } },
      ],
      { types: ["types.yaml", { Shelf: { papers: "Paper[]" } }], returns: "Paper" },
    ),
    "first.yaml": workflow(
      [{ set_variable: { name: "first", value: "{{papers}}[0]" } }, { return: "first" }],
      {
        types: "types.yaml",
        inputs: { papers: ["Paper"] },
      },
    ),
  };

  test("check replies, and are shared through a file", async () => {
    const replies = ["middling", "high"].map((grade) =>
      JSON.stringify({ papers: [{ title: "Tides", grade }] }),
    );
    const { result, requests } = await runFiles(FILES, () => replies.shift());
    expect(requests[1].texts.at(-1)).toContain("papers.0.grade");
    expect(result).toEqual({ title: "Tides", grade: "high" });
  });

  test("keep their names in TypeScript", async (context) => {
    const modules = await emitModules(checkFiles(FILES));
    expect(modules["types.ts"]).toContain(
      "export const paperSchema = z.object({ title: z.string(), grade: gradeSchema });\nexport type Paper = Infer<typeof paperSchema>;",
    );
    expect(modules["first.ts"]).toContain('import { paperSchema, type Paper } from "./types.js";');
    expect(modules["workflow.ts"]).toContain("const shelfSchema");
    expect(modules["first.ts"]).toContain("papers: z.array(paperSchema)");
    expect(await typeErrorsIn(project(context, modules))).toBe("");
  });

  test("have a module whose bytes do not depend on who reads their file", async (context) => {
    const types = "Promise: low | high\nValue: {any: any}\nBox: {item: Item, grade: Promise}";
    const moduleFor = async (Item, output) => {
      const steps = [{ task: { instruction: "Go", output, save_as: "Value" } }, { return: "Value" }];
      const program = workflow(steps, { types: [{ Item }, "types.yaml"] });
      const modules = await emitModules(checkFiles({ "types.yaml": types, "workflow.yaml": program }));
      expect(await typeErrorsIn(project(context, modules))).toBe("");
      return modules["types.ts"];
    };
    const one = await moduleFor("string", "Box");
    expect(one).toContain("export const valueSchema");
    expect(one).not.toContain("Box");
    expect(await moduleFor("number", "Value")).toBe(one);
  });

  test("are built again when their module is gone", async (context) => {
    const folder = project(context, FILES);
    await folder.spexc(["build", "."]);
    rmSync(join(folder.dir, "generated/types.ts"));
    await folder.spexc(["build", "."]);
    expect((await folder.spexc(["build", ".", "--check"])).code).toBe(0);
  });

  test("make a build stale when their file changes", async (context) => {
    const folder = project(context, FILES);
    expect((await folder.spexc(["build", "."])).code).toBe(0);
    folder.write("types.yaml", FILES["types.yaml"].replace("high", "high | top"));
    expect((await folder.spexc(["build", ".", "--check"])).code).toBe(1);
  });

  const doubling = Object.fromEntries(
    Array.from({ length: 14 }, (_, n) => [`T${n}`, n === 0 ? "string" : { a: `T${n - 1}`, b: `T${n - 1}` }]),
  );
  test.for<[unknown, string]>([
    [{ Paper: { title: "string" }, Shelf: "Papr[]" }, "There is no type `Papr`. Did you mean `Paper`?"],
    [{ Tree: { child: "Tree" } }, "Every `Tree` would hold another"],
    [[{ A: "string" }, { A: "number" }], "The type `A` is defined twice."],
    [{ paper: "string" }, "starts with a capital"],
    [{ A: "string", B: "number", C: "A | other" }, "There is no type `other`."],
    ["missing.yaml", "There is no file `missing.yaml`."],
    [["missing.yaml", { Shelf: "Paper[]" }], "There is no file `missing.yaml`."],
    ["list.yaml", "a map from names to types"],
    [doubling, "more than 10000 parts"],
  ])("refuse mistake %#", ([types, message]) => {
    const files = { "workflow.yaml": workflow([{ return: "goal" }], { types }), "list.yaml": "[string]" };
    expect(messagesOf(files)).toEqual([expect.stringContaining(message)]);
  });
});

test("what is built from a loop's results keeps its type", async () => {
  const ask = { task: { instruction: "{{topic}}", output: [{ title: "string" }] } };
  const steps = [
    { for_each: { variable: "topic", in: "topics", collect: "found", steps: [ask] } },
    {
      set_variable: {
        name: "papers",
        value: "unique([p for list in {{found}} for p in list], key=lambda p: p.title)",
      },
    },
    { set_variable: { name: "titles", value: "[p.title for p in {{papers}}]" } },
    { return: "titles" },
  ];
  const modules = await emitModules(checkFiles(workflow(steps, { inputs: { topics: "string[]" } })));
  expect(modules["workflow.ts"]).toContain("Promise<readonly string[]>");
  expect(modules["workflow.ts"]).not.toContain("Value");
});

describe("a contract's message", () => {
  test("is what the model is told", async () => {
    const ensures = { condition: "result < most", message: "{{result}} is too many. Stay under {{most}}." };
    const program = workflow([{ task: { instruction: "How many?", output: "integer", ensures } }], {
      parameters: { most: 5 },
    });
    const replies = ["9", "3"];
    const { result, requests } = await runFiles(program, () => replies.shift());
    expect(requests[1].texts.at(-1)).toContain("That answer cannot be used: 9 is too many. Stay under 5.");
    expect(result).toBe(3);
  });

  test("is the run's error", async () => {
    const requires = [{ condition: "n > 0", message: "n is {{n}}, which is too few" }];
    expect((await runFiles(workflow([{ return: "n" }], { parameters: { n: 0 }, requires }))).error).toBe(
      "n is 0, which is too few",
    );
  });

  test("is filled in only if the condition fails", async () => {
    const ensures = { condition: "not result.error", message: "{{result.error}}" };
    expect(
      (await runFiles(workflow([{ task: { instruction: "Go", ensures } }]), () => "{}")).error,
    ).toBeUndefined();
  });

  test("is checked as any template is", () => {
    const requiring = (requires) => messagesOf(workflow([{ return: "goal" }], { requires }));
    expect(requiring({ condition: "goal", message: "{{gaol}}" })).toEqual([
      expect.stringContaining("no variable `gaol`"),
    ]);
    expect(requiring({ condition: "goal", mesage: "x" })).toEqual([
      expect.stringContaining("`condition` and `message`"),
    ]);
  });
});

test.for<[object, unknown, string]>([
  [{ limit: "n" }, "n >= 1", "3 + n"],
  [{ limit: "n * m * 2" }, ["0 < n <= 9", "m > 0"], "3 + 2 × m × n"],
  [{ in: "items[:n]" }, "n > 0 and m > 0", "3 + n"],
  [{ limit: "n" }, undefined, "unbounded"],
  [{ limit: "n" }, "n >= 0", "unbounded"],
  [{ limit: "n" }, "n > 0 or m > 0", "unbounded"],
  [{ limit: "n * m" }, "n > 0", "unbounded"],
  [
    { limit: "n", steps: [{ task: { instruction: "{{item}}" } }, { set_variable: { name: "n", value: 0 } }] },
    "n > 0",
    "unbounded",
  ],
])("a loop with %j under %j makes %s calls", ([loop, requires, wanted]) => {
  const steps = [
    { task: { instruction: "List", output: "string[]", save_as: "items" } },
    { for_each: { variable: "item", in: "items", steps: [{ task: { instruction: "{{item}}" } }], ...loop } },
  ];
  const { programs } = checkFiles(workflow(steps, { inputs: { n: "integer", m: "integer" }, requires }));
  const cost = worstCaseCalls(programs[0].analysis);
  expect("calls" in cost ? showPolynomial(cost.calls) : "unbounded").toBe(wanted);
});

test.for(["1.2.3", ".", "0.5."])("a setting of %j is not a number", (temperature) => {
  const source = workflow([{ task: { instruction: "Hi" } }], { config: { temperature } });
  expect(messagesOf(source)).toEqual([expect.stringContaining("`temperature` must be a number")]);
});
