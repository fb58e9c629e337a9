import { join } from "node:path";
import { expect, test } from "vitest";
import { lastText } from "../../../support/model-server.js";
import { ROOT } from "../../../support/processes.js";
import { echo } from "../../../support/runs.js";
import { sharedTemporal, site } from "./support.js";

const temporalFor = sharedTemporal();

// spexc 0.1.0 wrote the store, which alone has the journal of this paused run. It is never to be written again.
test("a run in a store of 0.1.0 resumes with its files, and repeats no call", async (context) => {
  const here = site(context, await temporalFor(context), join(ROOT, "test/fixtures/temporal-format-1"));
  const model = await here.serve(echo);
  await here.worker(["note.yaml", "--store", "store"], model.env);
  const resume = ["--resume", "--run-dir", "run", "--store", "store", "--answer", "Ann"];
  const { result, stderr } = await here.start(["note.yaml", ...resume]);
  expect(result, stderr).toBe("<Send <Draft> to Ann>");
  expect(model.requests.map(lastText)).toEqual(["Send <Draft> to Ann"]);
  expect(here.read("run/journal.jsonl").match(/"tool":"fs_write"/g)).toHaveLength(1);
});
