import { describe, expect, test } from "vitest";
import { applyEdits, fixesAt, renameAt } from "../../../toolchain/ide/index.js";
import { CURSOR, editing, HEAD } from "./support.js";

function renamed(files, name) {
  const { workspace, place, after } = editing(files);
  const edits = renameAt(workspace, place, name);
  return "refusal" in edits ? edits.refusal : after(edits);
}

/** `@` stands for the name that changes, and `&` for it in capitals. */
function expectRenamed(files) {
  const spelt = (name, cursor) =>
    Object.fromEntries(
      Object.entries<string>(files).map(([path, text]) => [
        path,
        text.replaceAll("@", name).replaceAll("&", name.toUpperCase()).replace(CURSOR, cursor),
      ]),
    );
  expect(renamed(spelt("x", CURSOR), "subject")).toEqual(spelt("subject", ""));
}

describe("rename", () => {
  test("changes every use, and no word that is only spelt alike", () =>
    expectRenamed({
      "main.yaml": `${HEAD}inputs: { "@?": "string[]" } # x
parameters: { '@': [x] }
untrusted: [@]
workflow:
  - task:
      name: x
      instruction: >
        x {{@}} and
        {{ ‸@ }}, not \\{{x}}
      output: { x: string }
      save_as: other
  - set_variable: { name: "@", value: "[x for x in {{@}} if x != {{other.x}}]" }
  - let:
      @: "[*@, f'x {len(@):>{len(@)}} {{y}}', 'x']"
      more: >-
        {'x': @,
        'y': [x for x in @]}
  - while: { condition: len(@) < 3, steps: [return: @] }
`,
    }));

  test("carries a parameter through its module and every caller", () =>
    expectRenamed({
      "a.yaml": `${HEAD}parameters: { x: a }\nworkflow:\n  - call: { module: m.yaml, parameters: { ‸@: "{{x}}" } }`,
      "b.yaml": `${HEAD}workflow:\n  - parallel: { module: m.yaml, parameters_list: [{ @: 1 }, { @: 2 }] }`,
      "m.yaml": `${HEAD}parameters: { @: "\${&}" }\nworkflow:\n  - task: { instruction: "{{@}}" }`,
    }));

  test("carries a module's variable to the calls that pick it", () =>
    expectRenamed({
      "a.yaml": `${HEAD}workflow:\n  - call: { module: m.yaml, return: @ }`,
      "m.yaml": `${HEAD}workflow:\n  - task: { instruction: a, save_as: ‸@ }\n  - return: @`,
    }));

  test("keeps a submodule's context parameter and its callers' variables alike", () => {
    const caller = (name) =>
      `${HEAD}submodules: [m.yaml]\nparameters: { ${name}: a }\nworkflow:\n  - task: { instruction: a }`;
    expectRenamed({
      "a.yaml": caller("‸@"),
      "b.yaml": caller("@"),
      "m.yaml": `${HEAD}function: { name: m, parameters: { context: [@] } }\nworkflow:\n  - return: @`,
    });
  });

  const SET = "workflow:\n  - task: { instruction: a, save_as: ‸x }\n";
  test.for([
    [`${SET}  - input: { save_as: y }`, "y", "`y` is in use already, on line 6"],
    [SET, "goal", "has a meaning of its own"],
    [SET, "a b", "A name holds letters"],
    [
      `${SET}  - if: { condition: prev_output == ready, then: [] }`,
      "ready",
      "change what is meant on line 6",
    ],
    [`${SET}  - task: { instruction: "Fill in {{ title }}" }`, "title", "change what is meant on line 6"],
    [`${SET}  - return: x`, "no", "line 6"],
    [`${SET}  - task: { instruction: "{{x}} }`, "y", "the error on line 6 of main.yaml may hide a use"],
    [`${SET}  - bogus: { instruction: "{{x}}" }`, "y", "may hide a use"],
    [`max_workflow_steps: 1\n${SET}  - return: x`, "y", "hides steps"],
    ["workflow:\n  - input: {}\n  - return: ‸user_input", "y", "without its name being written"],
    ["workflow:\n  - return: ‸goal", "y", "the runtime uses this name"],
    ["parameters: { ‸code_path: a }\nworkflow: []", "y", "the runtime uses this name"],
    ['parameters: { n: 1, ‸d_1: a }\nworkflow:\n  - return: "d_{{n}}"', "y", "That name would"],
    ["workflow:\n  - task: { instruction: a, output: { ‸n: number } }", "y", "what the model is asked for"],
    ["workflow:\n  - task: { instruction: ‸a }", "y", "nothing to rename"],
  ])("refuses in %j the name %s", ([text, name, reason]) =>
    expect(renamed(HEAD + text, name)).toContain(reason),
  );

  test("refuses while a caller cannot be read, or passes the name as data", () => {
    const module = `${HEAD}parameters: { ‸x: a }\nworkflow:\n  - return: x`;
    const beside = (step) => renamed({ "m.yaml": module, "a.yaml": `${HEAD}workflow:\n  - ${step}` }, "y");
    expect(beside("call: { module: m.yaml, parameters: { x: 1 }")).toContain("of a.yaml may hide a use");
    expect(beside('parallel: { module: m.yaml, parameters_list: "{{problem_statement}}" }')).toContain(
      "is data",
    );
  });
});

describe("quick fixes", () => {
  const steps = (text) => `workflow:\n  - ${text}\n`;
  test.for([
    [steps("ta‸ks: { instruction: a }"), "Change to `task`", steps("task: { instruction: a }")],
    [steps('fail: "{{go‸l}}"'), "Change to `goal`", steps('fail: "{{goal}}"')],
    [steps('fail: ‸{{goal}} "is" # c'), "Put quotes", steps('fail: "{{goal}} \\"is\\"" # c')],
    [steps("task: { instruction: ‸{{goal}} }"), "Put quotes", steps('task: { instruction: "{{goal}}" }')],
    [steps('fail: "{{‸topic}}"'), "Declare", `inputs:\n  topic: string\n${steps('fail: "{{topic}}"')}`],
    [
      `inputs: { a: any }\n${steps('fail: "{{‸topic}}{{a}}"')}`,
      "Declare",
      `inputs: { topic: string, a: any }\n${steps('fail: "{{topic}}{{a}}"')}`,
    ],
    [steps('fail: "{{‸topic}}"'), "Keep the braces", steps('fail: "\\\\{{topic}}"')],
    [steps("fail: a {{‸topic}}"), "Keep the braces", steps("fail: a \\{{topic}}")],
    [steps("task: { instruction: a, ‸output_file: b }"), "Remove", steps("task: { instruction: a }")],
    [
      steps("task:\n      ‸output_file: |\n        b\n      instruction: a"),
      "Remove",
      steps("task:\n      instruction: a"),
    ],
    [`parameters:\n  ‸a: 1\n${steps("fail: x")}`, "Remove", `parameters:\n${steps("fail: x")}`],
    [
      steps("task:\n      instruction: |\n        a\n        {{ ‸gaol }}"),
      "Silence",
      steps(
        "task:\n      # spexc-ignore: placeholder-as-text\n      instruction: |\n        a\n        {{ gaol }}",
      ),
    ],
    [
      `workflow:\n  - task:\n      instruction: “Say ${CURSOR}hi”\n`,
      "Change to",
      'workflow:\n  - task:\n      instruction: "Say hi"\n',
    ],
  ])("%j: %s", ([text, title, expected]) => {
    const { workspace, place, after } = editing(HEAD + text);
    const span = workspace.file(place.path).span(place.offset, place.offset);
    const { edit } = fixesAt(workspace, span).find((fix) => fix.title.startsWith(title));
    expect(after([edit])["main.yaml"]).toBe(HEAD + expected);
    expect(workspace.withTexts(applyEdits([edit]), () => workspace.diagnostics(place.path))).toEqual([]);
  });
});
