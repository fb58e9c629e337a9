import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { Masking } from "../../../toolchain/saved-runs/masking.js";
import { contentsSeen, DOCS, READ_EACH, SCANS } from "../../support/documents.js";
import { lastText } from "../../support/model-server.js";
import { ROOT } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { task, tool } from "../../support/runs.js";

const [KEY, PASSWORD, OWN] = ["sk-Zx81kQp0Lm4Tb7Rw5Yh2", "correct-horse-9", "Qm3Vt8Lw1Xc6Nb4Z"];

const TOOLS = `/** Finds an account. */
export function account({ name }: { name: string }): { owner: string; access_token: string } {
  return { owner: name, access_token: "t0k3n-of-" + name };
}`;
const STEPS = [
  task("Sort {{message}} for ${REGION}", {
    name: "sort",
    output: { topics: "string[]" },
    save_as: "sorted",
  }),
  {
    for_each: {
      variable: "topic",
      in: "sorted.topics",
      collect: "notes",
      steps: [task("Look up {{topic}}", { name: "note", enabled_tools: ["account"] })],
    },
  },
  { input: { prompt: "Send it?", save_as: "consent" } },
  tool("fs_write", { path: "notes.txt", content: "{{notes}}" }),
  { return: { notes: "{{notes}}", consent: "{{consent}}", echo: "{{message}}" } },
];
const DESK = workflow(STEPS, {
  tools: ["tools.ts"],
  inputs: { message: "string", password: "string" },
  config: { enabled_tools: ["fs_write", "account"] },
});

const desk = (body) => {
  const text = lastText(body);
  if (text.startsWith("Sort")) return '{"topics": ["no", "010"]}';
  if (body.messages.at(-1).role === "tool") return `Found ${text}`;
  return { call: ["a", "b"].map((name) => ({ name: "account", arguments: { name } })) };
};

test("a run becomes a test that passes without the run, has no secret, and fails on a changed program", async (context) => {
  const original =
    "\uFEFF# Ours\r\ntests:\r\n  - name: lacks its inputs\r\n    expect: { failure: message }\r\n";
  const user = project(context, {
    "desk.yaml": DESK,
    "tools.ts": TOOLS,
    "desk.test.yaml": original,
    ".env": `SHOP_TOKEN=${OWN}`,
  });
  const server = await user.serve(desk);
  const inputs = [
    "--param",
    `message=My key is ${KEY}. Log in with ${PASSWORD} or ${OWN}`,
    "--param",
    `password=${PASSWORD}`,
  ];
  const ran = await user.spexc(["run", "desk.yaml", "--run-dir", "run", ...inputs], {
    env: { ...server.env, REGION: "north" },
    stdin: "yes\n",
  });
  expect(ran.code, ran.stderr).toBe(0);

  const saved = await user.spexc(["runs", "save", "run", "desk.test.yaml", "--name", "two topics"]);
  expect(saved.code, saved.stderr).toBe(0);
  const text = user.read("desk.test.yaml");
  expect(text.startsWith(original)).toBe(true);
  expect([KEY, PASSWORD, OWN, "t0k3n"].filter((secret) => text.includes(secret))).toEqual([]);
  expect(parse(text).tests[1]).toMatchObject({
    env: { REGION: "north" },
    expect: { tool_calls: { account: 4 } },
  });

  user.write("desk.yaml", DESK.replace('echo: "{{message}}"', "echo: none"));
  const stale = await user.spexc(["runs", "save", "run", "desk.test.yaml"]);
  expect([stale.code, user.read("desk.test.yaml")]).toEqual([2, text]);
  expect(stale.stderr).toContain("does not go the same way");
  user.write("desk.yaml", DESK);
  rmSync(user.path("run"), { recursive: true });
  const tested = await user.spexc(["test", "--strict"]);
  expect(tested.code, tested.stdout).toBe(0);
});

test("a run with files and a failed item becomes a new test file with no rule to spare", async (context) => {
  const user = project(context, join(ROOT, "workflows/invoices"));
  user.write("replies.json", JSON.stringify({ read: parse(user.read("invoices.test.yaml"))["x-invoice"] }));
  rmSync(user.path("invoices.test.yaml"));
  const inputs = ["--param", "docs=samples/broken.pdf,samples/text.pdf", "--param", "buyer=B"];
  await user.spexc(["run", "invoices.yaml", ...inputs, "--replies", "replies.json", "--run-dir", "run"]);
  const saved = await user.spexc(["runs", "save", "run", "invoices.test.yaml"]);
  expect(saved.code, saved.stderr).toBe(0);
  expect(parse(user.read("invoices.test.yaml")).tests).toMatchObject([
    {
      replies: [{ step: "read", say: { number: "00417" } }],
      expect: { failed_items: [{ item: "broken.pdf" }] },
    },
  ]);
});

test("a server's run in a store becomes a row with its files, which eval scores", async (context) => {
  const user = project(context, {
    "read.yaml": workflow(READ_EACH, DOCS),
    ...SCANS,
    "data/d.jsonl": '{"docs":"../scans/p2.txt","answer":["DOC_2"]}',
  });
  const server = await user.serve(contentsSeen);
  const place = ["--store", "store", "--run-dir", ".spexc/server/runs/r1"];
  const ran = await user.spexc(["run", "read.yaml", "--param", "docs=scans", ...place], { env: server.env });
  expect(ran.code, ran.stderr).toBe(0);
  const save = () =>
    user.spexc(["runs", "save", "r1", "data/d.jsonl", "--store", "store", "--name", "march"]);
  expect(await save()).toMatchObject({ code: 0 });
  expect(await save()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("d.jsonl:2 has the id march"),
  });
  expect(readdirSync(user.path("data/d.files"))).toEqual(["march"]);

  rmSync(user.path("store"), { recursive: true });
  const { stdout } = await user.spexc(["eval", "read.yaml", "data/d.jsonl", "--json"], { env: server.env });
  expect(JSON.parse(stdout).items).toMatchObject([
    { id: "1", trials: [{ score: 1 }] },
    { id: "march", expected: ["DOC_2", "DOC_10", "DOC_1"], trials: [{ score: 1 }] },
  ]);
});

test.for([
  ["Authorization: Bearer 9f8e7d6c5b4a39281706", "Authorization: Bearer ${SECRET_1}"],
  ["at postgres://app:s3cr3tpw@db/x.", "at postgres://app:${SECRET_1}@db/x."],
  ['{"api_key": "plainwords"}', '{"api_key": "${SECRET_1}"}'],
  [`key:${KEY}.`, "key:${SECRET_1}."],
  ["a\n-----BEGIN RSA PRIVATE KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----\nb", "a\n${SECRET_1}\nb"],
  [
    "Order cus_NffrFeUfNV2Hib1234 needs Basic understanding",
    "Order cus_NffrFeUfNV2Hib1234 needs Basic understanding",
  ],
])("masks %j", ([text, masked]) => {
  expect(new Masking({}, [text], []).value(text)).toBe(masked);
});

test("a file that cannot be masked is refused if it holds a secret", () => {
  const masking = new Masking({ SHOP_TOKEN: OWN }, [], []);
  expect(String(masking.file("a.txt", Buffer.from(`is ${OWN}`)))).toBe("is ${SHOP_TOKEN}");
  expect(() => masking.file("a.pdf", Buffer.from(`%PDF ${OWN}`))).toThrow("holds a secret");
});

test("a row has a column for each field if the other rows do", async (context) => {
  const steps = [task("Route {{ticket}}", { output: { team: "string", reason: "string" } })];
  const user = project(context, {
    "route.yaml": workflow(steps, { inputs: { ticket: "string" } }),
    "d.jsonl": '{"ticket": "a", "Team": "tech", "source": "mail"}\n',
  });
  const { env } = await user.serve(() => '{"team": "tech", "reason": "A crash"}');
  await user.spexc(["run", "route.yaml", "--param", "ticket=b", "--run-dir", "run"], { env });
  const saved = await user.spexc(["runs", "save", "run", "d.jsonl"]);
  expect(saved.stderr).toContain("Add what the other rows also have: source.");
  const { code, stdout } = await user.spexc(["eval", "route.yaml", "d.jsonl", "--fields", "--json"], { env });
  expect(code).toBe(0);
  expect(JSON.parse(stdout).items.map(({ expected }) => expected)).toEqual([
    { team: "tech" },
    { team: "tech" },
  ]);
});
