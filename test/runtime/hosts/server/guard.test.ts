import { Hono } from "hono";
import { expect, test } from "vitest";
import { guard } from "../../../../runtime/hosts/server/guard.js";

const token = "a-token-that-is-long-enough";
const LOCAL = { host: "127.0.0.1" };
const OPEN = { host: "0.0.0.0", token };
const bearer = { host: "api.example", authorization: `Bearer ${token}` };

async function statusOf(access, headers, query = "") {
  const app = new Hono().use(guard(access)).get("/", (context) => context.text("in"));
  return (await app.request(`/${query}`, { headers })).status;
}

test.for([
  [LOCAL, { host: "localhost:5001" }, 200],
  [LOCAL, { host: "127.0.0.1:5001", origin: "http://127.0.0.1:5001" }, 200],
  [LOCAL, { host: "[::1]:5001" }, 200],
  [LOCAL, {}, 403],
  [LOCAL, { host: "rebound.example:5001", origin: "http://rebound.example:5001" }, 403],
  [LOCAL, { host: "127.0.0.1.example" }, 403],
  [LOCAL, { host: "localhost:5001", origin: "http://localhost:3000" }, 403],
  [LOCAL, { host: "localhost:5001", origin: "null" }, 403],
  [LOCAL, { host: "localhost:5001", "x-forwarded-for": "203.0.113.9" }, 403],
  [
    { ...LOCAL, origins: ["https://shop.example"] },
    { host: "localhost", origin: "https://shop.example" },
    200,
  ],
  [{ ...LOCAL, token }, { host: "localhost" }, 401],
  [OPEN, bearer, 200],
  [OPEN, { ...bearer, origin: "https://api.example" }, 200],
  [OPEN, { ...bearer, origin: "https://other.example" }, 403],
  [OPEN, { ...bearer, authorization: `Bearer ${token}x` }, 401],
])("%j answers %j with %i", async ([access, headers, status]) => {
  expect(await statusOf(access, headers)).toBe(status);
});

test("the token may come in the query", async () => {
  expect(await statusOf(OPEN, { host: "api.example" }, `?access_token=${token}`)).toBe(200);
  expect(await statusOf(OPEN, { host: "api.example" }, "?access_token=")).toBe(401);
});

test("no server is open to the network without a good token", () => {
  for (const host of ["0.0.0.0", "::", "", "192.0.2.1", "api.example"])
    expect(() => guard({ host })).toThrow("set SPEXC_TOKEN");
  for (const short of ["", "secret"]) expect(() => guard({ ...OPEN, token: short })).toThrow("at least 16");
});
