import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { emit } from "../../../compiler/index.js";
import { readEnvFile } from "../../../runtime/files/env.js";
import { readMapFile } from "../../../runtime/hosts/setup/data-file.js";
import { checkFiles } from "../../support/memory.js";
import { project, workflow } from "../../support/project.js";

const restyled = (options) => (text) =>
  stringify(parse(text, { version: "1.1" }), { version: "1.1", lineWidth: 0, ...options });

const HARMLESS = Object.entries({
  "a byte order mark": (text) => `\uFEFF${text}`,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "a mark, CRLF and ---": (text) => `\uFEFF---\n${text}`.replaceAll("\n", "\r\n"),
  "--- at both ends": (text) => `# About\n---\n${text}---\n`,
  comments: (text) => `# 说明\n${text.replace(/:$/gm, ": # why\n      # more")}\n\n# end`,
  "flow style": restyled({ collectionStyle: "flow" }),
  "a wide indent": restyled({ indent: 7 }),
  "lists that are not indented": restyled({ indentSeq: false }),
  "JSON with tabs": (text) => JSON.stringify(parse(text), null, "\t"),
});

const REFUSED: [string, (text: string) => string, RegExp][] = [
  ["tabs", (text) => text.replace(/^ +/gm, "\t"), /indented with a tab/],
  ["several documents", (text) => `${text}---\n${text}`, /several YAML documents/],
  ["curly quotes", (text) => text.replace(/"(Grüß.*)"/, "“$1”"), /Curly quotes/],
  ["curly quotes around a colon", (text) => text.replace(/"(Grüß.*)"/, "“To: $1”"), /Curly quotes/],
  ["a Markdown fence", (text) => `\`\`\`yaml\n${text}\`\`\`\n`, /Markdown fence/],
  ["a no-break space", (text) => text.replace(": ", ":\u00A0"), /no-break/],
];

const PROGRAMS = {
  "my flow.yml": `name: 问候
goal: "Grüß dich"
parameters:
  имя: мир
workflow:
  - task:
      instruction: |
        Привет, {{имя}}
        مرحبا
      enabled_tools: []
`,
  "agents.yml": `tools: []
main:
  type: flow agent
  args: [名字]
  steps:
    - bot: "Grüß dich"
    - user
    - set:
        名字: 世界
    - bot: |
        你好 \${名字}
        שלום
`,
};

async function codeOf(name, text, others = {}) {
  const { programs, chatbots, report } = checkFiles({ [name]: text, ...others }, name);
  expect(report).not.toMatch(/^(error|warning)/m);
  const { files } = await emit([...programs, ...chatbots], { bundles: "none" });
  return files.find(({ kind }) => kind === "typescript").text;
}

describe.for(Object.entries(PROGRAMS))("%s", ([name, clean]) => {
  test.for(HARMLESS)("compiles to the same with %s", async ([, save]) => {
    expect(await codeOf(name, save(clean))).toBe(await codeOf(name, clean));
  });

  test.for(REFUSED)("names the cause of %s", ([, save, cause]) => {
    expect(checkFiles({ [name]: save(clean) }, name).report).toMatch(cause);
  });
});

test("anchors, merge keys, yes and dates compile as what they stand for", async () => {
  const head = "name: a\ngoal: b\nworkflow:\n";
  const task = '{instruction: "2024-01-02", enabled_tools: [], name: ';
  expect(
    await codeOf(
      "a.yaml",
      `${head}- task: &t {instruction: 2024-01-02, enabled_tools: [], name: x}\n- task: {<<: *t, name: z}\n- set_variable: {name: v, value: yes}\n- return: v`,
    ),
  ).toBe(
    await codeOf(
      "a.yaml",
      `${head}- task: ${task}x}\n- task: ${task}z}\n- set_variable: {name: v, value: true}\n- return: v`,
    ),
  );
});

test("a chatbot's config.yml and tools.py may have a mark and CRLF", async () => {
  const agents = "tools: [tools.py]\nmain: {type: flow agent, steps: [{call: greet, args: {who: Ann}}]}";
  const files = {
    "config.yml": "bot_name: shop\nllm:\n  chat:\n    model: gpt-5.4\n",
    "tools.py": 'def greet(who: str):\n\t"""Greets."""\n\tprint(who)\n',
  };
  const saved = Object.entries(files).map(([name, text]) => [name, `\uFEFF${text.replaceAll("\n", "\r\n")}`]);
  expect(await codeOf("agents.yml", agents, Object.fromEntries(saved))).toBe(
    await codeOf("agents.yml", agents, files),
  );
});

describe("a file of replies or parameters", () => {
  const CLEAN = 'a: "Grüß dich"\nb:\n  c: [1.5, true]\n  d: |\n    one\n    two\n';
  const read = (context, text) => readMapFile(project(context, { "r.yml": text }).path("r.yml"));

  test.for(HARMLESS)("is the same with %s", async ([, save], context) => {
    expect(await read(context, save(CLEAN))).toEqual({
      a: "Grüß dich",
      b: { c: [1.5, true], d: "one\ntwo\n" },
    });
  });

  test.for([
    ...REFUSED,
    ["a key that is there twice", (text) => `${text}a: 2`, /`a` is given twice/],
  ] as typeof REFUSED)("names the line and the cause of %s", async ([, save, cause], context) => {
    await expect(read(context, save(CLEAN))).rejects.toThrow(new RegExp(`r\\.yml:\\d+: .*${cause.source}`));
  });

  test("is refused in UTF-16 or Latin-1", async (context) => {
    for (const bytes of [Buffer.from(`\uFEFF${CLEAN}`, "utf16le"), Buffer.from(CLEAN, "latin1")])
      await expect(read(context, bytes)).rejects.toThrow("is not UTF-8 text");
  });

  test("says a reply as it is written, and merges maps", async (context) => {
    expect(
      await read(
        context,
        "1.10: 1.50\na: [yes, True, 007]\nb: &b {ok: yes, on: 2024-01-02}\nc: {<<: *b, id: 12345678901234567890}",
      ),
    ).toEqual({
      "1.10": "1.50",
      a: ["yes", "True", "007"],
      b: { ok: true, on: "2024-01-02" },
      c: { ok: true, on: "2024-01-02", id: "12345678901234567890" },
    });
  });
});

describe(".env", () => {
  function read(context, text, env = {}) {
    readEnvFile(project(context, { ".env": text }).path(".env"), env);
    return env;
  }

  test.for([
    "\uFEFFA=1\r\nB=two words\r\n",
    "A=1\rB=two words",
    "A=1\n  \nB=two words",
    "A=1\n  # a comment\nB=two words\n# C=3",
    "export A = 1 # one\n\tB\t=\t'two words'\t\n",
    'A=0\nPASSED_ON\nA="1"\nB="two words" # two',
  ])("%j", (text, context) => expect(read(context, text)).toEqual({ A: "1", B: "two words" }));

  test.for([
    ["pa$word#1", "pa$word#1"],
    ["'${X} $X \\n'", "${X} $X \\n"],
    ["${X}/$X/${NO:-${X}}/${NO}/\\$X", "$&/$&/$&//$X"],
    ['"a\\nb \\"c\\"\nd"', 'a\nb "c"\nd'],
    ["C:\\new\\$$", "C:\\new$$"],
    ["a=b==", "a=b=="],
    [" # none", ""],
    ["$A${A}", "$A"],
  ])("A=%s", ([written, value], context) => {
    expect(read(context, `A=${written}\nX=file`, { X: "$&" })).toEqual({ A: value, X: "$&" });
  });

  test.for([
    ["KEY: secret", "expected NAME=VALUE"],
    ["KEY=“secret”", "KEY is in curly quotes"],
    ["KEY='secret\nB=2", "the quote of KEY is never closed"],
    ['KEY="secret\nB="2"', "there is text after the closing quote of KEY"],
  ])("%j is refused without its value", ([line, cause], context) => {
    expect(() => read(context, `A=1\n${line}`)).toThrow(new RegExp(`^(?!.*secret).*\\.env:2: ${cause}`));
  });
});

test("a run and a test work in a folder with spaces, on files from Windows, beside a Python environment", async (context) => {
  const files = {
    "my flows #1/été 50%.yml": workflow(
      [
        { task: { instruction: "Hi", name: "greet" } },
        { call: { module: "a part.yml" } },
        { task: { instruction: "{{zip}} {{country}} {{version}} {{day}} {{options}} ${WHO}", name: "last" } },
      ],
      {
        inputs: { zip: "string", country: "string", day: "string", options: { urgent: "boolean" } },
        parameters: { version: "one" },
      },
    ),
    "my flows #1/a part.yml": workflow([{ task: { instruction: "Part", name: "part" } }], { name: "part" }),
    "my flows #1/été 50%.env": "WHO=Zoë\n",
    "my flows #1/été 50%.test.yml":
      '---\ntests:\n  - name: passes\n    env: {WHO: Zoë}\n    inputs: {zip: "1", country: DE, day: 2024-01-02, options: {urgent: yes}}\n    replies: {greet: &r ok, part: *r, last: *r}\n    expect:\n      prompts: {last: "2024-01-02 {\'urgent\': True} Zoë"}\n',
    "my params.yml": "---\nzip: 01234\ncountry: NO\nversion: 1.10\nday: 2024-01-02\noptions: {urgent: no}\n",
  };
  const saved = Object.entries(files).map(([name, text]) => [name, `\uFEFF${text.replaceAll("\n", "\r\n")}`]);
  const user = project(context, { ...Object.fromEntries(saved), ".env/pyvenv.cfg": "" });
  const { env } = await user.serve(({ messages }) => messages.at(-1).content);
  const run = await user.spexc(["run", "my flows #1/été 50%.yml", "--params", "my params.yml"], { env });
  expect(run.stdout, run.stderr).toBe("01234 NO 1.10 2024-01-02 {'urgent': False} Zoë\n");
  const tested = await user.spexc(["test", "my flows #1"]);
  expect(tested.code, tested.stdout + tested.stderr).toBe(0);
});

test("text in a parameter file stays as written in a list or a field too", async (context) => {
  const inputs = {
    countries: "string[]",
    homes: [{ "zip?": "string", answer: "yes | no", rented: "boolean", rooms: "integer" }],
  };
  const { spexc } = project(context, {
    "a.yaml": workflow([{ return: "{{countries}} {{homes}}" }], { inputs }),
    "p.yaml": "countries: [NO, SE]\nhomes:\n  - { zip: 01234, answer: no, rented: no, rooms: 3 }",
  });
  const { stdout, stderr } = await spexc(["run", "a.yaml", "--params", "p.yaml"]);
  expect(stdout, stderr).toBe(
    '["NO", "SE"] [{"zip": "01234", "answer": "no", "rented": false, "rooms": 3}]\n',
  );
});
