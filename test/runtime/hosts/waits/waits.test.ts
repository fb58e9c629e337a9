import { describe, expect, test } from "vitest";
import { answerRun } from "../../../../runtime/hosts/run/answer.js";
import { byAsking } from "../../../../runtime/hosts/suspension.js";
import { Inbox } from "../../../../runtime/hosts/waits/inbox.js";
import { sendEvent } from "../../../../runtime/hosts/waits/send.js";
import { offsetIn } from "../../../../runtime/hosts/server/triggers/cron.js";
import { dateTimeNow, instantOf } from "../../../../runtime/hosts/waits/time.js";
import { memoryStore } from "../../../support/memory-store.js";
import { workflow } from "../../../support/project.js";
import { fanOut, never, task } from "../../../support/runs.js";
import { event, sleeper, START } from "./support.js";

const paused = (...waits) => ({ status: "paused", waits });
const done = (result) => ({ status: "done", result });
const PAID = { output: { amount: "number" }, timeout: "2h", save_as: "payment" };

describe("a wait", () => {
  test("keeps its deadline over resumes and later edits, and a replay has the same times", async (context) => {
    const steps = (last) => [
      { let: { began: "now()" } },
      { wait: "3d" },
      { let: { day: "today()" } },
      task(last),
    ];
    const run = await sleeper(context, steps("old {{began}} {{day}}"));
    const waits = paused({ id: "2#1", for: "time", until: "2030-01-04T00:00:00.000Z" });
    expect(await run.start()).toMatchObject(waits);
    await run.edit(steps("{{began}} {{day}}"));
    expect(await run.resumeAt(71)).toMatchObject(waits);
    const ending = done("<2030-01-01T00:00:00Z 2030-01-04>");
    expect(await run.resumeAt(72)).toMatchObject(ending);
    run.hours = 999;
    expect(await run.replay({ offline: true })).toMatchObject(ending);
    expect(run.asked).toHaveLength(1);
  });

  test("is not skipped in a replay that has done the work before it again", async (context) => {
    const run = await sleeper(context, [task("one"), { wait: "1h" }, task("next")]);
    await run.start();
    expect(run.asked).toEqual(["one"]);
    await run.resumeAt(1);
    await run.edit([task("two"), { wait: "1h" }, task("next")]);
    expect(await run.replay()).toMatchObject(paused({ until: "2030-01-01T02:00:00.000Z" }));
  });

  test("in a loop reads the clock for each test, also after `continue`", async (context) => {
    const steps = [{ wait: "5h" }, { increment: "n" }, { if: { condition: "n > 1", then: ["continue"] } }];
    const loop = { while: { condition: "now().hour < 12", steps } };
    const run = await sleeper(context, [{ let: { n: 0 } }, loop, { return: "n" }]);
    run.sleeps = true;
    expect(await run.start()).toMatchObject(done(3));
    expect(await run.replay({ offline: true })).toMatchObject(done(3));
  });

  test("counts against a written concurrency, whether the host sleeps or pauses", async (context) => {
    const run = await sleeper(context, [
      fanOut([1, 2, 3], [task("{{item}}"), { wait: "1h" }], { concurrency: 2 }),
    ]);
    expect(await run.start()).toMatchObject(paused({ id: "1.1.2#1" }, { id: "1.2.2#1" }));
    expect(run.asked).toEqual(["1", "2"]);
    expect(await run.resumeAt(1)).toMatchObject(paused({ id: "1.3.2#1", until: "2030-01-01T02:00:00.000Z" }));
  });

  test("ends while another branch works, and is given up if that fails", async (context) => {
    const branch = { if: { condition: "True", then: [event("go"), task("after"), { wait: "1d" }] } };
    const run = await sleeper(context, [{ parallel: [branch, task("slow")] }]);
    let fail;
    run.reply = (text) =>
      text === "slow"
        ? new Promise((_, reject) => ((fail = reject), void run.send("go")))
        : setImmediate(() => fail(new Error("down")));
    expect(await run.start()).toMatchObject({ status: "failed", message: "down" });
    expect(run.asked).toEqual(["slow", "after"]);
  });

  test("is stopped by a signal, and is no running time", async (context) => {
    const run = await sleeper(context, [{ wait: "1h" }, task("after")], {
      config: { budget: { time: "30m" } },
    });
    const stopper = new AbortController();
    const time = { now: run.now, sleep: async () => (stopper.abort(), true) };
    expect(await run.start({ time, signal: stopper.signal })).toMatchObject({ status: "interrupted" });
    expect(await run.resumeAt(1)).toMatchObject(done("<after>"));
  });

  test("with a bad time fails, and does not run `on_timeout`", async (context) => {
    const wait = event("paid", { timeout: "{{limit}}", on_timeout: [{ return: 0 }] });
    const run = await sleeper(context, [wait], { inputs: { limit: "string" } });
    const outcome = await run.start({ inputs: { limit: "soon" } });
    expect(outcome).toMatchObject({ status: "failed", message: expect.stringContaining("such as 90s") });
  });

  test.for([
    [0, "2030-01-01T00:00:00Z"],
    [345, "2030-01-01T05:45:00+05:45"],
    [-210, "2029-12-31T20:30:00-03:30"],
  ] as const)("reads the clock at an offset of %d minutes", ([offset, text]) => {
    expect(dateTimeNow({ now: () => START, utcOffset: () => offset, sleep: never })).toBe(text);
  });

  test.for([
    ["Pacific/Kiritimati", "2027-01-02", "2027-01-01T10:00Z"],
    ["Europe/Oslo", "2027-03-28", "2027-03-27T23:00Z"],
    ["Europe/Oslo", "2027-03-29", "2027-03-28T22:00Z"],
    // Midnight is skipped, comes an hour late, or comes twice.
    ["America/Santiago", "2024-09-08", "2024-09-08T04:00Z"],
    ["America/Santiago", "2024-04-07", "2024-04-07T04:00Z"],
    ["America/Havana", "2024-11-03", "2024-11-03T04:00Z"],
  ] as const)("in %s, finds the start of %s", ([zone, date, start]) => {
    expect(instantOf(date, { utcOffset: offsetIn(zone) })).toBe(Date.parse(start));
  });
});

describe("an event", () => {
  test.for([
    [2, 5],
    [2.1, 0],
  ] as const)(
    "at hour %d of a wait of 2 hours gives %s, whenever the run wakes",
    async ([hours, result], context) => {
      const wait = event("paid", { ...PAID, on_timeout: [{ return: 0 }] });
      const run = await sleeper(context, [wait, { return: "payment.amount" }]);
      expect(await run.start()).toMatchObject(paused({ for: "event", event: "paid" }));
      run.hours = hours;
      await run.send("paid", { amount: 5 });
      expect(await run.resumeAt(100)).toMatchObject(done(result));
      expect(await run.replay({ offline: true })).toMatchObject(done(result));
    },
  );

  test("is kept if it is early, and taken once and in order by iterations that wait together", async (context) => {
    const loop = fanOut([1, 2, 3], [event("n", { save_as: "got" })], { collect: "all" });
    const run = await sleeper(context, [{ wait: "1h" }, loop, { return: "all" }]);
    await run.start();
    await run.send("n", "a");
    expect((await run.resumeAt(1)).waits).toHaveLength(2);
    for (const payload of ["b", "c", "d"]) await run.send("n", payload);
    expect(await run.resumeAt(1)).toMatchObject(done(["a", "b", "c"]));
  });

  test.for([
    ["taken", "reworded", [task("new")]],
    ["taken", "inserted", [task("old"), task("more")]],
    ["unread", "reworded", [task("new")]],
  ] as const)(
    "that is %s does not approve the work of a step that is %s",
    async ([state, , edit], context) => {
      const rest = [event("ok", { save_as: "by" }), event("next"), { return: "by" }];
      const run = await sleeper(context, [task("old"), ...rest]);
      await run.start();
      await run.send("ok", "first");
      if (state === "taken") await run.resumeAt(0);
      await run.send("next");
      await run.edit([...edit, ...rest]);
      for (const hours of [1, 2])
        expect(await run.resumeAt(hours)).toMatchObject({
          ...paused({ event: "ok" }),
          warnings: [{ message: expect.stringContaining("event 1 (`ok`) is not used") }],
        });
      await run.send("ok", "second");
      if (state === "taken") await run.send("next");
      expect(await run.resumeAt(3)).toMatchObject(done("second"));
    },
  );

  test("is taken again if an edit has nothing done again before it", async (context) => {
    const steps = (timeout) => [
      task("draft"),
      event("paid", { ...PAID, timeout }),
      event("next"),
      { return: "payment.amount" },
    ];
    const run = await sleeper(context, steps("2h"));
    await run.send("paid", { amount: 5 });
    await run.start();
    await run.edit(steps("3h"));
    await run.send("next");
    expect([await run.resumeAt(1), run.asked]).toMatchObject([done(5), ["draft"]]);
  });

  test("does not approve a failed item's new draft", async (context) => {
    const steps = (prompt) => [
      fanOut([1], [task(prompt), event("ok"), task("send")], { collect: "all", failures: "failed" }),
    ];
    const run = await sleeper(context, steps("old"));
    await run.send("ok");
    run.reply = (text) => (text === "send" ? Promise.reject(new Error("down")) : text);
    expect((await run.start()).failures).toHaveLength(1);
    await run.edit(steps("new"));
    expect(await run.resumeAt(1, { retryFailed: true })).toMatchObject(paused({ event: "ok" }));
  });

  test("goes to the same item when failed items are run again", async (context) => {
    const steps = [event("n", { save_as: "got" }), task("{{item}} {{got}}")];
    const loop = fanOut([1, 2], steps, { collect: "all", failures: "failed" });
    const run = await sleeper(context, [loop, { return: "all" }]);
    for (const payload of ["a", "b"]) await run.send("n", payload);
    run.reply = (text) => (text === "2 b" ? Promise.reject(new Error("down")) : text);
    expect(await run.start()).toMatchObject(done(["1 a"]));
    run.reply = (text) => text;
    expect(await run.resumeAt(1, { retryFailed: true })).toMatchObject(done(["1 a", "2 b"]));
  });

  test("that a retry has kept is not lost when a later edit makes its step run again", async (context) => {
    const body = [event("n", { save_as: "got" }), task("{{item}} {{got}}")];
    const loop = fanOut([1, 2], body, { collect: "all", failures: "failed" });
    const steps = (first) => [{ wait: first }, loop, event("end"), { return: "all" }];
    const run = await sleeper(context, steps("0s"));
    for (const payload of ["a", "b"]) await run.send("n", payload);
    run.reply = (text) => (text === "2 b" ? Promise.reject(new Error("down")) : text);
    await run.start();
    run.reply = (text) => text;
    await run.resumeAt(1, { retryFailed: true });
    await run.edit(steps({ until: "2020-01-01" }));
    await run.send("end");
    expect(await run.resumeAt(2)).toMatchObject(done(["1 a", "2 b"]));
  });

  test("that a failed try of a module has taken is not taken by the next", async (context) => {
    const pay = workflow([
      event("paid", { ...PAID, ensures: "payment.amount > 0" }),
      { return: "payment.amount" },
    ]);
    const run = await sleeper(context, [{ call: { module: "pay.yaml", retry: 1 } }], {}, { "pay.yaml": pay });
    await run.send("paid", { amount: 0 });
    expect(await run.start()).toMatchObject(paused({ id: "1.try2.1#1" }));
    await run.send("paid", { amount: 5 });
    expect(await run.resumeAt(1)).toMatchObject(done(5));
  });

  test("can still come after a timeout has failed the run", async (context) => {
    const run = await sleeper(context, [event("paid", PAID), { return: "payment.amount" }]);
    await run.start();
    expect(await run.resumeAt(3)).toMatchObject({
      status: "failed",
      message: "no event `paid` came within 2h",
    });
    await run.send("paid", { amount: 5 });
    expect(await run.resumeAt(4)).toMatchObject(done(5));
  });

  test("is refused to its sender unless a step could take it", async (context) => {
    const run = await sleeper(context, [event("paid-{{id}}", PAID)], { parameters: { id: 7 } });
    await run.start();
    const send = (name, payload, key?) => sendEvent(run.store, run.runDir, { name, payload, key });
    await expect(send("payd", {})).rejects.toThrow("no event `payd`. Its events: `paid-*`");
    await expect(send("paid-7", { amount: "5" })).rejects.toThrow("amount: expected number, but got string");
    expect(await send("paid-7", { amount: 5, more: 1 }, "k")).toMatchObject({ isNew: true });
    await expect(send("paid-7", { amount: 6 }, "k")).rejects.toThrow("another name or payload");
    expect(await run.resumeAt(1)).toMatchObject(done({ amount: 5, more: 1 }));
    expect(await send("paid-7", { more: 1, amount: 5 }, "k")).toMatchObject({ isNew: false });
    await expect(send("paid-7", { amount: 5 })).rejects.toThrow("the run is done already");
  });

  test("is stored once for each key, however many send it at the same time", async () => {
    const inbox = new Inbox(memoryStore(), "run");
    const keys = Array.from({ length: 24 }, (_, index) => `key ${index % 6}`);
    const areNew = await Promise.all(keys.map((key) => inbox.add({ name: "n", payload: key, key })));
    const stored = await Promise.all([1, 2, 3, 4, 5, 6, 7].map((number) => inbox.read(number)));
    expect(areNew.filter(Boolean)).toHaveLength(6);
    expect(new Set(stored.map((each) => each?.key))).toEqual(new Set([...keys, undefined]));
  });
});

describe("an input", () => {
  test.for([
    ["boolean", " Yes ", true],
    ["integer 1..5", "4", 4],
    ["low | high", "HIGH", "high"],
    ["string", "007", "007"],
    [{ to: "string", "cc?": "string" }, '{"to": "a"}', { to: "a" }],
  ] as const)("of the type %j reads %j", async ([output, text, value], context) => {
    const run = await sleeper(context, [{ input: { output, save_as: "got" } }, { return: "got" }]);
    await run.start();
    if (output !== "string")
      await expect(answerRun(run.store, run.runDir, { text: "9" })).rejects.toThrow("does not fit its type");
    await answerRun(run.store, run.runDir, { text });
    expect(await run.resumeAt(0)).toMatchObject(done(value));
  });

  test("with a timeout waits for it, and takes an answer that came in time", async (context) => {
    const steps = [{ input: { timeout: "1h", default: "none", save_as: "got" } }, { return: "got" }];
    const [answered, silent] = [await sleeper(context, steps), await sleeper(context, steps)];
    const now = (Date.now() - START) / 3_600_000;
    [answered.hours, silent.hours] = [now, now - 2];
    for (const run of [answered, silent])
      expect(await run.start()).toMatchObject({
        ...paused({ for: "answer" }),
        questions: [{ about: "input" }],
      });
    await answerRun(answered.store, answered.runDir, { text: "yes" });
    await expect(answerRun(silent.store, silent.runDir, { text: "yes" })).rejects.toThrow(
      "time for an answer ended",
    );
    expect(await answered.resumeAt(now + 9)).toMatchObject(done("yes"));
    expect(await silent.resumeAt(now, { wait: byAsking(() => "too late") })).toMatchObject(done("none"));
  });
});
