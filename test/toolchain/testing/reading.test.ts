import Ajv from "ajv";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { SourceFile, textOf } from "../../../compiler/1-parse/source.js";
import { Sources } from "../../../compiler/1-parse/sources.js";
import { parseYaml } from "../../../compiler/1-parse/yaml.js";
import { reportInto } from "../../../compiler/diagnostics/diagnostic.js";
import { check } from "../../../compiler/index.js";
import { testJsonSchema } from "../../../toolchain/testing/json-schema.js";
import { readMatcher } from "../../../toolchain/testing/matcher.js";
import { readSuite } from "../../../toolchain/testing/suite.js";
import { readWorkflowTests } from "../../../toolchain/testing/workflow/workflow-test.js";

const PROGRAM = `name: a
goal: b
inputs: { topic: string }
workflow:
  - task: { name: draft, instruction: "{{topic}}" }
  - for_each: { variable: n, in: [1, 2], steps: [{ task: { name: "part {{n}}", instruction: Go } }] }
`;

function mistakesIn(text) {
  const files = { "/a.yaml": PROGRAM, "/a.test.yaml": text };
  const sources = new Sources({ read: (path) => files[path], list: () => [] });
  const diagnostics = [];
  const suite = readSuite(sources, "/a.test.yaml", reportInto(diagnostics));
  const [{ analysis }] = check([{ path: "/a.yaml", root: "/" }], sources).programs;
  if (suite) readWorkflowTests(suite, analysis.program, sources, reportInto(diagnostics));
  return diagnostics.map(({ code, span }) => `${code} ${textOf(span)}`);
}

const one = (keys) => `tests: [{ name: t, ${keys} }]`;

test.for([
  ["tests: []", "value-invalid []"],
  ["test: [{ name: t }]", "key-unknown test"],
  ["program: b.yaml\ntests: [{ name: t }]", "test-invalid b.yaml"],
  ["tests: [{ name: t }, { name: t }]", "test-invalid t"],
  ["tests: [{}]", "key-missing {}"],
  [one("expects: {}"), "key-unknown expects"],
  [one("inputs: { topik: x }"), "test-invalid topik"],
  [one("replies: { drafts: x }"), "test-invalid drafts"],
  [one("replies: { nobody/draft: x }"), "test-invalid nobody/draft"],
  [one("replies: { 2.1.2: x }"), "test-invalid 2.1.2"],
  [one("replies: gone.yaml"), "file-unreadable gone.yaml"],
  [one("replies: [{ step: draft }]"), "test-invalid { step: draft }"],
  [one("replies: [{ sey: x }]"), "key-unknown sey"],
  [one("tools: { fs_reed: { returns: 1 } }"), "test-invalid fs_reed"],
  [one("tools: { fs_read: { text: x } }"), "key-unknown text"],
  [one("real_tools: [web_search]"), "test-invalid web_search"],
  [one("real_tools: [[shell_run]]"), "value-invalid [[shell_run]]"],
  [one("files: { ../x: y }"), "test-invalid ../x"],
  [one("files: { x: { a: 1 } }"), "value-invalid { a: 1 }"],
  [one("expect: { files: { /etc/x: y } }"), "test-invalid /etc/x"],
  [one("expect: { result: 1, failure: x }"), "test-invalid x"],
  [one("expect: { result: { matches: '(' } }"), "value-invalid '('"],
  [one("expect: { result: { contains: [] } }"), "value-invalid []"],
  [one("expect: { prompts: { draft: { contain: x } } }"), "value-invalid { contain: x }"],
  [one("expect: { prompts: { draft: } }"), "value-invalid draft"],
  [one("expect: { prompts: { draft: { lacks: [{ Title: x }] } } }"), "value-invalid { Title: x }"],
  [one("expect: { prompts: { draft: '' } }"), "value-invalid ''"],
  [one("expect: { requests: { draft: { sytem: null } } }"), "test-invalid sytem"],
  [one("tools: { fs_write: { returns: { path: a } } }"), "test-invalid { path: a }"],
  [one("tools: { fs_write: { returns: { path: a, size: big } } }"), "test-invalid { path: a, size: big }"],
  [one("tools: { web_fetch_urls: { returns: [{ handle: a }] } }"), "test-invalid [{ handle: a }]"],
])("%s is reported once, at its place", ([text, mistake]) => expect(mistakesIn(text)).toEqual([mistake]));

test("the editor's schema and the reader agree", () => {
  const fits = (text) => new Ajv({ strict: false }).validate(testJsonSchema(), parse(text));
  const good = one(
    "replies: { part 2: x, 2.*.1: y }, tools: { fs_read: [{ returns: { path: a } }] }, expect: { result: null }",
  );
  expect([fits(good), mistakesIn(good)]).toEqual([true, []]);
  for (const bad of ["expects: {}", "expect: { reslt: 1 }", "replies: [{ sey: x }]"])
    expect(fits(one(bad))).toBe(false);
});

const refuse = (code) => {
  throw new Error(code);
};
const matcherOf = (text) => readMatcher(parseYaml(new SourceFile("/m.yaml", text), refuse), refuse);

test.for([
  ["no", "no", false],
  ["10:30", "10:30", 630],
  ["null", undefined, ""],
  ["4", 4, 5],
  ["'4'", "4", 4],
  ["|\n  text\n", "text", "Text"],
  ["{ a: 1, b: null }", { a: 1, c: 2 }, { a: 1, b: 2 }],
  ["{ equals: { a: 1, b: 2 } }", { b: 2, a: 1 }, { a: 1, b: 2, c: 3 }],
  ["[1, { at_least: 2 }]", [1, 3], [1, 3, 4]],
  ["{ contains: [a, b] }", "b a", "a"],
  ["{ contains: { id: 1 } }", [{ id: 2 }, { id: 1, x: 0 }], [{ id: 2 }]],
  ["{ lacks: a }", { b: 1 }, { a: 1 }],
  ["{ lacks: a }", "b", 3],
  ["{ matches: '^a.c$', length: 3 }", "abc", "abcd"],
  ["{ length: { at_most: 1 } }", "😀", 1],
  ["{ not: { contains: a } }", "b", "a"],
  ["{ not: { contains: a } }", "b", undefined],
  ["{}", {}, { a: 1 }],
  ["{ contains: '' }", ["a", ""], "a"],
])("%j matches %j and not %j", ([text, good, bad]) => {
  expect(matcherOf(text)(good)).toBeUndefined();
  expect(matcherOf(text)(bad)).toBeDefined();
});

test("a value matches its own JSON, and no JSON makes the reader throw", () => {
  const key = fc.constantFrom(
    "tests",
    "name",
    "expect",
    "replies",
    "tools",
    "files",
    "steps",
    "say",
    "contains",
    "*",
    "1",
  );
  const { data } = fc.letrec((tie) => ({
    data: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom(null, true, 1, "draft", ""),
      fc.array(tie("data"), { maxLength: 3 }),
      fc.dictionary(key, tie("data"), { maxKeys: 3 }),
    ),
  }));
  const property = fc.property(data, key, (value, key) => {
    expect(matcherOf(JSON.stringify({ equals: value }))(value)).toBeUndefined();
    for (const file of [value, { tests: [{ name: "t", [key]: value, expect: value }] }])
      mistakesIn(JSON.stringify(file));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
