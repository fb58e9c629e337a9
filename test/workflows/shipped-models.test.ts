import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { DEFAULT_MODELS, retirementOf, RETIREMENTS } from "../../runtime/core/index.js";
import { servedModel } from "../../runtime/model/served.js";
import { checkFiles } from "../support/memory.js";
import { ROOT } from "../support/processes.js";

const FOLDERS = ["compiler", "toolchain", "runtime", "studio", "workflows", "generated", "docs", "bench"];
/** These have to know the old names. */
const TABLES = /^runtime.(core.models\.ts|model.(models\.ts|price-table\.json|write-price-table\.mjs))$/;
const NAME = /(?<![\w-])(?:gpt|claude|gemini|deepseek|[a-z]+stral|pixtral|o\d)(?:[-.][a-z\d]+)+/g;

test("nothing that ships names a model with a retirement date", () => {
  const paths = FOLDERS.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, withFileTypes: true }),
  )
    .filter((entry) => entry.isFile())
    .map((entry) => relative(ROOT, join(entry.parentPath, entry.name)))
    .filter((path) => !TABLES.test(path) && !/node_modules|\.spexc|\.png$|^generated.*\.mjs$/.test(path));
  const found = ["README.md", ...paths].flatMap((path) => {
    const text = readFileSync(join(ROOT, path), "utf8").replace(/^### provider-retired\n[^#]*/m, "");
    return (text.match(NAME) ?? []).filter(retirementOf).map((name) => `${path}: ${name}`);
  });
  expect(found).toEqual([]);
});

test("each default and successor is current, and has a price", () => {
  const { embedding: _, ...defaults } = DEFAULT_MODELS;
  const successors = RETIREMENTS.map(([, name]) => name.replace(/^deepseek/, "deepseek/$&"));
  const names = [...Object.values(defaults), ...successors];
  const keys = ["OPENAI", "ANTHROPIC", "GEMINI", "DEEPSEEK", "MISTRAL"].map((each) => [
    `${each}_API_KEY`,
    "k",
  ]);
  const served = servedModel(Object.fromEntries(keys));
  expect(names.filter((model) => retirementOf(model) || !served.hasPrice({ model }))).toEqual([]);
});

test.each([
  ["model: gpt-5", "gpt-6-sol"],
  ["model: openrouter/openai/gpt-4.1-mini", "openrouter/openai/gpt-5.4-mini"],
  ["model: claude-sonnet-4-5-20250929", "claude-sonnet-5-5"],
  ["model: deepseek/deepseek-chat", "deepseek/deepseek-flash"],
  ["model: '${MODEL:-gemini-2.5-flash}'", "gemini-3.8-flash"],
  ["model: gpt-5.2", undefined],
  ["model: gemini-2.5-flash-lite", undefined],
  ["model: azure/gpt-4o", undefined],
  ["model: gpt-4o, api_base: 'http://localhost:8000'", undefined],
])("with %s, check suggests %s", (config, successor) => {
  const text = `name: a\ngoal: b\nconfig: {${config}}\nworkflow: [task: {instruction: Draft}]`;
  const { report } = checkFiles({ "workflow.yaml": text });
  expect(/provider-retired[^]*such as `(.*)`/.exec(report)?.[1]).toBe(successor);
});

test("a chatbot's model is checked too", () => {
  const files = {
    "agents.yml": "main:\n  type: flow agent\n  steps: [bot: Hello]\n",
    "config.yml": "llm:\n  chat:\n    model: gpt-4\n",
  };
  const { report } = checkFiles(files, "agents.yml");
  expect(report).toMatch(/provider-retired[^]*config.yml:3:12[^]*gpt-5.4/);
});
