import { expect, test } from "vitest";
import { casesIn } from "../../../support/cases.js";
import { needs } from "../../../support/processes.js";
import { project } from "../../../support/project.js";
import { chatbot, ensemble, flow, inOrder, latestOf, llm, systemOf } from "./support.js";

for (const { name, about, folder, turns } of casesIn("chat")) {
  test.concurrent(`${name}: ${about}`, async (context) => {
    needs(context, "python3");
    const own = project(context, folder);
    const [bundle, { env }] = await Promise.all([own.build("agents.yml"), own.serve(() => "{}")]);
    // A new process for each turn shows that all that matters is stored.
    for (const { user, bot } of turns) {
      const { stdout, stderr } = await own.node([bundle, "--json", "--conversation", "c"], {
        env,
        stdin: user,
      });
      expect(stdout && JSON.parse(stdout), stderr).toEqual({ bot });
    }
  });
}

const survey = flow(
  [
    { bot: "Which size?" },
    "user",
    { if: 'the user claims "never mind"', then: [{ bot: "Fine." }] },
    { "else if": 'the user claims "small", "tiny"', then: [{ bot: "Small: ${size}." }] },
    {
      "else if": "the customer sounds annoyed",
      then: [{ bot: "Sorry." }],
      else: [{ bot: "Other: ${size}." }],
    },
  ],
  { args: ["size"] },
);

test("one call finds the args and decides a whole chain of tests", async (context) => {
  const bot = await chatbot(context, { survey });
  const { said, requests } = await bot.talk(
    ["/init", "the wee one", "/init", "ugh", "/init", "big"],
    inOrder(
      '```json\n{"data": {"size": "S", "stranger": 1}, "holds": [2]}\n```',
      'Here it is: {"holds": [3]}. Anything else?',
      { data: { size: null }, holds: [] },
    ),
  );
  expect(said.filter((_, index) => index % 2)).toEqual([["Small: S."], ["Sorry."], ["Other: S."]]);
  expect(requests).toHaveLength(3);
  expect(systemOf(requests[0])).toMatch(/1\. .*never mind.*\n2\. .*"small", "tiny".*\n3\. .*annoyed/);
});

test("a flow with nothing to extract or judge needs no model and no key", async (context) => {
  const bot = await chatbot(context, { echo: flow([{ bot: "Say it." }, "user", { bot: "${_user_input}" }]) });
  const { stdout, code } = await bot.start(["hi", "${echo._secret} {{x}} `${1}`"], {});
  expect(code).toBe(0);
  expect(stdout).toBe('{"bot":["Say it."]}\n{"bot":["${echo._secret} {{x}} `${1}`"]}\n');
});

test("prose that quotes an arg is judged on the value that the message gave", async (context) => {
  const steps = [
    { bot: "Where?" },
    "user",
    { if: "the city ${city} lies by the sea", then: [{ bot: "Sea." }] },
  ];
  const bot = await chatbot(context, { trip: flow(steps, { args: ["city"] }) });
  const { said, requests } = await bot.talk(
    ["/init", "Bergen"],
    inOrder({ data: { city: "Bergen" } }, { holds: [1] }),
  );
  expect(said[1]).toEqual(["Sea."]);
  expect(systemOf(requests[1])).toContain("the city Bergen lies");
});

test("values compare sensibly, and never crash", async (context) => {
  const tests = [
    "seven == 7",
    'code != "7"',
    "not (unset < 1)",
    "not (unset >= 1)",
    "not (word > 1)",
    "seven < 10",
    'word > "a"',
    "unset != 0",
  ];
  const steps = [
    { set: { seven: "7", code: "007", word: "pear" } },
    ...tests.map((condition) => ({
      if: condition,
      then: [{ bot: "yes" }],
      else: [{ bot: `not ${condition}` }],
    })),
  ];
  const bot = await chatbot(context, { sums: flow(steps, { args: ["seven", "code", "unset", "word"] }) });
  expect((await bot.talk(["/init"])).said).toEqual([tests.map(() => "yes")]);
});

test("a called subflow comes back with its outcome, and an error that nobody tests ends the callers", async (context) => {
  const bot = await chatbot(context, {
    main: flow([{ call: "outer" }, { if: "outer.error", then: [{ bot: "outer failed" }] }]),
    outer: flow(
      [{ call: "ask" }, { if: "ask.error", then: [{ bot: "handled" }] }, { call: "ask" }, { bot: "WRONG" }],
      { ask: [{ bot: "Well?" }, "user", { return: "error, no, thanks" }] },
    ),
  });
  expect((await bot.talk(["/init", "a", "b"])).said).toEqual([
    ["Well?"],
    ["handled", "Well?"],
    ["outer failed"],
  ]);
});

test("each message is taken once, and an agent that is called in a loop runs afresh", async (context) => {
  const bot = await chatbot(context, {
    loop: flow([{ label: "again" }, "user", { call: "echo" }, { next: "again", tries: 2 }, { bot: "end" }]),
    echo: flow([{ if: '_user_input != "hush"', then: [{ bot: "${_user_input}" }] }]),
  });
  expect((await bot.talk(["a", "hush", "c"])).said).toEqual([["a"], [], ["c", "end"]]);
});

test("a turn that spins fails at its limit, and the conversation continues from where it was", async (context) => {
  const steps = [
    { bot: "Go?" },
    "user",
    { label: "spin" },
    { if: '_user_input == "spin"', then: [{ next: "spin" }] },
    { bot: "Done." },
  ];
  const bot = await chatbot(context, { wheel: flow(steps) });
  const { turns, code } = await bot.talk(["/init", "spin", "stop"]);
  expect(turns[1].error).toMatch(/limit of 10000 moves in the agent wheel/);
  expect(turns[2]).toEqual({ bot: ["Done."] });
  expect(code).toBe(1);
});

test("a flow that the user leaves keeps its place", async (context) => {
  const bot = await chatbot(context, {
    desk: ensemble(["form", "weather"]),
    form: flow([{ bot: "Name?" }, "user", { bot: "Thanks, ${_user_input}." }]),
    weather: llm("Talk of the weather."),
  });
  const { said } = await bot.talk(
    ["sign me up", "is it raining?", "Ada"],
    inOrder(
      { agent: "form" },
      { status: "neither", requests: [{ agent: "weather" }] },
      { bot: "No.", status: "complete" },
      { status: "answer" },
    ),
  );
  expect(said).toEqual([["Name?"], ["No.", "Name?"], ["Thanks, Ada."]]);
});

test("a user whom the only flow cannot help is told so, and a blank from the model erases nothing", async (context) => {
  const steps = [{ set: { size: "S" } }, { bot: "Sure?" }, "user", { bot: "Size ${size}." }];
  const bot = await chatbot(context, { form: flow(steps, { args: ["size"] }) });
  const { said } = await bot.talk(
    ["/init", "?", "yes"],
    inOrder({ status: "neither", action: "fallback" }, { data: { size: " " } }),
  );
  expect(said).toEqual([["Sure?"], [expect.stringMatching(/can't help/), "Sure?"], ["Size S."]]);
});

test("a message that got no reply is no part of the next", async (context) => {
  const steps = ["user", "user", { if: 'the user claims "yes"', then: [{ bot: "Agreed." }] }];
  const bot = await chatbot(context, { form: flow(steps) });
  const { requests } = await bot.talk(["yes", "no"], inOrder({ holds: [] }));
  expect(latestOf(requests[0])).toBe("no");
});

test("a subflow's name does not join its counters to others", async (context) => {
  const bot = await chatbot(context, {
    main: flow([{ next: "step", tries: 1 }], {
      step: [{ next: "last", tries: 1 }, { bot: "WRONG" }],
      last: [{ bot: "Last." }],
    }),
  });
  expect((await bot.talk(["go"])).said).toEqual([["Last."]]);
});

test("the output is the same whatever the program's folder is called", async (context) => {
  const agents = { hello: flow([{ bot: "Hello." }]) };
  const [one, other] = [await chatbot(context, agents), await chatbot(context, agents)];
  for (const file of ["generated/agents.ts", "generated/agents.lean", one.bundle])
    expect(one.read(file) === other.read(file), file).toBe(true);
});
