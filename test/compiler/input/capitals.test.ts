import { posix } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { Sources } from "../../../compiler/1-parse/sources.js";
import { check, formatDiagnostics } from "../../../compiler/index.js";
import { readSuite } from "../../../toolchain/testing/suite.js";
import { workflow } from "../../support/project.js";

const ASK = [{ task: { instruction: "Hi" } }];
const TOOL = "/** Gives one. */\nexport function one(): number { return 1; }\n";
const FILES = {
  "modules/review.yaml": workflow(ASK),
  "modules/cafe\u0301.yaml": workflow(ASK),
  "lib/tools.ts": TOOL,
  "lib/importing.ts": 'export { one } from "./Tools.js";\n',
  "lib/setup.ts": "void 0;\n",
  "lib/prepared.ts": `import "./setup.js";\n${TOOL}`,
  "lib/tools.py": "def greet():\n    print('Hi')\n",
  "docs/facts.md": "A fact.",
};

const calling = (module) =>
  workflow([{ set_variable: { name: "kind", value: "review" } }, { call: { module } }]);
const bot = (agents) =>
  stringify({
    ...agents,
    main: { type: "flow agent", steps: agents.facts ? [{ call: "facts" }] : ["user"] },
  });

/** A disk that keeps each name as it was given. That of macOS finds it under any spelling. */
function diskOf(system, files) {
  const key = (path) => (system === "macOS" ? path.normalize().toLowerCase() : path);
  const paths = Object.keys(files).map((name) => `/Work/${name}`);
  const all = new Set([...paths, ...paths.map((path) => posix.dirname(path)), "/Work"]);
  return {
    read: (asked) => files[paths.find((path) => key(path) === key(asked))?.slice("/Work/".length) ?? ""],
    list: (folder) =>
      [...all]
        .filter((path) => key(posix.dirname(path)) === key(folder))
        .map((path) => posix.join(folder, posix.basename(path))),
  };
}

function foundOn(system, text, entry = "/Work/main.yaml") {
  const root = posix.dirname(entry);
  const { diagnostics } = check([{ path: entry, root }], diskOf(system, { ...FILES, "main.yaml": text }));
  return JSON.parse(formatDiagnostics(diagnostics, "json", { base: root })).diagnostics;
}

test.for([
  ["a module", calling("modules/Review.yaml"), "Write `modules/review.yaml`"],
  ["its folder", calling("./Modules\\review.yaml"), "Write `./modules\\review.yaml`"],
  ["a computed path", calling("Modules/{{kind}}.yaml"), "a computed path"],
  ["a tools file", workflow(ASK, { tools: ["Lib/tools.ts"] }), "Write `lib/tools.ts`"],
  ["what that imports", workflow(ASK, { tools: ["lib/importing.ts"] }), "no file `./Tools.js`"],
  ["a Python file", bot({ tools: ["lib/TOOLS.py"] }), "Write `lib/tools.py`"],
  ["a KB's file", bot({ facts: { type: "kb agent", sources: ["docs/Facts.md"] } }), "Write `docs/facts.md`"],
  ["a KB's folder", bot({ facts: { type: "kb agent", sources: ["Docs/"] } }), "Write `docs/`"],
] as const)("the wrong capitals are the same error on every system: %s", ([, text, said]) => {
  const found = foundOn("macOS", text);
  expect(found).toEqual(foundOn("Linux", text));
  const errors = found.filter(({ severity }) => severity === "error");
  expect(errors.map(({ message, help }) => `${message} ${help}`)).toEqual([expect.stringContaining(said)]);
});

test.for(["macOS", "Linux"])("and so are those of a test file's program: %s", (system) => {
  const files = { ...FILES, "a.test.yaml": "program: modules/Review.yaml\ntests: [{name: a}]" };
  const helps: unknown[] = [];
  readSuite(new Sources(diskOf(system, files)), "/Work/a.test.yaml", (...said) => helps.push(said[3]?.help));
  expect(helps).toEqual([expect.stringContaining("Write `modules/review.yaml`")]);
});

test("a path from the command line may have any spelling that the system takes, and so may an accent", () => {
  expect(foundOn("macOS", calling("modules/{{kind}}.yaml"), "/work/MAIN.yaml")).toEqual([]);
  expect(foundOn("macOS", calling("modules/caf\u00e9.yaml"))).toEqual([]);
});

test("a script that exports nothing is found under its right name", () => {
  const text = workflow([{ tool: { name: "one" } }], { tools: ["lib/prepared.ts"] });
  expect(foundOn("macOS", text)).toEqual([]);
});
