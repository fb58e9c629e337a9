import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { emitGraph, worstCaseCalls } from "../../compiler/index.js";
import { casesIn } from "../support/cases.js";
import { checkFiles, emitModules } from "../support/memory.js";
import { chooser, generateProgram } from "../support/programs.js";
import { project, workflow } from "../support/project.js";
import { typeErrorsIn } from "../support/tsc.js";

const COUNT = Number(process.env.SPEXC_PROGRAMS ?? 1500);
const PARAMETERS = { n: 1, t: "a", l: [1], m: { k: 1 }, b: true, z: null };
const JUNK = [
  "{{",
  "}}",
  "${",
  "${A:-",
  ":",
  "- ",
  "\n",
  "  ",
  "\t",
  "[",
  "]",
  "{",
  "}",
  "'",
  '"',
  "\\",
  "*a",
  "&a ",
  "|",
  "#",
  "null",
  "0",
  "-1",
  "1e999",
  ".",
  " in ",
  "<<: ",
  "__proto__",
  "prev_output",
  "result",
];

/** Checks each program, and builds and type-checks those that pass. Gives how many passed. */
async function expectSound(context, programs) {
  const emitted = {};
  for (const [index, files] of programs.entries()) {
    try {
      const checked = checkFiles(files);
      if (checked.found.some(({ severity }) => severity === "error")) continue;
      const { analysis } = checked.programs[0];
      emitGraph(analysis);
      worstCaseCalls(analysis);
      for (const [path, text] of Object.entries(await emitModules(checked)))
        emitted[`p${index}/${path}`] = text;
    } catch (cause) {
      throw new Error(`the compiler threw on:\n${files["workflow.yaml"]}`, { cause });
    }
  }
  const errors = await typeErrorsIn(project(context, emitted));
  expect(errors, emitted[errors.split("(")[0]]).toBe("");
  return Object.keys(emitted).length;
}

test("damaged files get diagnostics, never a crash, and what is accepted builds", async (context) => {
  const { below, pick, chance } = chooser(1);
  const cases = casesIn("run").map(({ folder }) => ({
    "workflow.yaml": readFileSync(join(folder, "workflow.yaml"), "utf8"),
  }));
  const programs = Array.from({ length: COUNT }, (_, seed) => {
    const files = chance(0.8) ? pick(cases) : generateProgram(seed).files;
    const text = files["workflow.yaml"];
    const [at, from] = [below(text.length), below(text.length)];
    return {
      ...files,
      "workflow.yaml":
        text.slice(0, at) +
        (chance(0.7) ? pick(JUNK) : text.slice(from, from + below(30))) +
        text.slice(at + below(6)),
    };
  });
  expect(await expectSound(context, programs)).toBeGreaterThan(COUNT / 20);
});

test("any expression that is accepted passes tsc --strict", async (context) => {
  const { below, pick, chance } = chooser(2);
  const forms = [
    "_ + _",
    "_ - _",
    "_ * _",
    "_ / _",
    "_ // _",
    "-_",
    "(_)",
    "not _",
    "_ and _",
    "_ or _",
    "_ < _",
    "_ == _",
    "_ in _",
    "_ if _ else _",
    "[_, _]",
    "{'k': _}",
    "{_: _}",
    "_[_]",
    "_['k']",
    "_[_:]",
    "[_ for v in _]",
    "[v for v in _ if _]",
    "[[v, w] for v, w in _]",
    "_.get(_)",
    "_.values()",
    "_.split(_)",
    "_.upper()",
    "_.join(_)",
    "max(_, _)",
    "sorted(_, key=lambda v: _)",
    "sum(_, _)",
    "json.dumps(_, indent=_)",
    ...[
      "len",
      "str",
      "int",
      "list",
      "set",
      "min",
      "any",
      "range",
      "dict",
      "abs",
      "round",
      "bool",
      "reversed",
    ].map((name) => `${name}(_)`),
  ];
  const leaves = [...Object.keys(PARAMETERS), "r", "r.e", "r.o", "r.l", "x", "prev_output"]
    .map((name) => `{{${name}}}`)
    .concat("1", "2.5", "'s'", "'{{n}}'", "[]", "{}", "None", "True", "${E}");
  const expression = (depth) =>
    depth === 0 || chance(0.2) ? pick(leaves) : pick(forms).replace(/\b_\b/g, () => expression(depth - 1));
  const programs = Array.from({ length: COUNT }, () => {
    const set = () => ({
      set_variable: { name: pick(["x", "x", "n", "l"]), value: expression(1 + below(2)) },
    });
    const body = [set(), { if: { condition: expression(1), then: [set()] } }];
    const steps = [
      {
        task: {
          instruction: "q",
          output: { e: "a | b", "o?": "integer", l: [{ k: "string" }] },
          save_as: "r",
        },
      },
      { set_variable: { name: "x", value: pick([0, "[]", "a", "{{r}}", true]) } },
      ...(chance(0.5) ? body : [{ for_each: { variable: "t", in: pick(["l", "r.l", "m"]), steps: body } }]),
      { return: "x" },
    ];
    return { "workflow.yaml": workflow(steps, { parameters: PARAMETERS }) };
  });
  expect(await expectSound(context, programs)).toBeGreaterThan(COUNT / 10);
});
