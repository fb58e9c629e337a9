import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe, expect, test } from "vitest";
import { runOutOfTime } from "../../../support/long-timers.mjs";
import { checkFiles, emitModules, runModules } from "../../../support/memory.js";
import { project } from "../../../support/project.js";
import { typeErrorsIn } from "../../../support/tsc.js";

const HEAD = "name: t\ngoal: Test\nconfig: {enabled_tools: []}\n";
const emitted = {};

/** Runs YAML without its head. The model echoes, unless `replies` has the question; a list there moves on with each use. */
async function run(body, { modules = {}, replies = {}, ...options } = {}) {
  const files = Object.fromEntries(
    Object.entries<string>({ "workflow.yaml": body, ...modules }).map(([path, text]) => [
      path,
      HEAD + text.replace(/^ {6}/gm, ""),
    ]),
  );
  const texts = await emitModules(checkFiles(files));
  const folder = Object.keys(emitted).length;
  for (const [path, text] of Object.entries(texts)) emitted[`${folder}/${path}`] = text;
  const answer = ([first, ...later]) =>
    first in replies
      ? Array.isArray(replies[first])
        ? replies[first].shift()
        : replies[first]
      : (later.at(-1) ?? first);
  const outcome = await runModules(texts, typeof replies === "function" ? replies : answer, options);
  return {
    ...outcome,
    asked: outcome.requests.map((request) => request.texts.at(-1)),
    code: texts["workflow.ts"],
  };
}

afterAll(async () => {
  if (process.env.SPEXC_QUICK) return;
  const cleanups = [];
  const errors = await typeErrorsIn(
    project({ onTestFinished: (cleanup) => cleanups.push(cleanup) }, emitted),
  );
  for (const cleanup of cleanups) await cleanup();
  if (errors) throw new Error(`the emitted code fails tsc --strict:\n${errors}`);
});

describe("declared types", () => {
  const triage = `
      inputs: {ticket: string, level: low | high, tags: "string[]", most: integer}
      parameters: {level: low, tags: [], most: "\${MOST:-2}"}
      returns: {level: low | high, count: integer, "note?": string}
      workflow:
        - task: {instruction: "{{ticket}}", output: {count: integer, "note?": string}, save_as: found}
        - return: {level: "{{level}}", count: "{{found.count}}", note: "{{found.note}} {{tags}} {{most}}"}`;

  test("become TypeScript types", async (context) => {
    const { code, result } = await run(triage, {
      inputs: { ticket: "x", tags: '["a"]' },
      replies: { x: '{"count": 3, "note": null}' },
    });
    expect(result).toEqual({ level: "low", count: 3, note: 'None ["a"] 2' });
    expect(code).toContain('Promise<{ level: "low" | "high"; count: number; note?: string }>');
    const application = `
      import type { WorkflowInput as Input } from "./workflow.js";
      type Expected = { ticket: string; level?: "low" | "high"; tags?: readonly string[]; most?: number };
      export const same = (input: Input, expected: Expected): [Expected, Input] => [input, expected];
      // @ts-expect-error
      export const wrong: Input = { ticket: "x", level: "urgent" };`;
    expect(await typeErrorsIn(project(context, { "workflow.ts": code, "application.ts": application }))).toBe(
      "",
    );
  });

  test.for([
    [{}, "t needs the input `ticket`"],
    [{ ticket: "x", level: "urgent" }, "the input `level` of t does not fit its type"],
    [{ ticket: "x", most: "2.5" }, "the input `most` of t does not fit its type"],
  ])("inputs %j are refused before any call", async ([inputs, message]) => {
    expect(await run(triage, { inputs })).toMatchObject({
      error: expect.stringContaining(message),
      asked: [],
    });
  });

  test("a reply of the wrong type is asked for again, with the error", async () => {
    const { result, asked } = await run(triage, {
      inputs: { ticket: "x" },
      replies: { x: ['{"count": "many"}', '{"count": 1}'] },
    });
    expect(result).toMatchObject({ count: 1 });
    expect(asked[1]).toContain("count: expected integer");
  });

  test("an untyped result is checked against `returns`", async () => {
    const body = "returns: [number]\nworkflow: [{task: {instruction: q}}]";
    expect((await run(body, { replies: { q: "```\n[1, 2]\n```" } })).result).toEqual([1, 2]);
    expect((await run(body, { replies: { q: "[1, 'a']" } })).error).toContain(
      "the result does not fit its type",
    );
  });

  test("text in a field or an item stands for its declared type", async () => {
    const body = `inputs: {n: any}
      returns: {label: string, total: number, "rows?": [{ok: boolean, tags: "integer[]"}]}
      workflow:
        - set_variable: {name: r, value: {label: "{{n}}", total: "{{n}}", rows: [{ok: "\${OK:-True}", tags: "[{{n}}]"}]}}
        - return: r`;
    expect((await run(body, { inputs: { n: 3 } })).result).toEqual({
      label: "3",
      total: 3,
      rows: [{ ok: true, tags: [3] }],
    });
    expect((await run(body, { inputs: { n: "many" } })).error).toContain("total: expected number");
  });

  test("text passed to a module's number is converted, or refused", async () => {
    const modules = { "m.yaml": "parameters: {n: 1}\nworkflow: [{increment: n}, {return: n}]" };
    const body =
      'workflow: [{task: {instruction: q}}, {call: {module: m.yaml, parameters: {n: "{{prev_output}}"}}}]';
    expect((await run(body, { modules, replies: { q: "41" } })).result).toBe(42);
    expect((await run(body, { modules })).error).toContain("the input `n` of t does not fit its type");
  });
});

describe("contracts", () => {
  const cite = `
      inputs: {path: string}
      requires: isValidFilePath(path)
      ensures: [isNonEmptyString(result), "len(result) < 9"]
      workflow:
        - task: {instruction: q, save_as: url, ensures: isValidUrl(url)}
        - set_variable: {name: host, value: "{{url}}.split('/')[2]", requires: "'/' in url", ensures: "result != 'bad'"}
        - return: host`;
  const withReplies = (q, path = "a.pdf") => run(cite, { inputs: { path }, replies: { q } });

  test("hold", async () => expect((await withReplies("https://a.org")).result).toBe("a.org"));

  test("a reply that breaks one is asked for again", async () => {
    const { result, asked } = await withReplies(["no idea", "https://a.org"]);
    expect(result).toBe("a.org");
    expect(asked[1]).toContain("`isValidUrl(url)` does not hold");
  });

  test.for([
    ["https://a.org", "../a.pdf", "the precondition `isValidFilePath(path)` does not hold"],
    ["never", "a.pdf", "the postcondition `isValidUrl(url)` does not hold"],
    ["https://bad", "a.pdf", "the postcondition `result != 'bad'` does not hold"],
    ["https://much.too.long", "a.pdf", "the postcondition `len(result) < 9` does not hold"],
  ])("%s for %s fails: %s", async ([reply, path, message]) =>
    expect((await withReplies(reply, path)).error).toBe(message),
  );
});

describe("failures", () => {
  test("`retry` tries again, and `on_error` takes over after the last try", async () => {
    const body = `
      workflow:
        - task: {instruction: q, retry: 1, save_as: x, on_error: [{set_variable: {name: x, value: "failed: {{error}}"}}]}
        - return: x`;
    expect((await run(body, { replies: { q: [undefined, "fine"] } })).result).toBe("fine");
    expect(await run(body, { replies: { q: undefined } })).toMatchObject({
      result: "failed: the model failed",
      asked: ["q", "q"],
    });
  });

  test("a failed `step` leaves no question in the conversation", async () => {
    const { requests } = await run(
      "workflow: [{step: {instruction: a, on_error: continue}}, {step: {instruction: b}}]",
      { replies: { a: undefined } },
    );
    expect(requests[1].texts).toEqual(["b"]);
  });

  test("`fail` ends the run, or reaches the caller's `on_error`", async () => {
    const modules = { "m.yaml": 'workflow: [{fail: "no {{task_name}}"}]' };
    expect((await run("workflow: [{call: {module: m.yaml}}]", { modules })).error).toBe("no t");
    expect(
      (await run("workflow: [{call: {module: m.yaml, on_error: [{return: error}]}}]", { modules })).result,
    ).toBe("no t");
  });

  test("`timeout` ends a module between its steps", async () => {
    const modules = { "m.yaml": "workflow: [{step: {instruction: a}}, {step: {instruction: b}}]" };
    const outcome = await run("workflow: [{call: {module: m.yaml, timeout: 1h}}]", {
      modules,
      replies: () => (runOutOfTime(), "slow"),
      onLate: runOutOfTime,
    });
    expect(outcome).toMatchObject({ error: "timed out after 3600 s", asked: ["a"] });
  });

  test("when an iteration fails, those under way finish and no more begin", async () => {
    const body =
      'workflow: [{for_each: {variable: x, in: [a, b, c, d], concurrency: 2, steps: [{task: {instruction: "{{x}}"}}]}}]';
    const outcome = await run(body, { replies: ([text]) => (text === "a" ? undefined : sleep(10, text)) });
    expect(outcome).toMatchObject({ error: "the model failed", asked: ["a", "b"] });
  });

  test("recursion stops at its depth with an error, not a value", async () => {
    const down = (limit) =>
      `parameters: {n: 0${limit}}\nworkflow:\n  - if: {condition: n == 0, then: [{return: n}]}\n  - set_variable: {name: m, value: "{{n}} - 1"}\n  - call: {module: workflow.yaml, parameters: {n: "{{m}}"}}`;
    expect((await run(down(""), { inputs: { n: 10 } })).result).toBe(0);
    expect((await run(down(""), { inputs: { n: 11 } })).error).toMatch(
      /nested more than 10 deep.*recursion_max_depth/,
    );
    expect((await run(down(", recursion_max_depth: 20"), { inputs: { n: 11 } })).result).toBe(0);
  });
});

describe("loops", () => {
  test("`collect` keeps the items' order, whichever iteration ends first, and `continue` leaves one out", async () => {
    const body = `
      workflow:
        - for_each:
            variable: n
            in: range(4)
            concurrency: 4
            collect: squares
            steps:
              - if: {condition: n == 1, then: [continue]}
              - task: {instruction: "{{n}}", output: integer}`;
    expect((await run(body, { replies: ([n]) => sleep(20 - n * 5, String(n * n)) })).result).toEqual([
      0, 4, 9,
    ]);
  });

  test("`break` inside a switch leaves the loop", async () => {
    const body =
      'workflow: [{for_each: {variable: x, in: [a, b, c], steps: [{switch: {variable: x, cases: {b: [break]}}}, {task: {instruction: "{{x}}"}}]}}]';
    expect((await run(body)).asked).toEqual(["a"]);
  });

  test("the cap is reported only if the condition still holds", async () => {
    const upTo = (end) =>
      `parameters: {n: 0}\nworkflow: [{while: {condition: n < ${end}, max_iterations: 2, steps: [{increment: n}]}}]`;
    expect((await run(upTo(2))).warnings).toEqual([]);
    expect((await run(upTo(3))).warnings).toEqual([
      "the loop stopped at max_iterations (2) while its condition still held",
    ]);
  });

  test("a counter that nothing else sets starts at 0", async () => {
    expect((await run("workflow: [{increment: n}, {increment: n}, {return: n}]")).result).toBe(2);
  });

  test("a list held in a map is not taken for the list", async () => {
    const body =
      'workflow: [{task: {instruction: q, save_as: more}}, {set_variable: {name: all, value: "[1] + {{more}}"}}]';
    expect((await run(body, { replies: { q: '{"items": [2]}' } })).error).toContain(
      "expected a list, but got the map",
    );
  });
});

describe("the original's features", () => {
  test.for([
    ["yes", "yes"],
    ["yes\n", "yes"],
    ["True", "yes"],
    ["3.0", "3"],
    ["None", "null"],
    ["2030-01-02", "date"],
    ["maybe", "other"],
  ])("the reply %j selects the case %s", async ([reply, taken]) => {
    const branch = (text) => `[{return: ["${text}"]}]`;
    const body = `workflow:\n  - task: {instruction: q, save_as: x}\n  - switch: {variable: x, cases: {yes: ${branch("yes")}, "3": ${branch("3")}, null: ${branch("null")}, 2030-01-02: ${branch("date")}}, default: ${branch("other")}}`;
    expect((await run(body, { replies: { q: reply } })).result).toEqual([taken]);
  });

  test("scalars read as in YAML 1.1, and braces that are no placeholder stay", async () => {
    const body = `
      x-shared: &shared {a: off, b: y}
      parameters: {p: {<<: *shared, c: 010, d: 1e3, e: 1:30, f: 2030-01-02, 2: 09, g: 12345678901234567890}, q: z}
      workflow:
        - task: {instruction: '{{p}} \\{{q}} $\${Q} \\textbf{{{q}}} {{{other}}} {{#other}} {{! c }} {{1}} \${{q}}'}`;
    expect((await run(body)).result).toBe(
      "{'a': False, 'b': 'y', 'c': 8, 'd': '1e3', 'e': 90, 'f': '2030-01-02', 2: '09', 'g': '12345678901234567890'} {{q}} ${Q} \\textbf{z} {{{other}}} {{#other}} {{! c }} {{1}} $z",
    );
  });

  test("the environment is read at run time, in settings too, and is never a template", async () => {
    const source =
      'name: t\ngoal: "Be ${MOOD}"\nconfig: {enabled_tools: [], model: "${MODEL:-small}"}\nparameters:\n  quiet: ${QUIET:-no}\nworkflow: [{task: {instruction: "{{quiet}} ${MOOD}"}}]';
    const { requests } = await runModules(await emitModules(checkFiles(source)), () => "", {
      env: { MOOD: "{{quiet}}", MODEL: "large" },
    });
    expect(requests).toMatchObject([
      { model: "large", texts: ["False {{quiet}}"], system: expect.stringContaining("Be {{quiet}}") },
    ]);
  });

  test("tasks see later changes to the system prompt, and steps do not", async () => {
    const body = `
      system_prompt: "As {{who}}"
      parameters: {who: Ann}
      workflow:
        - set_variable: {name: who, value: Bo}
        - task: {instruction: a}
        - step: {instruction: b}`;
    expect((await run(body)).requests.map(({ system }) => system)).toEqual(["As Bo", "As Ann"]);
    const assigned = await run(
      "workflow: [{task: {instruction: a}}, {set_variable: {name: system_prompt, value: Be brief}}, {task: {instruction: b}}]",
    );
    expect(assigned.requests.map(({ system }) => system)).toEqual([
      expect.stringContaining("Its goal: Test"),
      "Be brief",
    ]);
  });

  test("a parameter is data, whatever it is called", async () => {
    const body =
      'parameters: {system_prompt: a, constructor: b, __proto__: c, Math: 1, z: 2}\nworkflow: [{task: {instruction: "{{system_prompt}}{{constructor}}{{__proto__}}{{Math}}{{z}}"}}]';
    expect((await run(body)).requests).toMatchObject([
      { texts: ["abc12"], system: expect.stringContaining("Its goal") },
    ]);
  });

  test("a module may read an argument that it does not declare, and no argument reaches the environment", async () => {
    const modules = {
      "m.yaml":
        'parameters: {toString: x}\nworkflow: [{task: {instruction: "{{home}} ${HOME} {{toString}}"}}]',
    };
    expect(
      (
        await run("workflow: [{call: {module: m.yaml, parameters: {home: mine}}}]", {
          modules,
          env: { HOME: "real" },
        })
      ).result,
    ).toBe("mine real x");
  });

  test("a computed module path picks among the files that it can spell", async () => {
    const modules = {
      "modules/a.yaml": "workflow: [{return: [1]}]",
      "modules/b.yaml": "workflow: [{task: {instruction: b}}]",
    };
    const body = 'parameters: {kind: a}\nworkflow: [{call: {module: "modules/{{kind}}.yaml"}}]';
    expect((await run(body, { modules })).result).toEqual([1]);
    expect((await run(body, { modules, inputs: { kind: "b" } })).result).toBe("b");
    expect((await run(body, { modules, inputs: { kind: "../c" } })).error).toContain(
      "there is no module `modules/../c.yaml`",
    );
  });

  test("a fan-out over a model's list names its results, checks their arguments, and expands no braces", async () => {
    const modules = { "m.yaml": 'parameters: {w: "${W}"}\nworkflow: [{return: w}]' };
    const body =
      'workflow: [{task: {instruction: q, save_as: l}}, {parallel: {module: m.yaml, parameters_list: "{{l}}"}}, {return: result_2}]';
    expect((await run(body, { modules, replies: { q: '[{"w": true}, {"w": "{{l}}"}]' } })).result).toBe(
      "{{l}}",
    );
    expect((await run(body, { modules, replies: { q: '[{"v": 1}]' }, env: { W: "leak" } })).error).toBe(
      "t needs the input `w`",
    );
  });

  test("`return` of a computed name gives that variable", async () => {
    const body =
      'parameters: {n: 2}\nworkflow: [{for_each: {variable: i, in: [1, 2], steps: [{task: {instruction: "v{{i}}", save_as: "draft_{{i}}"}}]}}, {return: "draft_{{n}}"}]';
    expect((await run(body)).result).toBe("v2");
  });

  test("`max_workflow_steps` and a step's `model`", async () => {
    const { requests } = await run(
      "max_workflow_steps: 1\nworkflow: [{task: {instruction: a, model: other}}, {task: {instruction: b}}]",
    );
    expect(requests).toMatchObject([{ texts: ["a"], model: "other" }]);
  });
});

describe("what a call is given", () => {
  const modules = { "m.yaml": 'parameters: {v: "${V}"}\nworkflow: [{task: {instruction: "({{v}})"}}]' };

  test("the calls of a `gather` read what stood before it", async () => {
    const body = `
      parameters: {pro: p, con: c}
      workflow:
        - for_each:
            variable: i
            in: [1, 2]
            steps:
              - gather:
                  calls:
                    - {module: m.yaml, parameters: {v: "{{con}}"}, save_as: pro}
                    - {module: m.yaml, parameters: {v: "{{pro}}"}, save_as: con}
                    - {module: m.yaml, parameters: {v: "{{i}}"}, save_as: "note_{{i}}"}
                  save_results_as: all
        - return: ["{{pro}}", "{{note_1}}", "{{all}}"]`;
    expect((await run(body, { modules })).result).toEqual([
      "((p))",
      "(1)",
      { pro: "((p))", con: "((c))", note_2: "(2)" },
    ]);
  });

  test("two of them may still not save under one name", async () => {
    const call = '{module: m.yaml, parameters: {v: "{{x}}"}, save_as: x}';
    const body = `parameters: {x: 1}\nworkflow: [{gather: {calls: [${call}, ${call}]}}, {return: x}]`;
    await expect(run(body, { modules })).rejects.toThrow("both set `x`");
  });

  test("an argument replaces a built-in variable", async () => {
    const { asked } = await run(
      "workflow: [{call: {module: g.yaml, parameters: {goal: Win}}}, {call: {module: g.yaml}}]",
      {
        modules: { "g.yaml": 'workflow: [{task: {instruction: "{{goal}}"}}]' },
      },
    );
    expect(asked).toEqual(["Win", "Test"]);
  });

  test("a module's default may read an environment variable of another name", async () => {
    const { asked } = await run("workflow: [{call: {module: e.yaml}}]", {
      modules: {
        "e.yaml": 'parameters: {site: "${WIKI_URL}"}\nworkflow: [{task: {instruction: "{{site}}"}}]',
      },
      env: { WIKI_URL: "wiki" },
    });
    expect(asked).toEqual(["wiki"]);
  });
});

test("a module's path may start with a built-in folder", async () => {
  const says = (word) => `workflow: [{task: {instruction: ${word}}}]`;
  const { asked } = await run('workflow: [{call: {module: "{{workflow_dir}}/lib/outer.yaml"}}]', {
    modules: {
      "lib/outer.yaml": `
      parameters: {kind: leaf}
      workflow:
        - call: {module: "{{workflow_dir}}/leaf.yaml"}
        - call: {module: "{{workflow_root}}/{{kind}}.yaml"}`,
      "lib/leaf.yaml": says("beside"),
      "leaf.yaml": says("root"),
    },
  });
  expect(asked).toEqual(["beside", "root"]);
});

test("a run names all the inputs that it lacks", async () => {
  const body = 'inputs: {a: string, b: string}\nworkflow: [{task: {instruction: "{{a}} {{b}}"}}]';
  expect((await run(body)).error).toBe("t needs the inputs `a`, `b`");
});
