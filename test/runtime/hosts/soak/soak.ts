/**
 * Takes many orders through their lives while the processes are killed, stopped and given new programs. The seed decides
 * the orders, the edits and the signals. What is expected comes from the ledger and the versions, never from a journal.
 */

import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { expect } from "vitest";
import { PATIENCE_MS } from "../../../support/processes.js";
import { chooser } from "../../../support/programs.js";
import { POLL_MS, startCluster, type Role } from "./cluster.js";
import { openLedger } from "./ledger.js";
import { EDITS, expectedOf, FIRST_VERSION, inputsOf, programOf } from "./orders.js";

const SEED = Number(process.env.SPEXC_FIRST_SEED ?? 0);
const CLIENTS = 48;

/** Returns which of the rarer cases have occurred. */
export async function soak(
  context,
  runs: number,
  roles: readonly Role[],
  upgradeFlags: readonly string[] = [],
) {
  const { below, chance, pick } = chooser(SEED);
  const shuffled = (items) => {
    const left = [...items];
    return items.map(() => left.splice(below(left.length), 1)[0]);
  };
  // In each round, a process gets a signal while a call is in flight.
  const signals = shuffled(["SIGKILL", "SIGTERM", "SIGKILL", "SIGTERM", "SIGKILL"]);
  const rounds = [
    { signal: "SIGKILL", during: "reserve" },
    ...shuffled([
      { signal: "SIGKILL", during: "ship" },
      { signal: "SIGTERM", during: "ship" },
      ...Object.keys(EDITS).map((edit, index) => ({ signal: signals[index], edit })),
    ]),
  ];
  const orders = Array.from({ length: runs }, (_, n) => {
    const payment = pick(["early", "awaited", "awaited", "late"]);
    const startsIn = below(rounds.length - 1);
    const after = (round) => Math.min(round + pick([0, 1, 1, 2, 4]), rounds.length - 1);
    const paysIn = payment === "early" ? startsIn : after(startsIn + (payment === "late" ? 1 : 0));
    const answersIn = Math.max(after(paysIn), startsIn + 1);
    const plan = { startsIn, paysIn, answersIn, isRepeated: chance(0.3), isUpgraded: chance(0.5) };
    return { n, nap: pick([0, 0.05, 1.2]), payment, ...plan, id: "", versions: [], result: "" };
  });

  const ledger = await openLedger(context);
  const versions = [FIRST_VERSION];
  const files = () => ({ "order.yaml": programOf(versions.at(-1), ledger.url) });
  const cluster = await startCluster(context, files(), roles, ledger.envFor);
  const { request } = cluster;
  /** The oldest version that some process may have. */
  let deployed = 0;
  const seen = { upgraded: 0, kept: 0, doubts: 0 };

  async function start(order) {
    const from = deployed;
    const send = () => request("POST", "/v1/workflows/order/runs", { inputs: inputsOf(order) }, `${order.n}`);
    const { body } = await send();
    expect(body).toHaveProperty("id");
    Object.assign(order, { id: body.id, versions: versions.slice(from) });
    if (order.isRepeated) expect(await send()).toMatchObject({ status: 200, body: { id: order.id } });
  }

  async function pay(order) {
    const { status, body } = await request(
      "POST",
      `/v1/runs/${order.id}/events/paid`,
      `paid-${order.n}`,
      "once",
    );
    expect(status, body.detail).toBeLessThan(300);
  }

  /** Follows the run until it asks whether to ship, or to its end. Only a kill may leave a shipment in doubt. */
  async function follow(order, mayDoubt = false) {
    for (const began = Date.now(); ; await sleep(POLL_MS)) {
      const { body: run } = await request("GET", `/v1/runs/${order.id}?wait=10`);
      const [question] = run.questions ?? [];
      const shown = JSON.stringify({ order, run, calls: ledger.callsOf(order.n) });
      if (run.status === "done") return run;
      // While other runs make calls, this one may only be waiting for its turn.
      const isStuck = Date.now() - Math.max(began, ledger.lastCallAt()) > PATIENCE_MS;
      if (!/queued|running|paused/.test(run.status) || isStuck) expect.fail(`a run is lost: ${shown}`);
      if (question?.about === "input") return run;
      if (!question) continue;
      const last = ledger.callsOf(order.n).at(-1);
      expect([mayDoubt, question], shown).toMatchObject([
        true,
        { about: "doubt", prompt: expect.stringContaining("ship") },
      ]);
      if (last.kind === "ship") expect(cluster.wasKilled(last.by), shown).toBe(true);
      seen.doubts += 1;
      const text = last.kind === "ship" ? "unknown" : "repeat";
      await request("POST", `/v1/runs/${order.id}/answer`, { id: question.id, text });
    }
  }

  async function act(order, round) {
    if (round === order.startsIn) await start(order);
    if (round === order.paysIn && order.payment === "late") await follow(order);
    if (round === order.paysIn) await pay(order);
    if (round !== order.answersIn) return;
    if (order.isRepeated) await pay(order);
    const { questions } = await follow(order);
    const answer = { id: questions[0]?.id, text: `yes-${order.n}` };
    // With 409, a server has stored the answer and died before it could say so.
    expect([200, 202, 409]).toContain((await request("POST", `/v1/runs/${order.id}/answer`, answer)).status);
    const ending = await follow(order, rounds[round].signal === "SIGKILL");
    expect(ending, "an answer is lost").toMatchObject({ status: "done" });
    order.result = ending.result;
  }

  /** Signals the process that makes the next call of this kind, which takes effect and is not answered yet. */
  async function interrupt({ signal, during }, noMoreCalls) {
    const { promise, resolve } = deferred();
    let stopped;
    const stop = (number) => resolve((stopped = cluster.stop(number, signal).then(() => number)));
    ledger.onCall = async ({ kind, by }) => {
      if (stopped || kind !== (during ?? kind) || !cluster.running().includes(by)) return;
      stop(by);
      // A process that drains needs the response before it can end.
      await (signal === "SIGKILL" ? stopped : sleep(POLL_MS));
    };
    void noMoreCalls.then(() => stopped ?? stop(cluster.running().at(-1)));
    return await promise;
  }

  async function deploy({ edit, signal }, stopped) {
    const last = versions.at(-1);
    versions.push({ ...last, ...EDITS[edit](last), number: versions.length });
    for (const [path, text] of Object.entries(files())) cluster.write(path, text);
    const others = cluster.running().filter((number) => number !== stopped);
    await cluster.restart(stopped);
    await Promise.all(
      others.map((number) => cluster.stop(number, signal).then(() => cluster.restart(number))),
    );
    deployed = versions.length - 1;
  }

  async function upgrade() {
    const ids = orders
      .filter(({ id, isUpgraded, result }) => id && isUpgraded && !result)
      .map(({ id }) => id);
    const { stdout, stderr } = await cluster.spexc(["runs", "upgrade", ...ids, "--json", ...upgradeFlags]);
    expect(stdout, stderr).toContain("upgrades");
    for (const { id, reason } of JSON.parse(stdout).upgrades) {
      if (reason === undefined) orders.find((order) => order.id === id).versions = versions.slice(-1);
      seen[reason === undefined ? "upgraded" : "kept"] += 1;
    }
  }

  const limit = pLimit(CLIENTS);
  const plans = rounds.map((round, index) => {
    const due = orders.filter(({ startsIn, paysIn, answersIn }) =>
      [startsIn, paysIn, answersIn].includes(index),
    );
    return { ...round, due: shuffled(due), after: below(due.length / 2) };
  });
  for (const [index, round] of plans.entries()) {
    const actions = round.due.map((order) => limit(() => act(order, index)));
    const acted = Promise.all(actions);
    const disrupt = async () => {
      // The last call of one kind may come before any given action has ended.
      if (!round.during) await actions[round.after];
      const stopped = await interrupt(round, Promise.allSettled(actions));
      await (round.edit ? deploy(round, stopped).then(upgrade) : cluster.restart(stopped));
    };
    await Promise.all([acted, disrupt()]);
  }

  for (const order of orders) {
    const all = ledger.callsOf(order.n);
    const shown = JSON.stringify({ order, all });
    // Only a call that a killed process had in flight is made again, and then with its key. A shipment never is.
    const calls = all.filter(({ kind, text, by, key }, index) => {
      const next = all[index + 1];
      const isRepeated = next?.text === text && next.key === key && next.by !== by;
      return !(isRepeated && kind !== "ship" && cluster.wasKilled(by));
    });
    const replyTo = (kind) => calls.find((call) => call.kind === kind)?.reply;
    expect(
      order.versions.map((version) => expectedOf(order, version, replyTo)),
      shown,
    ).toContainEqual({ calls: calls.map(({ text }) => text), result: order.result });
  }
  const keys = orders.flatMap(({ n }) => [...new Set(ledger.callsOf(n).flatMap(({ key }) => key ?? []))]);
  expect([keys.length, new Set(keys).size]).toEqual([2 * runs, 2 * runs]);
  expect(cluster.log().match(/^error.*/gm)).toBeNull();
  return Object.keys(seen).filter((what) => seen[what] > 0);
}

function deferred() {
  let resolve;
  return { promise: new Promise<number>((given) => (resolve = given)), resolve };
}
