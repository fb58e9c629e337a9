import { join } from "node:path";
import { expect, test } from "vitest";
import { lastText } from "../../../support/model-server.js";
import { ROOT } from "../../../support/processes.js";
import { deployment } from "./support.js";

// spexc 0.1.0 wrote the folder, with one finished and one paused run. It is never to be written again.
test("a server takes up the folder of 0.1.0, and does nothing twice", async (context) => {
  const app = await deployment(context, join(ROOT, "test/fixtures/server-format-1"));
  const server = await app.start(["--data-dir", "data"]);
  const { body: runs } = await server.get("/v1/runs");
  expect(runs.map(({ status }) => status)).toEqual(["paused", "done"]);
  const [{ id }, done] = runs;
  expect((await server.get(`/v1/runs/${done.id}/result`)).body).toBe("Confirmed");

  const inputs = { items: ["jam", "Bob's"] };
  const again = await server.post("/v1/workflows/order/runs", { inputs }, { "idempotency-key": "second" });
  expect([again.status, again.body.id]).toEqual([200, id]);

  const { body } = await server.post(`/v1/runs/${id}/answer?wait=60`, { text: "yes" });
  expect(body).toMatchObject({ status: "done", result: "<Confirmed yes>" });
  expect(app.requests.map(lastText)).toEqual(["Confirmed yes"]);
  expect(app.read(`data/runs/${id}/workspace/order.txt`)).toBe(`['jam', "Bob's"]`);
});
