import { expect, test } from "vitest";
import { SDK_ENV } from "../temporal/servers.mjs";
import { sharedTemporal } from "../temporal/support.js";
import { soak } from "./soak.js";

const SERVE = ["serve", ".", "--port", "0"];
const NETWORK = ["--allow-host", "127.0.0.1"];
/** The test would prove little without these. */
const ALL_CASES = ["upgraded", "kept", "doubts"];
/** Each wait has a limit of its own. */
const UNHURRIED = { timeout: 3_600_000 };
const runsOr = (usual) => Number(process.env.SPEXC_SOAK_RUNS ?? usual);
const temporalFor = sharedTemporal();

test("one server loses no run and repeats no effect", UNHURRIED, async (context) => {
  const server = { args: [...SERVE, ...NETWORK], ready: /^Listening/m };
  expect(await soak(context, runsOr(1000), [server])).toEqual(ALL_CASES);
});

test("two workers behind a replica lose no run and repeat no effect", UNHURRIED, async (context) => {
  const { address, store } = await temporalFor(context);
  const flags = ["--temporal", address, "--store", store];
  const worker = { args: ["worker", ".", ...flags, ...NETWORK], ready: /^Serving/m, env: SDK_ENV };
  const replica = { args: [...SERVE, ...flags], ready: /^Listening/m, env: SDK_ENV };
  expect(await soak(context, runsOr(100), [replica, worker, worker], ["--store", store])).toEqual(ALL_CASES);
});
