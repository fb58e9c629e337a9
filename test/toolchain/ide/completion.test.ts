import { describe, expect, test } from "vitest";
import { completionsAt, hoverAt } from "../../../toolchain/ide/index.js";
import { editing, HEAD } from "./support.js";

const MODULE = `name: helper
goal: Help with things
inputs: { topic: string, depth: integer }
parameters: { depth: 1 }
function: { name: helper }
workflow:
  - task: { instruction: "{{topic}} {{depth}}", output: { points: [string] }, save_as: notes }
`;
const OTHERS = { "modules/helper.yaml": MODULE, "modules/data.yaml": "a: 1", "lib/tools.ts": "" };
const START = `${HEAD}inputs: { draft: string }
workflow:
  - task:
      instruction: "{{draft}}"
      output: { score: number, mood: low | high, author: { name: string, "age?": integer } }
      save_as: review
`;

function offered(text) {
  const { workspace, place } = editing({ "main.yaml": text, ...OTHERS });
  const items = completionsAt(workspace, place)?.items ?? [];
  return items.toSorted((a, b) => (a.rank ?? 0) - (b.rank ?? 0)).map(({ label }) => label);
}

describe("completion", () => {
  test("offers inputs and tools under `untrusted`", () => {
    expect(offered(`${START}untrusted: [‸]`)).toEqual(expect.arrayContaining(["draft", "shell_run"]));
  });

  test.for([
    ['  - task: { instruction: "{{review.‸}}" }', ["score", "mood", "author"]],
    ['  - task:\n      instruction: "Open {{review.author.‸\n  - return: x', ["name", "age"]],
    ["  - task:\n      instruction: |\n        a\n        {{ review.author.n‸", ["name", "age"]],
    ["  - task:\n      instruction: {{review.author.‸}}", ["name", "age"]],
    ["  - if:\n      condition: 1 < review.author.‸\n      then: []", ["name", "age"]],
    [
      '  - task: { instruction: a, output: { n: integer }, save_as: review }\n  - fail: "{{review.‸}}"',
      ["n"],
    ],
    ["  - let:\n      a: review.author.‸", ["name", "age"]],
    [`  - let: { a: "f'{review.author.‸:>9}'" }`, ["name", "age"]],
    ['  - let:\n      all: [review]\n      a: "[r.author.‸ for r in all]"', ["name", "age"]],
    ['  - let:\n      all: [review]\n      a: "sorted(all, key=lambda r: r.author.‸)"', ["name", "age"]],
    ["  - let:\n      due: 2027-01-31\n      a: due.‸", ["year", "month", "day"]],
    ['  - task: { instruction: "{{prev_output.author.‸}}" }', ["name", "age"]],
    ["  - task:\n      output: { n: integer }\n      ensures: result.‸", ["n"]],
    ['  - call: { module: modules/helper.yaml, save_as: x }\n  - fail: "{{x.‸}}"', ["points"]],
    ['  - tool: { name: fs_write, save_as: x }\n  - fail: "{{x.‸}}"', ["path", "size"]],
    ["  - call:\n      module: ‸", ["lib/", "modules/"]],
    ["  - call:\n      module: modules/‸", ["helper.yaml"]],
    ['  - gather: { calls: [{ module: "modules/h‸" }] }', ["helper.yaml"]],
    ["tools: [lib/‸]", ["tools.ts"]],
    ["  - call:\n      module: modules/helper.yaml\n      parameters:\n        ‸", ["topic", "depth"]],
    ["  - call: { parameters: { topic: a, ‸ }, module: modules/helper.yaml }", ["depth"]],
    [
      "  - tool:\n      name: fs_write\n      arguments:\n        path: a\n        c‸",
      ["content", "mode", "append"],
    ],
    ["  - tool: { name: fs_write, arguments: { mode: ‸ } }", ["text", "base64"]],
    ["  - switch:\n      variable: review.mood\n      cases:\n        low: []\n        ‸", ["high"]],
    ["  - task:\n      enabled_submodules:\n        - ‸\nsubmodules: [modules/helper.yaml]", ["helper"]],
    [
      "  - task:\n      output: { a: ‸ }",
      ["string", "number", "integer", "boolean", "date", "datetime", "file", "any"],
    ],
    ["stop_on_return: ‸", ["true", "false"]],
    ["function:\n  parameters:\n    ‸", ["model", "context"]],
    ["  - task:\n      instruction: Some words ‸", []],
    ["  - task:\n      instruction: |\n        wor‸", []],
    ['  - task: { instruction: "{{draft.‸}}" }', []],
    ["  # comm‸", []],
  ])("%j", ([text, expected]) => expect(offered(START + text)).toEqual(expected));

  test("variables that are set above come first, and later ones last", () => {
    const labels = offered(`${START}  - task: { instruction: "{{‸" }\n  - input: { save_as: later }`);
    expect(labels.slice(0, 3)).toEqual(["draft", "review", "prev_output"]);
    expect(labels.at(-1)).toBe("later");
  });

  test.for([
    ["  - ‸", ["task", "for_each", "return", "break"], ["instruction"]],
    ["  - while:\n      steps:\n        - se‸\n      condition: true", ["set_variable"], ["steps"]],
    [
      "  - task:\n      instruction: a\n      sa‸\n      retry: 1",
      ["save_as"],
      ["retry", "output_file", "task"],
    ],
    ["  - for_each: { variable: a, ‸ }", ["in", "collect"], ["variable"]],
    ["  - task:\n      enabled_tools:\n        - fs_‸", ["fs_read"], ["task"]],
    ["  - tool:\n      name: ‸", ["shell_run"], []],
    ["  - task:\n      model: gpt‸", ["gpt-5.4-mini"], []],
    ["  - return: ‸", ["review"], []],
    ["  - call: { module: modules/helper.yaml, return: ‸ }", ["notes"], ["review"]],
    ["‸", ["parameters", "returns"], ["name", "workflow"]],
  ])("%j", ([text, present, absent]) => {
    const labels = offered(START + text);
    expect(labels).toEqual(expect.arrayContaining(present));
    expect(labels.filter((label) => absent.includes(label))).toEqual([]);
  });

  test("an empty file is offered a workflow's keys, and another tool's file nothing", () => {
    expect(offered("‸").slice(0, 3)).toEqual(["name", "goal", "workflow"]);
    expect(offered("name: CI\non: push\n‸")).toEqual([]);
    expect(offered('name: CI\non: "${{ ‸"')).toEqual([]);
  });

  test.for([
    ['  - fail: "a {{dr‸"', "draft", '  - fail: "a {{draft}}"'],
    ['  - fail: "a {{review.s‸}}"', "score", '  - fail: "a {{review.score}}"'],
    ['  - fail: "a {{r‸"', "review", '  - fail: "a {{review"'],
    ["  - call:\n      module: modules/he‸", "helper.yaml", "  - call:\n      module: modules/helper.yaml"],
    ["  - fa‸", "fail", "  - fail: "],
    ["  - fa‸: no", "fail", "  - fail: no"],
  ])("accepting at %j", ([text, label, expected]) => {
    const { workspace, place, after } = editing({ "main.yaml": START + text, ...OTHERS });
    const { span, items } = completionsAt(workspace, place);
    const item = items.find((each) => each.label === label);
    expect(after([{ span, text: item.text ?? label }])["main.yaml"]).toBe(START + expected);
  });
});

describe("hover", () => {
  test.for([
    ['  - fail: "{{review.auth‸or}}"', "author: {name: string, age?: integer}"],
    ["  - task: { instruction: a, save_as: re‸view }", "review: text"],
    ["  - set_variable: { name: review, value: 1 }\n  - return: re‸view", "review: integer"],
    ["  - for_each: { variable: ‸n, in: [1, 2], steps: [] }", "n: integer"],
    ['  - set_variable: { name: y, value: "[‸w for w in {{draft}}.split()]" }', "w: string"],
    ["  - task: { instruction: a, output: integer, save_as: n, ensures: res‸ult > 0 }", "n: integer"],
    [
      "  - call: { module: modules/h‸elper.yaml }",
      "helper(topic: string, depth?: integer): {points: string[]}",
    ],
    ["  - call: { module: modules/helper.yaml, parameters: { dep‸th: 2 } }", "depth: integer"],
    ["  - tool: { name: fs_write, arguments: { mo‸de: text } }", "mode: text | base64"],
    ["  - task: { enabled_tools: [file_w‸rite] }", expect.stringMatching(/^fs_write\(path: string, /)],
    ["  - task: { save_‸as: a }", "The variable that receives the result."],
    ["  - for_e‸ach: {}", "Repeats steps for each item of a list."],
    ["  - task: { instruction: wo‸rds }", undefined],
  ])("%j", ([text, expected]) => {
    const { workspace, place } = editing({ "main.yaml": START + text, ...OTHERS });
    const hover = hoverAt(workspace, place);
    expect(hover?.code ?? hover?.description).toEqual(expected);
  });
});

describe("in a let", () => {
  test("earlier variables come before functions", () => {
    const labels = offered(`${START}  - let:\n      first: 1\n      second: ‸`);
    expect(labels.indexOf("first")).toBeLessThan(labels.indexOf("prev_output"));
    expect(labels.slice(labels.indexOf("first"))).toEqual(expect.arrayContaining(["group_by", "timedelta"]));
  });

  test.for([
    ["‸a: review.score", "a: number"],
    [`a: "f'{review.‸score:.1f}'"`, "score: number"],
    [`a: "{**review.author, 'n': 1}"\n      b: ‸a`, "a: {name: string, age?: integer, n: integer}"],
    ['a: "[‸word for i, word in enumerate([draft])]"', "word: string"],
  ])("%s shows %s", ([lines, code]) => {
    const { workspace, place } = editing(`${START}  - let:\n      ${lines}`);
    expect(hoverAt(workspace, place).code).toBe(code);
  });
});
