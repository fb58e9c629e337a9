import { posix, win32 } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { workflow } from "../../support/project.js";

const FILES = {
  "my flows/main.yaml": workflow([
    { call: { module: "modules/one.yaml" } },
    { call: { module: "..\\shared\\two.yaml" } },
    { set_variable: { name: "kind", value: "one" } },
    { call: { module: "modules/{{kind}}.yaml" } },
  ]),
  "my flows/modules/one.yaml": workflow([{ task: { instruction: "One" } }], { name: "one" }),
  "shared/two.yaml": workflow([{ task: { instruction: "Two {{ tow }}" } }], {
    name: "two",
    parameters: { two: 2 },
  }),
  "my flows/bot/agents.yml": stringify({
    tools: ["lib\\tools.py"],
    facts: { type: "kb agent", sources: ["docs/a.md"] },
    main: { type: "flow agent", steps: [{ call: "greet" }, "user", { call: "facts" }] },
  }),
  "my flows/bot/config.yml": "bot_name: shop\n",
  "my flows/bot/lib/tools.py": "def greet():\n    print('Hi')\n",
  "my flows/bot/docs/a.md": "A fact.",
};

// Test files share their modules, so the next one must not get these.
afterAll(() => {
  vi.doUnmock("node:path");
  vi.resetModules();
});

/** What the compiler says and writes when `node:path` is that of the given system. */
async function compiled(path, home, files = FILES) {
  vi.resetModules();
  vi.doMock("node:path", () => ({ ...path, default: path }));
  const { check, emit, formatDiagnostics } = await import("../../../compiler/index.js");
  const texts = new Map(Object.entries(files).map(([name, text]) => [path.resolve(home, name), text]));
  const reader = {
    read: (name) => texts.get(name),
    list: (folder) => [...texts.keys()].filter((name) => path.dirname(name) === folder),
  };
  const root = path.join(home, "my flows");
  const inputs = ["main.yaml", "bot/agents.yml"].map((name) => ({ path: path.join(root, name), root }));
  const { programs, chatbots, diagnostics } = check(inputs, reader);
  const emitted = await emit([...programs, ...chatbots], { bundles: "none" });
  return {
    reports: (["pretty", "github", "sarif"] as const).map((format) =>
      formatDiagnostics(diagnostics, format, { base: home }),
    ),
    files: Object.fromEntries(emitted.files.map((file) => [file.path, file.text])),
  };
}

test("Windows' paths give the same reports and the same output", async () => {
  const expected = await compiled(posix, "/home/me");
  expect(expected.reports[0]).toContain("--> shared/two.yaml:");
  expect(Object.keys(expected.files)).toEqual(
    expect.arrayContaining(["_parent/shared/two.ts", "bot/agents.ts"]),
  );
  for (const home of ["C:\\Users\\Zoë M", "\\\\server\\share\\team"])
    expect(await compiled(win32, home)).toEqual(expected);
});

test("a module on another drive lands inside the out folder", async () => {
  const { files } = await compiled(win32, "C:\\work", {
    ...FILES,
    "my flows/main.yaml": workflow([{ call: { module: "D:\\lib\\one.yaml" } }]),
    "D:\\lib\\one.yaml": FILES["my flows/modules/one.yaml"],
  } as never);
  expect(Object.keys(files)).toContain("_D/lib/one.ts");
  expect(files["main.ts"]).toContain('from "./_D/lib/one.js"');
});
