import { existsSync, readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { lastText } from "../../../support/model-server.js";
import { workflow } from "../../../support/project.js";
import { task, tool } from "../../../support/runs.js";
import { eventually, until } from "../../../support/waiting.js";
import { deployment } from "./support.js";

const NOTE = { set_variable: { name: "note", value: 1 } };

const shop = (mark) => `import { appendFileSync, existsSync } from "node:fs";
export async function charge(what: string): Promise<string> {
  appendFileSync("ledger.txt", what + "\\n");
  while (existsSync("hold")) await new Promise((resume) => setTimeout(resume, 20));
  return "${mark}";
}`;

const order = (name, prompt, ...first) =>
  workflow(
    [
      ...first,
      task(prompt, { save_as: "draft" }),
      tool("charge", { what: `${name} {{draft}}` }),
      { input: { prompt: "Ship?", save_as: "said" } },
      tool("charge", { what: `${name} {{said}}` }, { save_as: "mark" }),
      { return: "{{mark}}" },
    ],
    { name, tools: ["shop.ts"] },
  );

test("a run ends on its own program, unless it is upgraded, and its version then goes", async (context) => {
  const names = ["moved", "reworded", "removed"];
  const app = await deployment(context, {
    "shop.ts": shop("old"),
    ...Object.fromEntries(names.map((name) => [`${name}.yaml`, order(name, "draft")])),
  });
  const versions = () => readdirSync(app.path(".spexc/server/runs.versions"));
  const first = await app.start();
  const ids = {};
  for (const name of names) ids[name] = (await first.post(`/v1/workflows/${name}/runs?wait=60`, {})).body.id;
  await first.stop();
  expect(await app.spexc(["runs", "upgrade"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no server"),
  });

  app.write("shop.ts", shop("new"));
  app.write("moved.yaml", order("moved", "draft", NOTE));
  app.write("reworded.yaml", order("reworded", "another draft"));
  rmSync(app.path("removed.yaml"));
  const second = await app.start();
  const dry = JSON.parse((await app.spexc(["runs", "upgrade", "--dry-run", "--json"])).stdout);
  expect(dry.upgrades.map(({ reason }) => reason === undefined)).toEqual([true, false, false]);
  // A run that had moved would not be listed again.
  const { code, stdout } = await app.spexc(["runs", "upgrade"]);
  expect([code, ...stdout.trim().split("\n")]).toEqual([
    1,
    `run ${ids["moved"]} of moved: upgraded`,
    expect.stringMatching(/of reworded: stays: .* step 1\b.* side effect of step 2 \(charge\)$/),
    expect.stringMatching(/of removed: stays: the server does not have/),
  ]);

  const results = [];
  for (const name of names)
    results.push(
      (await second.post(`/v1/runs/${ids[name]}/answer?wait=60`, { id: "3#1", text: "yes" })).body.result,
    );
  expect(results).toEqual(["new", "old", "old"]);
  expect(app.requests.map(lastText)).toEqual(["draft", "draft", "draft"]);
  expect(app.read("ledger.txt")).toBe(
    ["<draft>", "yes"].flatMap((what) => names.map((name) => `${name} ${what}\n`)).join(""),
  );
  await eventually(() => expect(versions()).toHaveLength(2));
});

test("SIGTERM lets a tool finish, so the next server needs no person", async (context) => {
  const app = await deployment(context, {
    "shop.ts": shop("old"),
    "order.yaml": order("order", "draft"),
    hold: "",
  });
  const first = await app.start();
  const { id } = (await first.post("/v1/workflows/order/runs", {})).body;
  await until(() => existsSync(app.path("ledger.txt")));
  const stopped = first.stop("SIGTERM");
  await until(() => first.log().includes("Stopping"));
  rmSync(app.path("hold"));
  expect((await stopped).code).toBe(0);

  const { body } = await (await app.start()).get(`/v1/runs/${id}?wait=60`);
  expect([body.questions, app.read("ledger.txt")]).toMatchObject([[{ prompt: "Ship?" }], "order <draft>\n"]);
});

test("SIGTERM lets a chatbot's function finish, and the next server ends the turn", async (context) => {
  const steps = [
    { bot: "Pay?" },
    "user",
    { call: "charge", args: [{ what: "fee" }] },
    { bot: "Paid" },
    "user",
  ];
  const app = await deployment(context, {
    "shop.ts": shop("old"),
    "desk.yml": stringify({ tools: ["shop.ts"], main: { type: "flow agent", steps } }),
    hold: "",
  });
  const say = (server, message) =>
    server.post("/v1/chat", { sender: "ann", message }, { "idempotency-key": message });
  const first = await app.start();
  await say(first, "/init");
  const cutOff = say(first, "yes").catch(() => {});
  await until(() => existsSync(app.path("ledger.txt")));
  const stopped = first.stop("SIGTERM");
  await until(() => first.log().includes("Stopping"));
  rmSync(app.path("hold"));
  expect((await stopped).code).toBe(0);
  await cutOff;

  const { body } = await say(await app.start(), "yes");
  expect([body, app.read("ledger.txt")]).toMatchObject([[{ text: "Paid" }], "fee\n"]);
});

test("a chatbot's flow ends on its own program, unless its steps are the same in the new one", async (context) => {
  const bot = (question, mark) => ({
    "desk.yml": stringify({
      tools: ["marks.ts"],
      main: { type: "flow agent", steps: [{ call: "first" }, { call: "second" }] },
      first: {
        type: "flow agent",
        steps: [{ bot: question }, "user", { call: "mark" }, { bot: "${mark.text}" }],
      },
      second: {
        type: "flow agent",
        steps: [{ bot: "More?" }, "user", { call: "mark" }, { bot: "${mark.text}" }],
      },
    }),
    "marks.ts": `export function mark(): { text: string } { return { text: "${mark}" }; }`,
  });
  const app = await deployment(context, bot("Keep it?", "old"));
  const say = async (server, sender, message = "yes") =>
    (await server.post("/v1/chat", { sender, message })).body.map(({ text }) => text);
  const first = await app.start();
  for (const sender of ["early", "late"]) await say(first, sender, "/init");
  await say(first, "late");
  await first.stop();

  for (const [path, text] of Object.entries(bot("Cancel it?", "new"))) app.write(path, text);
  const second = await app.start();
  expect(
    JSON.parse((await app.spexc(["runs", "upgrade", "--json"])).stdout).upgrades.toSorted((a, b) =>
      a.id.localeCompare(b.id),
    ),
  ).toEqual([
    {
      kind: "conversation",
      id: "web/early",
      program: "desk",
      reason: expect.stringContaining("steps of first"),
    },
    { kind: "conversation", id: "web/late", program: "desk" },
  ]);
  expect([await say(second, "late"), await say(second, "early")]).toEqual([["new"], ["old", "More?"]]);
  expect([await say(second, "early"), await say(second, "early", "/init")]).toEqual([
    ["old"],
    ["Cancel it?"],
  ]);
  await eventually(() => expect(readdirSync(app.path(".spexc/server/chats/desk/versions"))).toHaveLength(1));
});
