import { expect, test } from "vitest";
import { project, workflow } from "../../support/project.js";
import { spexcTest } from "./support.js";

const STEPS = [
  { wait: { until: "2030-01-03" } },
  { wait: { event: "paid", output: { amount: "number" }, timeout: "72h", on_timeout: [{ fail: "Unpaid" }] } },
  { let: { at: "now()" } },
  { return: "at" },
];

const tested = (context, suite) =>
  spexcTest(project(context, { "workflow.yaml": workflow(STEPS), "workflow.test.yaml": suite }));

test("a test's clock moves to each deadline and event", async (context) => {
  const { code, messages } = await tested(
    context,
    `tests:
  - name: in time
    now: 2030-01-01T12:00:00+01:00
    events: [{ name: paid, payload: { amount: 5 }, after: 2d }]
    expect: { result: "2030-01-03T12:00:00+01:00", waited: 2d }
  - name: late
    events: [{ name: paid, payload: { amount: 5 }, after: 6d }]
    expect: { failure: Unpaid, waited: 4d }
`,
  );
  expect(code).toBe(1);
  expect(messages).toEqual(["late: The run waited for 5d, where it should have for 4d."]);
});

test("a test cannot send an event that a run would refuse", async (context) => {
  const { stdout } = await tested(
    context,
    "tests:\n  - { name: a, events: [{ name: payd }, { name: paid, after: soon }] }\n",
  );
  for (const text of ["no event `payd`", "does not fit its type", "This must be seconds"])
    expect(stdout).toContain(text);
});
