import { appendFileSync, truncateSync } from "node:fs";
import { pipeline } from "node:stream";
import { createGzip } from "node:zlib";
import { describe, expect, test } from "vitest";
import { readEnvFile } from "../../../runtime/files/env.js";
import { readMapFile } from "../../../runtime/hosts/setup/data-file.js";
import { checkFiles, runFiles } from "../../support/memory.js";
import { project, workflow } from "../../support/project.js";

/** Work that is not refused in time ends the process. */
const CAPPED = { NODE_OPTIONS: "--max-old-space-size=512" };
const ASK = workflow([{ task: { instruction: "Hi" } }]);

const nested = (levels, inner = "") => "[".repeat(levels) + inner + "]".repeat(levels);
const chained = (count, first, next) =>
  Array.from(
    { length: count },
    (_, index) => `a${index}: &a${index} ${index ? next(`*a${index - 1}`) : first}\n`,
  ).join("");
const tenfold = (alias) => `[${Array.from({ length: 10 }, () => alias).join(", ")}]`;

const YAML: [string, () => string, RegExp][] = [
  ["brackets", () => `a: ${nested(1e6)}`, /more than 200 levels/],
  ["dashes", () => `a:\n ${"- ".repeat(1e6)}x`, /more than 200 levels/],
  [
    "nesting by aliases",
    () => chained(40, "x", (alias) => nested(150, alias)),
    /more than 200 levels|Aliases expand to/,
  ],
  ["aliases of lists", () => chained(12, "[x]", tenfold), /Aliases expand to/],
  ["aliases of text", () => chained(4, "x".repeat(1e5), tenfold), /more than 16000000 characters/],
  ["merges", () => chained(40, "{k: 1}", (alias) => `{<<: [${alias}, ${alias}]}`), /Aliases expand to/],
];

describe("YAML past a limit is refused", () => {
  test.for(YAML)("in a program: %s", ([, text, refusal]) => {
    expect(checkFiles(ASK + text()).found).toMatchObject([
      { code: "limit-exceeded", message: expect.stringMatching(refusal) },
    ]);
    expect(checkFiles({ "agents.yml": `main:\n  type: flow agent\n${text()}` }, "agents.yml").report).toMatch(
      refusal,
    );
  });

  test.for([...YAML, ["a cycle", () => "a: &a [*a]", /has the anchor `a`/]] as typeof YAML)(
    "in a data file: %s",
    async ([, text, refusal], context) => {
      await expect(readMapFile(project(context, { p: text() }).path("p"))).rejects.toThrow(refusal);
    },
  );

  test("but not just within it", () => {
    const steps = [{ task: { instruction: "{{a}}" } }];
    expect(checkFiles(`${workflow(steps)}parameters: {a: ${nested(198)}}`).report).toBe("");
  });
});

test("a huge file is refused within a cap on memory", async (context) => {
  const user = project(context, {
    "wide.yaml": `${ASK}parameters: {a: [${"1,".repeat(5e6)}]}`,
    "long.yaml": ASK,
  });
  truncateSync(user.path("long.yaml"), 3e9);
  const { code, stdout } = await user.spexc(["check", "."], { env: CAPPED });
  expect(code).toBe(1);
  expect(stdout).toMatch(/more than 16000000 characters[^]*more than 2000000 tokens/);
  await expect(readMapFile(user.path("long.yaml"))).rejects.toThrow("more than 16 MB");
  expect(() => readEnvFile(user.path("long.yaml"), {})).toThrow("more than 1 MB");
});

test("a huge file of line endings is refused before they are worked on", async (context) => {
  const tools = '/** One. */\nexport function one(): number { return 1; }\nimport "./long.js";';
  const user = project(context, {
    "long.yaml": ASK,
    "long.ts": "export {};",
    "long.csv": "text,answer",
    "wide.csv": `text,answer\n${",".repeat(2e7)}`,
    "tools.ts": tools,
    "ask.yaml": workflow([{ task: { instruction: "{{text}}" } }], { inputs: { text: "string" } }),
    "tooled.yaml": workflow([{ tool: { name: "one" } }], { tools: ["tools.ts"] }),
  });
  for (const name of ["long.yaml", "long.ts", "long.csv"]) appendFileSync(user.path(name), "\r".repeat(6e7));
  const said = async (...args) => {
    const { stdout, stderr } = await user.spexc(args, { env: CAPPED });
    return stdout + stderr;
  };
  expect(await said("check", ".")).toMatch(
    /16000000 characters[^]*long\.ts[^]*16000000 characters[^]*long\.yaml/,
  );
  expect(await said("eval", "ask.yaml", "long.csv")).toContain("long.csv: it has more than 5000000 lines");
  expect(await said("eval", "ask.yaml", "wide.csv")).toContain(
    "wide.csv:2: this line has more than 16000000",
  );
});

test("a file that tells no size is refused once it passes the limit", async () => {
  await expect(readMapFile("/dev/zero")).rejects.toThrow("more than 16 MB");
});

test.for([`workflow:\n${"#".repeat(80)}\nkey: [`, `agent: [${"\n".repeat(1e6)}`])(
  "broken YAML of another kind is ignored without backtracking: %#",
  async (text, context) => {
    const user = project(context, { "other.yaml": text, "ask.yaml": ASK });
    expect((await user.spexc(["check", "."])).code).toBe(0);
  },
);

test("variables of .env cannot double without end", (context) => {
  const path = project(context, { ".env": `A=x\n${"A=$A$A\n".repeat(60)}` }).path(".env");
  expect(() => readEnvFile(path, {})).toThrow(".env:21: A expands to more than 1000000 characters");
});

const set = (value, name = "x") => ({ set_variable: { name, value } });

test("the compiler refuses too long a chain of modules or operators, and too many computed names", () => {
  const files = Array.from({ length: 120 }, (_, index) => [
    `m${index}.yaml`,
    workflow([{ call: { module: `m${index + 1}.yaml` } }]),
  ]);
  expect(checkFiles(Object.fromEntries(files), "m0.yaml").report).toMatch("more than 100 deep");
  for (const condition of [`${"(".repeat(5e4)}1`, `${"not ".repeat(5e4)}1`, `${"1 + ".repeat(5e4)}1`])
    expect(checkFiles(workflow([{ if: { condition, then: [set(1)] } }])).report).toMatch(/^error.*100/);
  const loop = (variable, steps) => ({ for_each: { variable, in: "range(50)", steps } });
  expect(
    checkFiles(workflow([loop("a", [loop("b", [{ task: { instruction: "Hi", save_as: "r{{a}}_{{b}}" } }])])]))
      .report,
  ).toMatch(/^error/);
});

test.for([
  ["range(10 ** 9)", 1],
  ["[[1] * 100000] * 100000", 1],
  ["'ab' * 10 ** 9", 1],
  ["('a' * 100000).replace('a', 'b' * 5000)", 1],
  ["('a' * 100000).join(['b'] * 100000)", 1],
  ["Twice: {{x}} {{x}}", 60],
  ["[{{x}}, {{x}}]", 60],
  ["[{{x}} for i in range(100)]", 60],
  ["[{{x}}] + [{{x}}]", 60],
] as const)("%s is refused", async ([value, rounds]) => {
  const loop = { for_each: { variable: "round", in: `range(${rounds})`, steps: [set(value)] } };
  const { error } = await runFiles(workflow([set("start"), loop, { return: "x" }]));
  expect(error).toBe("the result would have more than 10000000 items and characters");
});

test.for(["stream", "gzip"])(
  "a reply without end is refused, and not asked for again: %s",
  async (form, context) => {
    const piece = "x".repeat(2 ** 20);
    const event = `data: ${JSON.stringify({ choices: [{ delta: { content: piece } }] })}\n\n`;
    function* endless() {
      for (;;) yield form === "gzip" ? piece : event;
    }
    const respond = (response) => {
      response.writeHead(
        200,
        form === "gzip" ? { "content-encoding": "gzip" } : { "content-type": "text/event-stream" },
      );
      pipeline(
        [endless(), ...(form === "gzip" ? [createGzip({ level: 1 })] : []), response] as never,
        () => {},
      );
    };
    const run = await project(context, { "workflow.yaml": ASK }).run(() => ({ respond }), { env: CAPPED });
    expect(run.message).toContain("its reply has more than 80 MB");
    expect(run.requests).toHaveLength(1);
  },
);

test("a tool's result that is too large is an error, and stays out of the journal", async (context) => {
  const user = project(context, {
    "workflow.yaml": workflow([{ tool: { name: "flood", save_as: "x" } }, { return: "x" }], {
      tools: ["tools.ts"],
    }),
    "tools.ts": "/** Floods. */\nexport function flood(): string { return 'x'.repeat(2e7); }",
  });
  const run = await user.run(undefined, { args: ["--run-dir", "run"], env: CAPPED });
  expect(run.message).toContain("its result has more than 16000000 items and characters");
  expect(user.read("run/journal.jsonl").length).toBeLessThan(10_000);
});

test.for(["[[a for a in range(9999)] for b in range(99999)]", "[range(999999) for b in range(99999)]"])(
  "%s is refused within a cap on memory",
  async (value, context) => {
    const steps = [{ set_variable: { name: "grid", value } }, { return: "grid" }];
    const user = project(context, { "workflow.yaml": workflow(steps) });
    const { code, stderr } = await user.node([await user.build()], { env: CAPPED });
    expect([code, stderr]).toEqual([1, expect.stringContaining("more than 10000000 items")]);
  },
);
