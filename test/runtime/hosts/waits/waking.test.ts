import { expect, test } from "vitest";
import { Timers } from "../../../../runtime/hosts/timers.js";
import { sendEvent } from "../../../../runtime/hosts/waits/send.js";
import { memoryStore } from "../../../support/memory-store.js";
import { eventually } from "../../../support/waiting.js";
import { server } from "./server.js";
import { event, HOUR, START } from "./support.js";

test("timers fire in order once they are due, again after a failure, and leave nothing behind", async () => {
  const store = memoryStore();
  let now = START;
  const timers = new Timers(store, "timers", () => now);
  const times = { far: 900 * HOUR, second: 1001, first: 1000, broken: HOUR };
  for (const [id, after] of Object.entries(times)) await timers.set(id, START + after);
  let isBroken = true;
  const firedAt = async (after) => {
    now = START + after;
    const fired = [];
    const fire = async (id) => (
      fired.push(id),
      id === "broken" && isBroken ? Promise.reject(new Error(id)) : true
    );
    await timers.fireDue({
      fire,
      onError: ({ message }: Error) => fired.push(`error: ${message}`),
      width: 1,
    });
    return fired;
  };
  expect(await firedAt(999)).toEqual([]);
  expect(await firedAt(HOUR)).toEqual(["first", "second", "broken", "error: broken"]);
  expect(await firedAt(HOUR + 1000)).toEqual([]);
  isBroken = false;
  expect(await firedAt(901 * HOUR)).toEqual(["broken", "far"]);
  expect(await store.list("timers")).toEqual([]);
});

test("a server takes events, and a later one wakes the runs without reading the others", async (context) => {
  const steps = [
    event("paid", { output: "number", save_as: "amount" }),
    { wait: "1.5s" },
    { return: "amount" },
  ];
  const { store, folder, open } = await server(context, steps);
  const first = await open();
  const begin = async () => String((await first.post("/workflows/w/runs?wait=60", {})).id);
  const [paid, other] = [await begin(), await begin()];
  const pay = (name, payload) =>
    first.post(`/runs/${paid}/events/${name}?wait=60`, payload, { "Idempotency-Key": "k" });
  expect([await pay("payd", 5), await pay("paid", "x")]).toMatchObject([{ code: 404 }, { code: 422 }]);
  expect(await pay("paid", 5)).toMatchObject({ code: 200 });
  expect([await pay("paid", 5), await pay("paid", 6)]).toMatchObject([{ code: 200 }, { code: 409 }]);
  await first.runs.local.close();

  const loaded = [];
  const load = store.load.bind(store);
  store.load = (key) => (loaded.push(key), load(key));
  const second = await open();
  await second.ends(paid, 5);
  expect(second.runs.local.registry.summary(other)).toMatchObject({ status: "paused" });
  expect(loaded.filter((key) => key.includes(other))).toEqual([]);
  await sendEvent(store, `${folder}/${other}`, { name: "paid", payload: 7 });
  await second.ends(other, 7);
});

test("a server leaves the timer of a run that another one in its folder has started", async (context) => {
  const { store, folder, open } = await server(context, [event("go"), { return: 1 }]);
  const [other, owner] = [await open(), await open()];
  const id = String((await owner.post("/workflows/w/runs?wait=60", {})).id);
  await owner.runs.local.close();
  const [load, fired] = [store.load.bind(store), []];
  store.load = (key) => (key.includes(".timers") && fired.push(key), load(key));
  await sendEvent(store, `${folder}/${id}`, { name: "go", payload: 0 });
  await eventually(() => expect(fired).toHaveLength(1));
  await other.runs.local.close();
  expect(await store.stat(fired[0])).toBeDefined();
  await (await open()).ends(id, 1);
});

test("a server refuses an answer of another type, and goes on without one when the time is up", async (context) => {
  const ask = (save_as, timeout) => ({ input: { output: "integer", timeout, default: 0, save_as } });
  const { open } = await server(context, [ask("a", "1d"), ask("b", "1.5s"), { return: "{{a}} {{b}}" }]);
  const { runs, post, ends } = await open();
  const { id, ...run } = await post("/workflows/w/runs?wait=60", {});
  expect(run).toMatchObject({ status: "paused", questions: [{ id: "1#1" }], waits: [{ for: "answer" }] });
  expect(await post(`/runs/${String(id)}/answer`, { text: "many" })).toMatchObject({ code: 422 });
  await post(`/runs/${String(id)}/answer`, { text: "3" });
  await ends(id, "3 0");
  expect(await runs.get(String(id))).toMatchObject({ status: "done", questions: [] });
});
