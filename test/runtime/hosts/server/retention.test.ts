import { readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workflow } from "../../../support/project.js";
import { eventually } from "../../../support/waiting.js";
import { cloakroom } from "./bots.js";
import { deployment } from "./support.js";

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

test("a server erases a conversation when asked, and with --keep what is finished and old", async (context) => {
  const steps = [{ wait: { event: "go", timeout: "30d" } }];
  const site = await deployment(context, { ...cloakroom(), "job.yaml": workflow(steps, { name: "job" }) });
  const data = site.path(".spexc/server");
  const mentions = (text) => filesIn(data).some((path) => (path + readFileSync(path)).includes(text));
  let server = await site.start();
  const run = async (key, isFinished) => {
    const { body } = await server.post("/v1/workflows/job/runs?wait=60", {}, { "Idempotency-Key": key });
    if (isFinished) await server.post(`/v1/runs/${body.id}/events/go`, {});
    const status = isFinished ? "done" : "paused";
    await eventually(async () => expect((await server.get(`/v1/runs/${body.id}`)).body.status).toBe(status));
    return body.id;
  };
  const chat = (sender) => server.post("/v1/chat", { sender, message: "/init" });
  const erase = async (sender) =>
    (await server.send("DELETE", `/v1/bots/cloakroom/conversations?sender=${sender}`)).status;

  await run("old", true);
  const paused = await run("paused", false);
  for (const sender of ["erased-guest", "idle-guest", "queued-guest"]) await chat(sender);
  const conversations = ".spexc/server/chats/cloakroom/conversations";
  const queued = readdirSync(site.path(conversations)).find((name) => name.startsWith("web_queued"));
  site.write(`${conversations}/${queued}/calls/1`, "a message that no worker has taken");
  // A replica may die between a run's last revision and its record.
  const revised = await run("revised", true);
  const record = `.spexc/server/runs/${revised}/served.json`;
  await eventually(() => expect(JSON.parse(site.read(record)).status).toBe("done"));
  site.write(record, JSON.stringify({ ...JSON.parse(site.read(record)), changedAt: Date.now() }));
  expect([await erase("erased-guest"), await erase("erased-guest"), await erase("")]).toEqual([
    204, 404, 422,
  ]);
  expect([mentions("erased-guest"), mentions("idle-guest")]).toEqual([false, true]);
  site.write(".spexc/server/deliveries/old", "");
  for (const path of filesIn(data)) utimesSync(path, 0, Date.now() / 1000 - 10 * 86_400);
  site.write(".spexc/server/deliveries/new", "");
  await chat("new-guest");
  const recent = await run("recent", true);
  await server.stop("SIGTERM");

  server = await site.start(["--keep", "1d"]);
  await eventually(() => expect(mentions("idle-guest")).toBe(false));
  expect((await server.get("/v1/runs")).body.map(({ id }) => id)).toEqual([recent, revised, paused]);
  // The sweep may still be removing files.
  await eventually(() => {
    const timers = filesIn(join(data, "runs/.timers")).map((path) => JSON.parse(readFileSync(path, "utf8")));
    expect([new Set(timers), readdirSync(join(data, "deliveries")), mentions("new-guest")]).toEqual([
      new Set([paused, revised, recent]),
      ["new"],
      true,
    ]);
    expect(mentions("no worker has taken")).toBe(true);
  });
  expect((await server.post("/v1/workflows/job/runs", {}, { "Idempotency-Key": "old" })).status).toBe(201);
});
