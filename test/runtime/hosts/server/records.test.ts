import { expect, test, vi } from "vitest";
import { RecordStore } from "../../../../runtime/hosts/server/runs/record.js";
import { localStore } from "../../../../runtime/storage/folder.js";
import { project } from "../../../support/project.js";

test("a key that spexc 0.1.0 masked in a run's record stays masked when the record is saved", async (context) => {
  vi.stubEnv("SHOP_API_KEY", "made-up-Qx7Lw2Xv9Tf81K");
  context.onTestFinished(() => void vi.unstubAllEnvs());
  const written = String.raw`{"id":"a","inputs":{"key":"\u0024{SHOP_API_KEY}"}}`;
  const user = project(context, { "runs/a/served.json": written });
  const store = new RecordStore(localStore, user.path("runs"));
  const run = await store.read("a");
  expect(run.inputs).toEqual({ key: "made-up-Qx7Lw2Xv9Tf81K" });
  await store.write(run);
  expect(user.read("runs/a/served.json")).toBe(written);
});
