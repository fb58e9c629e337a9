import { describe, expect, test } from "vitest";
import { runFiles } from "../../../support/memory.js";
import { project, workflow } from "../../../support/project.js";

const decide = (condition) => [{ if: { condition, then: [{ return: true }] } }, { return: false }];
const compute = (value) => [{ set_variable: { name: "x", value } }, { return: "x" }];
const resultOf = async (reply, steps, output?) => {
  const ask = { task: { instruction: "Safe?", save_as: "safe", output } };
  const { result, error } = await runFiles(workflow([ask, ...steps]), () => reply);
  return error ?? result;
};

describe("an untyped reply", () => {
  test.for([
    ["false", false],
    ["FALSE\n", false],
    [" No. ", false],
    ["**No**", false],
    ['"no"', false],
    ["Yes!", true],
    ["true", true],
    ["nobody", true],
    ["off", true],
  ])("%j is %s", async ([reply, truth]) => {
    expect(await resultOf(reply, decide("safe"))).toBe(truth);
  });

  const TESTS = {
    not: [{ if: { condition: "not safe", then: [{ return: false }] } }, { return: true }],
    and: decide("safe and goal"),
    "== true": decide("safe == true"),
    "!= False": decide("safe != False"),
    prev_output: decide("prev_output"),
    "its first line": decide("safe.splitlines()[0].lower()"),
    while: [{ while: { condition: "safe", steps: [{ return: true }] } }, { return: false }],
    switch: [
      { switch: { variable: "safe", cases: { true: [{ return: true }], false: [{ return: false }] } } },
    ],
    "a conditional": compute("True if {{safe}} else False"),
    or: compute("({{safe}} or 5) != 5"),
    bool: compute("bool({{safe}})"),
    any: compute("any([{{safe}}])"),
    "a filter": compute("len([each for each in [{{safe}}] if each]) == 1"),
  };
  test.for(Object.entries(TESTS))("is a boolean to %s", async ([, steps]) => {
    expect([await resultOf("No.", steps), await resultOf("Yes.", steps)]).toEqual([false, true]);
  });

  test("breaks a contract", async () => {
    const steps = [{ task: { instruction: "Go", requires: "safe" } }];
    expect(await resultOf("no", steps)).toContain("`safe` does not hold");
  });

  test("keeps each word when it is split", async () => {
    const steps = compute("[word for word in {{safe}}.split(' ') if word.strip()]");
    expect(await resultOf("say no  now", steps)).toEqual(["say", "no", "now"]);
  });
});

test("a field that is declared as a string is true unless it is empty", async () => {
  const steps = compute("[bool({{safe.country}}), bool({{safe.note}}), all([{{safe.country}}])]");
  const output = { country: "string", "note?": "string" };
  expect(await resultOf('{"country": "NO", "note": "false"}', steps, output)).toEqual([true, true, true]);
});

test("a typed choice of yes or no is a boolean", async () => {
  expect(await resultOf('{"ok": "no"}', decide("safe.ok"), { ok: "yes | no" })).toBe(false);
});

test("so is a person's answer", async (context) => {
  const steps = [{ input: { prompt: "Go on?", save_as: "sure" } }, ...decide("sure")];
  const folder = project(context, { "workflow.yaml": workflow(steps) });
  expect((await folder.run([], { stdin: "No\n" })).result).toBe(false);
});

test("so are a text default and a variable of the environment", async () => {
  const source = workflow(decide("draft or '${LOUD}'"), { parameters: { draft: "false" } });
  expect((await runFiles(source, undefined, { env: { LOUD: "No" } })).result).toBe(false);
});

test.for([
  ["Yes.", "safe == yes", true],
  ["NO", "safe in ['yes', 'no']", true],
  ["No.", "safe != 'no'", false],
  ["No", "safe == yes", false],
  ["Yes, but", "safe == yes", false],
])("the reply %s makes `%s` %s", async ([reply, condition, expected]) => {
  expect(await resultOf(reply, decide(condition))).toBe(expected);
});
