import { expect, test } from "vitest";
import { Schedules } from "../../../../../runtime/hosts/server/triggers/schedules.js";
import { memoryStore } from "../../../../support/memory-store.js";
import { workflow } from "../../../../support/project.js";
import { eventually } from "../../../../support/waiting.js";
import { deployment } from "../support.js";

/** Servers that follow each other on one store. Each starts at a given time, and works until nothing is due. */
function servers() {
  const store = memoryStore();
  const started = new Map();
  async function serve(at, crons, writesLeft = Infinity) {
    const offset = Date.parse(`2027-03-${at}Z`) - Date.now();
    const now = () => Date.now() + offset;
    const write =
      (action) =>
      async (...given) => {
        if (writesLeft-- <= 0) throw new Error("killed");
        return await action(...given);
      };
    const runs = {
      workflows: new Map([["w", { name: "w", schedules: crons.map((cron) => ({ cron, timezone: "UTC" })) }]]),
      get: (id) => started.get(id),
      start: write((_, { key }) => {
        const isNew = !started.has(key);
        if (isNew) started.set(key, { createdAt: new Date(now()).toISOString() });
        return { id: key, isNew };
      }),
    };
    const mortal = { ...store, put: write(store.put.bind(store)), remove: write(store.remove.bind(store)) };
    const schedules = new Schedules(runs as never, { store: mortal, folder: "data", log() {} }, now);
    await schedules.open().catch((error) => expect(error.message).toBe("killed"));
    await eventually(async () => {
      if (writesLeft < 0) return;
      for (const key of await store.list("data/schedules/plans"))
        for (const { due } of JSON.parse(String(await store.load(`data/schedules/plans/${key}`))))
          expect(due).toBeGreaterThan(now());
    });
    await schedules.close();
    return writesLeft < 0;
  }
  const times = () =>
    [...started.keys()].map((key) => new Date(+key.split("\n")[1]).toISOString().slice(8, 16));
  return { serve, times };
}

const NINE = ["0 9 * * *"];

test("the times that were missed start one run, whichever schedules they are of", async () => {
  const { serve, times } = servers();
  const crons = [...NINE, "0 9,17 * * *"];
  for (const at of ["01T08:00", "01T08:30", "09T12:00", "09T13:00", "09T17:01"]) await serve(at, crons);
  expect(times()).toEqual(["01T09:00", "09T17:00"]);
});

test("a schedule that is edited, or removed and put back, makes up for nothing", async () => {
  const { serve, times } = servers();
  await serve("01T08:00", NINE);
  await serve("02T12:00", ["0 10 * * *"]);
  await serve("03T12:00", []);
  await serve("04T12:00", ["0 10 * * *"]);
  await serve("05T09:30", ["0 10 * * *"]);
  expect(times()).toEqual([]);
  await serve("05T10:30", ["0 10 * * *", "0 3 * * *"]);
  expect(times()).toEqual(["05T10:00"]);
});

test("a time fires once, at whichever write the server is killed", async () => {
  let writes = 0;
  for (let wasKilled = true; wasKilled; writes += 1) {
    const [soon, late] = [servers(), servers()];
    for (const { serve } of [soon, late]) {
      await serve("01T08:00", NINE);
      wasKilled = await serve("01T09:01", NINE, writes);
    }
    await soon.serve("01T09:02", NINE);
    expect(soon.times()).toEqual(["01T09:00"]);
    // A run that began before the downtime does not stand for the times in it.
    const expected = ["01T09:00", ...late.times().map(() => "02T09:00")];
    await late.serve("05T12:00", NINE);
    expect(late.times()).toEqual(expected);
  }
  expect(writes).toBeGreaterThan(4);
});

test("a server starts the runs of a schedule, which read the clock in its time zone", async (context) => {
  const triggers = [{ schedule: "* * * * * *", timezone: "Asia/Kathmandu" }];
  const rest = { name: "tick", parameters: { word: "hi" }, triggers };
  const steps = [{ let: { at: "now()" } }, { return: "{{word}} {{at}}" }];
  const site = await deployment(context, { "tick.yaml": workflow(steps, rest) });
  const server = await site.start();
  const done = async () => (await server.get("/v1/runs?status=done")).body;
  await eventually(async () => expect((await done()).length).toBeGreaterThan(1));
  expect((await server.get(`/v1/runs/${(await done())[0].id}/result`)).body).toMatch(/^hi .*\+05:45$/);
  expect((await server.stop("SIGTERM")).stderr).not.toMatch(/warning|error/);
});
