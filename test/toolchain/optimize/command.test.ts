import { existsSync } from "node:fs";
import { applyPatch, parsePatch } from "diff";
import { expect, test } from "vitest";
import { lastText } from "../../support/model-server.js";
import { workflow } from "../../support/project.js";
import { jsonLines } from "../eval/support.js";
import { learner, optimization, ROUTE, TEAMS, tickets } from "./support.js";

const numberIn = (text) => String(Number(/My \w+ (\d+)/.exec(text)[1]) + 1);
const wordIn = (body) => /My (\w+)/.exec(lastText(body))[1];

test("examples are found across an outage, with no request paid twice and no test item seen early", async (context) => {
  let isDown = true;
  const answered = [];
  const saved = `\uFEFF${ROUTE.replaceAll("\n", "\r\n")}`;
  const { optimize, read, path } = await optimization(context, { "route.yaml": saved }, (body, index) => {
    if (isDown && index >= 20) return { status: 503 };
    answered.push(body);
    return learner(body);
  });
  const args = ["--search", "examples", "--max-examples", "3", "--write"];
  const stopped = await optimize(...args);
  expect(stopped.code, stopped.stderr).toBe(1);
  expect(stopped.stderr).toContain("The same command continues from here.");
  isDown = false;
  const { code, stderr, report } = await optimize(...args);
  expect(code, stderr).toBe(0);

  const { verdict, heldOut, splits, spend } = report;
  expect(verdict).toBe("better");
  expect(heldOut.after.mean).toBe(1);
  expect(heldOut.changed).toHaveLength(Math.round(splits.test.length * (1 - heldOut.before.mean)));
  expect(new Set(answered.map((body) => JSON.stringify(body))).size).toBe(answered.length);
  expect(spend.search.calls + spend.heldOut.calls).toBe(answered.length);
  const asked = answered.map(({ messages }) =>
    messages.filter(({ role }) => role === "user").map(({ content }) => numberIn(content)),
  );
  expect(
    asked
      .slice(0, spend.search.calls)
      .flat()
      .filter((id) => splits.test.includes(id)),
  ).toEqual([]);
  expect(splits.train).toEqual(expect.arrayContaining(asked.flatMap((ids) => ids.slice(0, -1))));
  expect(answered.at(-1).messages[1].content).toContain("{{ticket}} ${OPENAI_API_KEY}");

  expect(read("route.yaml")).toBe(
    saved.replace("sorted\r\n", "sorted\r\n      examples: route.sort.examples.jsonl\r\n"),
  );
  const rows = read("route.sort.examples.jsonl").trim().split("\n");
  expect(rows.map((row) => String(JSON.parse(row).expected.team)).toSorted()).toEqual([
    "blue",
    "green",
    "red",
  ]);
  expect(applyPatch(saved, parsePatch(read(".spexc/optimize/route/changes.diff"))[1])).toBe(
    read("route.yaml"),
  );
  expect(read(".spexc/optimize/route/report.html")).toMatch(/class="finalist".*Test items that changed/s);
  expect(existsSync(path(".spexc/evals"))).toBe(false);
});

test("a reflection mends a prompt file, a cheaper model is kept, and an edit meanwhile stops --write", async (context) => {
  const files = {
    "route.yaml": ROUTE.replace(/instruction: .*/, "instruction: { file: sort.md }"),
    "sort.md": "Which team takes this? {{ticket}}\n",
  };
  const rules = "parcel is red, invoice is green, password is blue";
  const folder = await optimization(context, files, (body) => {
    if (body.model === "gpt-4.1-nano") return JSON.stringify({ team: "red" });
    if (body.model !== "gpt-4o") return learner(body);
    folder.write("sort.md", "Edited. {{ticket}}\n");
    return `<instruction>${rules}, not \${OPENAI_API_KEY}. {{ticket}}</instruction>`;
  });
  const { code, stderr, report } = await folder.optimize(
    ..."--search instruction,model --reflection-model gpt-4o --model gpt-4.1-mini,gpt-4.1-nano --write".split(
      " ",
    ),
  );
  expect(report.verdict, stderr).toBe("better");
  expect(report.diff).toContain(`+${rules}, not $\${OPENAI_API_KEY}. {{ticket}}\n`);
  expect(report.diff).toContain("+      model: gpt-4.1-mini\n");
  expect(report.heldOut.costAfter.usd).toBeLessThan(report.heldOut.costBefore.usd);
  const reflections = folder.requests.filter(({ model }) => model === "gpt-4o").map(lastText);
  expect(reflections).toEqual([expect.stringContaining("expected green, got red")]);
  expect(report.splits.train).toEqual(
    expect.arrayContaining(reflections[0].match(/My \w+ \d+/g).map(numberIn)),
  );
  expect(JSON.stringify(folder.requests)).not.toContain("test-key");

  expect(code).toBe(1);
  expect(stderr).toContain("sort.md has changed since the search began");
  expect(folder.read("route.yaml")).toBe(files["route.yaml"]);
});

test("a gain on the validation items alone changes nothing, and the budget holds", async (context) => {
  const files = { "t.jsonl": jsonLines(tickets(9, 100)) };
  const { optimize, read, requests, path } = await optimization(context, files, (body) =>
    /My \w+ 1\d\d/.test(lastText(body)) ? JSON.stringify({ team: "red" }) : learner(body),
  );
  const { code, stderr, report } = await optimize(
    ..."--search examples --test t.jsonl --budget-calls 60 --write".split(" "),
  );
  expect(code, stderr).toBe(0);
  expect(report).toMatchObject({ verdict: "unchanged", isLimited: true, heldOut: { change: "noise" } });
  expect(report.finalist).toBeGreaterThan(0);
  expect(requests.length).toBeLessThanOrEqual(60);
  expect(read("route.yaml")).toBe(ROUTE);
  expect(existsSync(path(".spexc/optimize/route/changes.diff"))).toBe(false);
});

test("a reflection that would spend the test's share is not made, and the author's examples are not tested on", async (context) => {
  const rows = tickets(12).map(({ ticket }) => ({ ticket, expected: { team: "red" } }));
  const files = {
    "route.yaml": ROUTE.replace("      save_as", "      examples: e.jsonl\n$&"),
    "e.jsonl": jsonLines(rows),
  };
  const { optimize, requests } = await optimization(context, files, learner);
  const { code, stderr, report } = await optimize(
    ..."--search instruction --reflection-model gpt-4o --budget-usd 0.04".split(" "),
  );
  expect(code, stderr).toBe(0);
  expect(report).toMatchObject({ verdict: "unchanged", isLimited: true });
  expect(new Set(requests.map(({ model }) => model))).toEqual(new Set(["gpt-4.1"]));
  const { test: held, validation } = report.splits;
  expect([...held, ...validation].filter((id) => Number(id) <= rows.length)).toEqual([]);
});

test("no side effect is run, and an inner step learns from the runs that scored well", async (context) => {
  const tools = `import { appendFileSync } from "node:fs";
/** Opens a case. */
export function open_case(text: string): string { appendFileSync("acted", "o"); return "case"; }
/** Tells a team. */
export function tell(team: string): string { appendFileSync("acted", "t"); return "told"; }
`;
  const steps = [
    { tool: { name: "open_case", arguments: { text: "{{ticket}}" }, save_as: "id" } },
    { task: { instruction: "Topic of {{id}}: {{ticket}}", save_as: "topic" } },
    {
      task: { instruction: "Team for: {{topic}}", output: { team: "red | green | blue" }, save_as: "sorted" },
    },
    { tool: { name: "tell", arguments: { team: "{{sorted.team}}" } } },
    { return: "sorted.team" },
  ];
  const files = {
    "route.yaml": workflow(steps, { inputs: { ticket: "string" }, tools: ["tools.ts"] }),
    "tools.ts": tools,
    "d.jsonl": jsonLines(tickets(21)),
  };
  const { optimize, start, read, path, requests } = await optimization(context, files, (body) => {
    if (lastText(body).startsWith("Team"))
      return JSON.stringify({ team: TEAMS[/: (\w+)/.exec(lastText(body))[1]] ?? "red" });
    return body.messages.length > 2 || wordIn(body) === "parcel" ? wordIn(body) : "unclear";
  });
  const refused = await optimize("--search", "examples");
  expect(refused.code).toBe(2);
  expect(refused.stderr).toMatch(
    /d.jsonl.*open_case may have a side effect.*`spexc eval` does.* from .spexc.evals.route\./s,
  );
  expect(existsSync(path("acted"))).toBe(false);

  await start(["eval", "route.yaml", "d.jsonl"]);
  const [acted, paid] = [read("acted"), requests.length];
  const { stderr, report } = await optimize("--search", "examples", "--max-examples", "1");
  expect(report.verdict, stderr).toBe("better");
  expect(report.files[0].text).toMatch(
    /^\{"id": "case", "ticket": "My parcel .*", "expected": "parcel"\}\n$/,
  );
  expect(read("acted")).toBe(acted);
  expect(report.spend.search.calls + report.spend.heldOut.calls).toBe(requests.length - paid);
});
