import { expect, test } from "vitest";
import { valueOf } from "../../../compiler/4-analyze/cost/polynomial.js";
import { worstCaseCalls } from "../../../compiler/index.js";
import { application } from "../../support/applications.js";
import { checkFiles } from "../../support/memory.js";
import { lastText } from "../../support/model-server.js";
import { workflow } from "../../support/project.js";
import { task } from "../../support/runs.js";

test("a step's settings replace the file's for that step, and the run's replace both", async (context) => {
  const steps = [
    task("own", {
      temperature: 0,
      max_tokens: 7,
      reasoning_effort: "low",
      model_kwargs: { seed: "{{seed}}" },
    }),
    task("kwargs", { model_kwargs: { temperature: 0.2, top_p: null } }),
    task("plain"),
  ];
  const config = {
    model: "local",
    temperature: 0.9,
    model_kwargs: { top_p: 0.5, max_completion_tokens: 99 },
  };
  const run = await application(context, steps, { config, parameters: { seed: 3 } });
  const settingsIn = ({ requests }) =>
    Object.fromEntries(
      requests.map((body) => [
        lastText(body),
        [body.temperature, body.max_tokens, body.top_p, body.seed, body.reasoning_effort],
      ]),
    );
  expect(settingsIn(await run.start())).toEqual({
    own: [0, 7, 0.5, 3, "low"],
    kwargs: [0.2, 99, undefined, undefined, undefined],
    plain: [0.9, 99, 0.5, undefined, undefined],
  });
  const { requests } = await run.start({}, { runDir: run.path("other"), overrides: { temperature: 1 } });
  expect(requests.map(({ temperature }) => temperature)).toEqual([1, 1, 1]);
});

test("a step can go to a server of its own, with a key that stays out of the journal", async (context) => {
  const own = { api_base: "${OTHER}", model_kwargs: { api_key: "${TICKET}" } };
  const run = await application(context, [task("here"), task("there", own)]);
  const other = await run.serve(() => "from there");
  const env = { ...run.env, OTHER: other.url, TICKET: "a-key-for-one-step" };
  expect(await run.start({}, { env })).toMatchObject({ result: "from there", asked: ["here"] });
  expect(run.read("run/journal.jsonl")).not.toContain(env.TICKET);
});

test.for([
  [{ context_threshold: 2 }, "loop-bound"],
  [{ max_tool_calls_per_step: -1 }, "loop-bound"],
  [{ api_base: "localhost" }, "value-invalid"],
  [{ model: "o3", temperature: 0 }, "provider-temperature"],
  [{ temperature: "warm" }, "value-invalid"],
] as const)("%j gets the same report on a step as in config", ([settings, code]) => {
  const reports = [workflow([task("a", settings)]), workflow([task("a")], { config: settings })].map((text) =>
    checkFiles(text).found.map((each) => [each.code, each.message]),
  );
  expect(reports[0]).toEqual(reports[1]);
  expect(reports[0].flat()).toContain(code);
});

test("a step's limit on requests ends its tool loop, and counts in the bound on calls", async (context) => {
  const steps = [task("look", { max_tool_calls_per_step: 2 })];
  const rest = { config: { enabled_tools: ["fs_list"] } };
  const run = await application(context, steps, rest);
  run.model.answer = ({ tools, tool_choice }) =>
    tools && tool_choice !== "none" ? { call: { name: "fs_list", arguments: { path: "." } } } : "seen";
  const { result, requests } = await run.start();
  expect([result, requests.length]).toEqual(["seen", 2]);
  const cost = worstCaseCalls(checkFiles(workflow(steps, rest)).programs[0].analysis);
  expect("calls" in cost && valueOf(cost.calls)).toBe(2n);
});
