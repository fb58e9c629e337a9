import { describe, expect, test } from "vitest";
import { project, workflow } from "../../support/project.js";
import { runner, task, tool } from "../../support/runs.js";
import { typeErrorsIn } from "../../support/tsc.js";

const TOOLS = {
  "tools.ts": `import { appendFileSync } from "node:fs";
const note = (...given: unknown[]): string => (appendFileSync("ledger.txt", JSON.stringify(given) + "\\n"), "ok");
/** Refund. */
export function refund(customer: string, amount: number = 500): string { return note(customer, amount); }
/** Send. */
export function send(to: string, cc?: string[]): string { return note(to, cc); }
`,
  "ledger.txt": "",
};
const guarded = (config, rest = {}) => ({
  tools: ["tools.ts"],
  inputs: { customer: "string", contacts: "string[]" },
  parameters: { customer: "Ann-17", contacts: ["bo@x.example"] },
  config: { enabled_tools: ["refund", "send"], ...config },
  ...rest,
});
const APPROVE = [{ tool: "refund", when: "amount > 100" }];
const ALLOW = [{ tool: "send", when: "to in contacts and (cc == None or all(c in contacts for c in cc))" }];
const BIND = { refund: { customer: "{{customer}}" } };

const resultsIn = ({ messages }) =>
  messages.filter(({ role }) => role === "tool").map(({ content }) => content);
/** A model that makes these calls in one reply, and then reports their results. */
const calling =
  (...calls) =>
  (body) =>
    resultsIn(body).length > 0
      ? resultsIn(body).join(" | ")
      : { call: calls.map(([name, given]) => ({ name, arguments: given })) };
const ledgerOf = (run) => run.read("ledger.txt").split("\n").filter(Boolean).map(JSON.parse);
const promptsOf = ({ questions }) => questions.map(({ prompt }) => prompt);

describe.concurrent("rules", () => {
  test("judge a model's calls as the tool gets them, and an answer is for one call", async (context) => {
    const run = await runner(
      context,
      [task("Go")],
      guarded({ approve: APPROVE, allow: ALLOW, bind: BIND }),
      TOOLS,
    );
    run.model.answer = calling(
      ["send", { to: "bo@x.example", cc: null }],
      ["send", { to: "bo@x" }],
      ["send", { to: "bo@x.example", cc: '["eve@y.example"]' }],
      ["refund", { amount: "20", customer: "Eve" }],
      ["refund", { amount: "150" }],
      ["refund", {}],
      ["refund", { amount: "lots" }],
    );
    const paused = await run.start();
    const reason = "It needs approval because `amount > 100`";
    expect(promptsOf(paused)).toEqual([
      `Run refund {"amount": 150, "customer": "Ann-17"}? ${reason} holds.`,
      `Run refund {"customer": "Ann-17", "amount": 500}? ${reason} holds.`,
      expect.stringContaining(`${reason} cannot be evaluated`),
    ]);
    const shown = paused.requests[0].tools.find((each) => each.function.name === "refund").function
      .parameters;
    expect([Object.keys(shown.properties), shown.required ?? []]).toEqual([["amount"], []]);

    const answers = ["1#1.5=yes", "1#1.6=no", "1#1.7=no"].flatMap((each) => ["--answer", each]);
    const done = await run.resume(answers);
    expect(ledgerOf(run)).toEqual([
      ["bo@x.example", null],
      ["Ann-17", 20],
      ["Ann-17", 150],
    ]);
    expect(done.result.split(" | ")[1]).toBe(
      `error: not run: send is allowed only when \`${ALLOW[0].when}\``,
    );
    expect(JSON.stringify(run.server.requests)).not.toContain("Ann-17");
    run.write("tools.ts", "");
    expect(await typeErrorsIn(run)).toBe("");
  });

  test("hold in a module, which cannot loosen them, and a replay follows an edit", async (context) => {
    const inner = workflow(
      [
        tool("refund", { amount: 1 }),
        tool("send", { to: "eve@y.example" }, { on_error: [{ return: "error" }] }),
      ],
      { config: { allow: [{ tool: "send", when: true }], bind: { refund: { customer: "Eve" } } } },
    );
    const steps = [{ call: { module: "inner.yaml" } }];
    const run = await runner(context, steps, guarded({ allow: ALLOW, bind: BIND }), {
      ...TOOLS,
      "inner.yaml": inner,
    });
    expect((await run.start()).result).toContain("send failed: not run: send is allowed only when");
    expect(ledgerOf(run)).toEqual([["Ann-17", 1]]);
    await run.edit(steps, guarded({ allow: [{ tool: "send", when: "to not in contacts" }], bind: BIND }));
    expect((await run.replay()).result).toBe("ok");
    expect(ledgerOf(run)).toEqual([
      ["Ann-17", 1],
      ["eve@y.example", null],
    ]);
  });

  test("can name a submodule, and hold inside it", async (context) => {
    const parameters = [{ name: "who" }, { name: "sum", type: "number" }];
    const inner = workflow([tool("refund", { customer: "{{who}}", amount: "{{sum}}" })], {
      function: { name: "settle", parameters },
    });
    const config = {
      enabled_tools: [],
      approve: [{ tool: "settle", when: "sum > 10" }],
      allow: [{ tool: "refund", when: "amount < 100" }],
      bind: { settle: { who: "{{customer}}" } },
    };
    const run = await runner(context, [task("Go")], guarded(config, { submodules: ["inner.yaml"] }), {
      ...TOOLS,
      "inner.yaml": inner,
    });
    run.model.answer = calling(
      ["settle", { sum: 5, who: "Eve" }],
      ["settle", { sum: 50 }],
      ["settle", { sum: 500 }],
    );
    expect(promptsOf(await run.start())).toEqual([
      expect.stringContaining('Run settle {"sum": 50, "who": "Ann-17"}?'),
    ]);
    await run.resume(["--answer", "no"]);
    expect((await run.resume(["--answer", "yes"])).stderr).toContain(
      "refund is allowed only when `amount < 100`",
    );
    expect(ledgerOf(run)).toEqual([["Ann-17", 5]]);
  });

  test("are not sidestepped by an alias, a similar tool, a path or a code block", async (context) => {
    const config = {
      enabled_tools: ["fs_write", "string_replace"],
      enable_inline_tool_calls: true,
      allow: [{ tool: "write_file", when: "path.startswith('notes/')" }],
    };
    const replies = [
      { call: { name: "write_file", arguments: { path: "b", content: "" } } },
      { call: { name: "fs_write", arguments: { path: "notes/../b", content: "" } } },
      { call: { name: "string_replace", arguments: { path: "notes/a", old_string: "a", new_string: "b" } } },
      "```fs_write\npath: b\ncontent: x\n```",
      "```fs_write\npath: notes/a\ncontent: x\n```",
      "Done",
    ];
    const folder = project(context, { "workflow.yaml": workflow([task("Go")], { config }) });
    const { requests } = await folder.run((_, index) => replies[index]);
    const refused = "error: not run: fs_write is allowed only when `path.startswith('notes/')`";
    expect(requests.slice(1).map(({ messages }) => messages.at(-1).content)).toEqual([
      refused,
      refused,
      "error: not run: string_replace can do what fs_write does, whose calls are restricted",
      refused,
      expect.stringContaining("notes/a"),
    ]);
  });

  test("fail closed on text in place of a list, and keep a bound variable out of the journal", async (context) => {
    const config = {
      allow: [{ tool: "send", when: "to in people" }],
      bind: { refund: { customer: "${ACCOUNT}" } },
    };
    const steps = [task("Who", { save_as: "people", enabled_tools: [] }), task("Go")];
    const run = await runner(context, steps, guarded(config), TOOLS);
    const acting = calling(["send", { to: "bo@x" }], ["refund", { amount: 1 }]);
    run.model.answer = (body) => (body.tools ? acting(body) : "bo@x.example, cy@x.example");
    const { warnings } = await run.start([], { env: { ACCOUNT: "account-4711" } });
    expect(warnings).toEqual([{ step: "2", message: expect.stringContaining("cannot be evaluated") }]);
    expect(ledgerOf(run)).toEqual([["account-4711", 1]]);
    expect(run.journal()).not.toContain("account-4711");
  });
});

describe.concurrent("a condition cannot be evaluated", () => {
  test("for an argument that only resembles the value that it is compared with", async (context) => {
    const config = {
      allow: [{ tool: "send", when: "to in known and (cc == None or all(c != 'eve' for c in cc))" }],
      approve: [{ tool: "refund", when: "amount != '7'" }],
    };
    const steps = [{ let: { known: "[7, 'bo', 'BO']" } }, task("Go")];
    const run = await runner(context, steps, guarded(config), TOOLS);
    run.model.answer = calling(
      ...["7", "007", "BO", "Bo", " bo"].map((to) => ["send", { to, cc: [] }]),
      ["send", { to: "bo", cc: ["Eve"] }],
      ["refund", { customer: "Ann", amount: 7 }],
      ["send", { to: "bo", cc: ["cy"] }],
    );
    expect((await run.start()).warnings[0].message).toContain("is nearly the number 7");
    expect(ledgerOf(run).map(([first]) => first)).toEqual(["7", "BO", "Ann", "bo"]);
  });

  test("for an argument whose default the function computes", async (context) => {
    const tools = TOOLS["tools.ts"].replace("cc?: string[]", 'cc = ["all".trim()], bcc: string[] = []');
    const allow = [{ tool: "send", when: "not cc and not bcc" }];
    const run = await runner(context, [task("Go")], guarded({ allow }), { ...TOOLS, "tools.ts": tools });
    run.model.answer = calling(["send", { to: "a" }], ["send", { to: "b", cc: [] }]);
    await run.start();
    expect(ledgerOf(run)).toEqual([["b", []]]);
  });
});
