import { writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { emit, formatDiagnostics, hasErrors } from "../../../compiler/index.js";
import { collectionIn, parseLiteral, show, toJson } from "../../../runtime/core/index.js";
import { readEnvFile } from "../../../runtime/files/env.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { readMapFile } from "../../../runtime/hosts/setup/data-file.js";
import { readRun } from "../../../runtime/journal/index.js";
import { JournalError } from "../../../runtime/journal/lines.js";
import { localStore } from "../../../runtime/storage/folder.js";
import { checkFiles } from "../../support/memory.js";
import { chooser } from "../../support/programs.js";
import { project, workflow } from "../../support/project.js";
import { typeErrorsIn } from "../../support/tsc.js";
import { checkChatbot, main } from "../2-lower/adl/support.js";

const COUNT = Number(process.env.SPEXC_PROGRAMS ?? 400);
const SEED = Number(process.env.SPEXC_FIRST_SEED ?? 0);
const RUNS = { seed: SEED, numRuns: COUNT };

const wordsOf = (text) => [...text.split(" "), " ", "\n"];
const soup = (words) =>
  fc.array(fc.constantFrom(...wordsOf(words)), { maxLength: 14 }).map((parts) => parts.join(""));

/** What is accepted must build and pass `tsc --strict`. Gives how many were. */
async function expectSound(context, all) {
  const emitted = {};
  for (const [index, { diagnostics, programs, chatbots }] of all.entries()) {
    formatDiagnostics(diagnostics, "sarif", { base: "/" });
    if (hasErrors(diagnostics)) continue;
    const { files } = await emit([...programs, ...chatbots], { bundles: "none" });
    emitted[`p${index}.ts`] = files.find(({ kind }) => kind === "typescript").text;
  }
  const errors = await typeErrorsIn(project(context, emitted));
  expect(errors, emitted[errors.split("(")[0]]).toBe("");
  return Object.keys(emitted).length;
}

test("templates, conditions and ${} of a workflow: what is accepted passes tsc --strict", async (context) => {
  const { pick } = chooser(SEED);
  const texts = fc.sample(
    fc.oneof(
      soup("{{ }} { } {{n}} {{t}} {{m.k}} {{l}} ${ ${A} ${A:- $$ $ \\ ` ' \" . n t # & > = */ é 😀 \u2028"),
      fc
        .array(
          fc.constantFrom(
            ...wordsOf("n t l m.k {{n}} {{t}} ${A} == != < >= in not and or ( ) 1 'a' yes None [] is"),
          ),
          { minLength: 1, maxLength: 3 },
        )
        .map((parts) => parts.join(" ")),
    ),
    RUNS,
  );
  const ask = { task: { instruction: "Hi" } };
  const places = [
    (text) => [{ task: { instruction: text, system_prompt: text, name: text } }],
    (text) => [{ if: { condition: text, then: [ask] } }],
    (text) => [{ while: { condition: text, steps: [ask] } }],
    (text) => [{ set_variable: { name: "x", value: text } }, { return: "x" }],
    (text) => [{ for_each: { variable: "x", in: text, steps: [ask] } }],
    (text) => [{ switch: { variable: "t", cases: { [text]: [ask] } } }],
    (text) => [{ task: { instruction: "Hi", save_as: text, model: text } }],
    (text) => [{ task: { instruction: "Hi", output: { [text]: "string" } } }],
    (text) => [{ task: { instruction: "Hi", ensures: text } }],
    (text) => [{ input: { prompt: text, default: text, save_as: "x" } }, { fail: text }],
  ];
  const parameters = { n: 1, t: "a", l: [1], m: { k: 1 } };
  const all = texts.map((text) => checkFiles(workflow(pick(places)(text), { parameters })));
  expect(await expectSound(context, all)).toBeGreaterThan(COUNT / 5);
});

test("a chatbot that is accepted passes tsc --strict", async (context) => {
  const { pick, below } = chooser(SEED);
  const NAMES =
    "a class run turn chat constructor __proto__ 名 a-b undefined toString state step_1 Boolean".split(" ");
  const all = Array.from({ length: COUNT / 2 }, () => {
    const [arg, other, label] = [pick(NAMES), pick(NAMES), pick(NAMES)];
    const operand = () =>
      pick([arg, `main.${arg}`, "_user_input", "1", "-2.5", "None", "True", '"x`"', "''"]);
    const comparison = () =>
      pick([
        `${operand()} ${pick(["==", "!=", "<", ">="])} ${operand()}`,
        `re.match(r"${pick(["\\d+/", "(?i)a|b", "[^/]$", "", "\\u2028*"])}", ${arg})`,
        'the user claims "a */ b"',
        `it is about \${${arg}}`,
      ]);
    const condition = () =>
      pick([comparison(), comparison(), `not (${comparison()}) ${pick(["and", "or"])} ${comparison()}`]);
    const step = (depth) =>
      pick([
        () => "user",
        () => ({ bot: pick([`\${${arg}}`, "`${_user_input}` $${x} \\", 5, "a\nb"]) }),
        () => ({ set: { [arg]: pick([1, null, true, "x", arg, `\${${arg}}!`]) } }),
        () => ({ call: other }),
        () => ({ next: label, tries: below(3) }),
        () => ({ return: pick(["success, done", "error, */"]) }),
        () => (depth > 1 ? "user" : { if: condition(), then: steps(depth + 1), else: steps(depth + 1) }),
        () => ({ if: condition(), then: [{ bot: "Yes" }] }),
      ])();
    const steps = (depth) => Array.from({ length: 1 + below(3) }, () => step(depth));
    const called = pick([
      { type: "llm agent", description: "*/", prompt: `About \${main.${arg}}`, args: [arg] },
      { type: "flow agent", steps: [{ bot: "Hi" }], fallback: "Say sorry" },
      { type: "kb agent", faq: [{ q: "`", a: "${" }] },
    ]);
    return checkChatbot({ ...main([{ label }, "user", ...steps(0)], { args: [arg] }), [other]: called });
  });
  expect(await expectSound(context, all)).toBeGreaterThan(COUNT / 10);
});

test("a printed value is read back as it was, and any other reply is read without a throw", () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: "binary" }), (generated) => {
      const value = JSON.parse(
        JSON.stringify(generated, (_, part) =>
          typeof part === "number" && Math.abs(part) > 2 ** 52 ? 1 : part,
        ),
      );
      expect(JSON.stringify(parseLiteral(show([value]), "python"))).toBe(JSON.stringify([value]));
      expect(JSON.stringify(collectionIn(`So:\n\`\`\`json\n${toJson([value])}\n\`\`\``))).toBe(
        JSON.stringify([value]),
      );
    }),
    RUNS,
  );
  fc.assert(
    fc.property(
      soup("[ ] { } ( ) , : ' \" ''' \\ \\u \\U0011 \\x d800 1 - . e999 True null __proto__ ```"),
      (text) => {
        const found = collectionIn(text);
        expect(found && collectionIn(show(found))).toEqual(found);
      },
    ),
    RUNS,
  );
});

test.for(["[", "{'a':", "```", "```\n", " ", "1", "\\", "'", '"a\\n', "1,", "\n "])(
  "a long reply of %j exhausts no stack",
  (unit) => {
    for (const opening of ["", "[", '["', "['''", "```\n"])
      expect(collectionIn(`${opening}${unit.repeat(unit === "1," ? 1e5 : 2e6)}?`)).toBeUndefined();
  },
);

test("any .env or data file is read or refused in plain words", async (context) => {
  const path = project(context).path("file");
  const words =
    "A B = : a: - ' \" $ ${ } { [ ] :- # \\ &a *a <<: ? ! !!set !!binary | --- % , export \t \r “ .inf __proto__";
  for (const text of fc.sample(soup(words), { ...RUNS, numRuns: 3 * COUNT })) {
    writeFileSync(path, text);
    for (const read of [async () => readEnvFile(path, {}), async () => toJson(await readMapFile(path))])
      await read().catch((error) => expect(error, text).toBeInstanceOf(UsageError));
  }
});

test("a damaged journal gives its first entries as they were, or is refused", async (context) => {
  const user = project(context, {
    "workflow.yaml": workflow(["Ä", "B"].map((instruction) => ({ task: { instruction } }))),
  });
  await user.run(undefined, { args: ["--run-dir", "run"] });
  const [whole, { entries }] = [
    Buffer.from(user.read("run/journal.jsonl")),
    await readRun(localStore, user.path("run")),
  ];
  const { below, pick } = chooser(SEED);
  const endings = new Set();
  for (let round = 0; round < COUNT; round += 1) {
    const [at, from] = [below(whole.length), below(whole.length)];
    const put = pick([
      Buffer.of(),
      Buffer.of(below(256)),
      Buffer.from("\n"),
      whole.subarray(from, from + below(400)),
    ]);
    const rest = whole.subarray(at + pick([0, 1, below(400), whole.length]));
    writeFileSync(user.path("run/journal.jsonl"), Buffer.concat([whole.subarray(0, at), put, rest]));
    const read = await readRun(localStore, user.path("run"))
      .then((history) => history.entries)
      .catch((error) => error);
    if (Array.isArray(read)) expect(read).toEqual(entries.slice(0, read.length));
    else expect(read).toBeInstanceOf(JournalError);
    endings.add(Array.isArray(read));
  }
  expect(endings.size).toBe(2);
});
