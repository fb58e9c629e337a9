import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { fanOut, runner, task, tool } from "../../../support/runs.js";
import { until } from "../../../support/waiting.js";
import { sleeper } from "../waits/support.js";

test("calls in flight finish, and those that wait for a place do not start", async (context) => {
  const run = await sleeper(context, [fanOut([1, 2, 3, 4], [task("{{item}}")])]);
  const [stopper, deadline] = [new AbortController(), new AbortController()];
  run.reply = async (text) => {
    await until(() => run.asked.length >= 2);
    stopper.abort();
    return text;
  };
  const stopped = await run.start({ concurrency: 2, signal: stopper.signal, deadline: deadline.signal });
  expect([stopped.status, stopped.spend.calls]).toEqual(["interrupted", 2]);
  expect([(await run.resumeAt(0)).status, run.asked]).toEqual(["done", ["1", "2", "3", "4"]]);
});

test("SIGTERM lets a bundle's tool finish, until the grace period is over", async (context) => {
  const files = {
    "tools.ts": `import { appendFileSync, existsSync } from "node:fs";
export async function slow(): Promise<void> {
  appendFileSync("ledger.txt", "begun ");
  while (!existsSync("go")) await new Promise((resume) => setTimeout(resume, 20));
}`,
  };
  const run = await runner(context, [tool("slow", {}), task("next")], { tools: ["tools.ts"] }, files);
  const running = run.start();
  await until(() => existsSync(run.path("ledger.txt")));
  running.child.kill("SIGTERM");
  run.write("go", "");
  expect(await running).toMatchObject({ code: 143, status: "interrupted", asked: [] });

  const cut = await run.stopAt("next", ["--resume"], {
    signal: "SIGTERM",
    env: { SPEXC_GRACE_SECONDS: "0.1" },
  });
  expect(cut).toMatchObject({ code: 143, status: "interrupted" });
  expect([(await run.resume()).result, run.read("ledger.txt")]).toEqual(["<next>", "begun "]);
});
