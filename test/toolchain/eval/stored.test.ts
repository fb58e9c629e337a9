import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lastText } from "../../support/model-server.js";
import { ROOT } from "../../support/processes.js";
import { evaluation } from "./support.js";

// spexc 0.1.0 wrote the folder, with two of its three items done. It is never to be written again.
test("an evaluation of 0.1.0 continues, and repeats no call", async (context) => {
  const { dir, evaluate, requests } = await evaluation(context, {});
  cpSync(join(ROOT, "test/fixtures/eval-format-1"), dir, { recursive: true });
  const { code, stderr, report } = await evaluate(["ask.yaml", "d.jsonl", "--out", "evaluation"]);
  expect(code, stderr).toBe(0);
  expect(report.arms).toMatchObject([{ right: 3, usage: { calls: 3 } }]);
  expect(requests.map(lastText)).toEqual(["Double 3"]);
});
