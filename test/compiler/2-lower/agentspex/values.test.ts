import { spawnSync } from "node:child_process";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { literalOrText, show, toJson } from "../../../../runtime/core/index.js";
import { checkFiles, emitModules, runFiles, runModules } from "../../../support/memory.js";
import { needs } from "../../../support/processes.js";
import { project, workflow } from "../../../support/project.js";
import { typeErrorsIn } from "../../../support/tsc.js";

const parameters = {
  n: 7,
  minus: -3,
  digits: "12",
  word: "tide",
  line: "  a, b,c  ",
  words: ["pear", "fig", "apple"],
  packed: "```json\n[1, true]\n```",
  rows: [
    { k: "b", v: 2 },
    { k: "a", v: 5 },
  ],
  table: { b: 1, a: [2] },
  id: "2507.08870",
};

const valueProgram = (value) =>
  workflow([{ set_variable: { name: "x", value } }, { task: { instruction: "{{x}}" } }], { parameters });

// The right-hand sides are what Python prints, unless a comment says otherwise.
const EXPRESSIONS = [
  ["{{minus}} ** 2", "9"],
  ["-2 ** 2", "-4"],
  ["2 ** -1", "0.5"],
  ["- -{{n}}", "7"],
  ["{{n}} - ({{minus}} - 1)", "11"],
  ["{{n}}-{{n}}", "0"],
  ["{{digits}} + {{digits}}", "24"],
  ["{{digits}} * 2", "24"],
  ["7.5 // 2 + 7 % -3", "1"],
  ["round(2.5) + round(3.5) + round(0.125, 2)", "6.12"],
  ["round(1250, -2)", "1200"],
  ["int(-2.7) + int('4') + float('0.5')", "2.5"],
  ["0.00001 * 1", "1e-05"],
  ["'1' + '2'", "12"],
  ["str({{n}}) + '0'", "70"],
  ["'-' * 3", "---"],
  ["[0] * 2 + {{packed}}", "[0, 0, 1, True]"],
  ["len('né😀') + len({{table}}) + len({{packed}})", "7"],
  ["{{word}}[1:3] + {{word}}[-1]", "ide"],
  ["{{words}}[1:]", "['fig', 'apple']"],
  ["{{table}}['a'][0]", "2"],
  ["[p.strip() for p in {{line}}.split(',')]", "['a', 'b', 'c']"],
  ["{{line}}.split()", "['a,', 'b,c']"],
  ["{{id}}.split('.')[1]", "08870"],
  ["'a=b=c'.split('=', 1)", "['a', 'b=c']"],
  ["', '.join(sorted({{words}}, key=len, reverse=True)).upper()", "APPLE, PEAR, FIG"],
  ["'xxaxx'.strip('x') + 'a.b'.replace('.', '$&')", "aa$&b"],
  ["max({{rows}}, key=lambda r: r['v'])['k']", "a"],
  ["min({{words}})", "apple"],
  ["[r.get('z', '-') if 'z' not in r else 0 for r in {{rows}}]", "['-', '-']"],
  ["{r['k']: r['v'] for r in {{rows}}}", "{'b': 2, 'a': 5}"],
  ["[[k, v] for k, v in {{table}}.items()]", "[['b', 1], ['a', [2]]]"],
  ["[a * b for a in range(1, 3) for b in range(2) if b]", "[1, 2]"],
  ["sum(r['v'] for r in {{rows}})", "7"],
  ["[i for i, w in enumerate({{words}}, 1) if w.startswith('f')]", "[2]"],
  ["dict(zip({{words}}, reversed(range(2))))", "{'pear': 1, 'fig': 0}"],
  ["{'b': 1, '2024': 2, 3: None}", "{'b': 1, '2024': 2, 3: None}"],
  ["{'__proto__': 1, 'constructor': 2}", "{'__proto__': 1, 'constructor': 2}"],
  ["any([0, '']) or all([]) and 1 < {{n}} <= 7", "True"],
  ["{{table}}.get('z') or 'none'", "none"],
  ["json.loads('{\"a\": null}')", "{'a': None}"],
  ["json.dumps({{table}}, sort_keys=True)", '{"a": [2], "b": 1}'],
  ["{{words}}[::-1]", "['apple', 'fig', 'pear']"],
  [
    "range(9)[1:-1:3] + range(9)[7:2:-2] + range(3)[-1:-9:-1] + {{words}}[2::]",
    "[1, 4, 7, 7, 5, 3, 2, 1, 0, 'apple']",
  ],
  ["{{word}}[:0:-1]", "edi"],
  ["{{line}}.split(None, 1) + {{line}}.split(None)", "['a,', 'b,c  ', 'a,', 'b,c']"],
  ["' None '.strip(None)", "None"],
  ["[w for w in {{words}} if w.startswith(('f', 'a')) and not w.endswith(('e', 'x'))]", "['fig']"],
  [String.raw`[r'\b\1', '\x41', r"{{word}}\n"]`, String.raw`['\\b\\1', 'A', 'tide\\n']`],
  // These are our own.
  [
    "[r.k for r in {{rows}} if r.v > 2] + [{{rows}}[0].k, max({{rows}}, key=lambda r: r.v).k]",
    "['a', 'b', 'a']",
  ],
  [
    String.raw`findAll({{id}}, r'\d+') + findAll('a=1 b= c=3', r'\w=(\d)?')`,
    "['2507', '08870', '1', '', '3']",
  ],
  [String.raw`findAll('né-là', r'\p{L}+') + findAll('a-b', r'\-')`, "['né', 'là', '-']"],
  [String.raw`replaceAll({{line}}, r'\s*(\w),?\s*', '<$1>')`, "<a><b><c>"],
  ["unique({{words}} + ['plum', 'fig'], key=len) + unique([2, 1, 2])", "['pear', 'fig', 'apple', 2, 1]"],
  [
    String.raw`chunks('one two\n\nthree. four five six', 12)`,
    String.raw`['one two\n\n', 'three. ', 'four five ', 'six']`,
  ],
  ["chunks('😀😀😀', 2) + chunks('', 5)", "['😀😀', '😀']"],
  ["sum([[1], [2, 3]], [])[-1] + len([c for w in [['a'], ['b']] for c in w])", "5"],
  ["[all(len(w) for w in {{words}}), any(w == 'kiwi' for w in {{words}})]", "[True, False]"],
  [
    String.raw`[isQuoteFrom(q, 'The **ﬁrst** trans-\nformer gained 2.5%.') for q in ['the first transformer', 'gained 2.5 %', 'gained 25%', '5%', 'first gained', '...']]`,
    "[True, True, False, False, False, False]",
  ],
  [null, "None"],
  [{ "{{word}}_{{n}}": "{{n}}" }, "{'tide_7': '7'}"],
  // The rest are text, or placeholders that act as values.
  ["{{id}}", "2507.08870"],
  ["[{{id}}, {{word}}]", "['2507.08870', 'tide']"],
  ["[len({{digits}}), {{id}}[:4], {{id}}[-1], '70' in {{id}}]", "[2, '2507', '0', True]"],
  ["{{word}}/{{n}}", "tide/7"],
  ["{{word}}-1", "tide-1"],
  ["{{word}} - {{n}}", "tide - 7"],
  ["{{word}} + {{word}}", "tide + tide"],
  ["{{word}} and {{word}}", "tide and tide"],
  ["{{word}} and {{n}}", "tide and 7"],
  ["{{word}}, {{n}}", "tide, 7"],
  ["({{word}})", "(tide)"],
  ["{{word}} [1]", "tide [1]"],
  ["{{word}}.json", "tide.json"],
  ["2031-10-12", "2031-10-12"],
  ["007", "007"],
  ["[true]", "[true]"],
  ["max", "max"],
];

describe("set_variable", () => {
  test.for(EXPRESSIONS)("%s gives %s", async ([value, printed]) => {
    const { error, requests } = await runFiles(valueProgram(value));
    expect(error ?? requests[0].texts[0]).toBe(printed);
  });

  test("each of those passes tsc --strict", async (context) => {
    const emitted = await Promise.all(
      EXPRESSIONS.map(([value]) => emitModules(checkFiles(valueProgram(value)))),
    );
    expect(
      await typeErrorsIn(
        project(
          context,
          Object.fromEntries(emitted.map((each, index) => [`${index}.ts`, each["workflow.ts"]])),
        ),
      ),
    ).toBe("");
  });

  test.for([
    ["{{n}} / ({{n}} - 7)", "cannot divide 7 by zero"],
    ["{{word}} * 2", "expected a number, but got the text 'tide'"],
    ["{{words}} + {{word}}", "expected a list, but got the text 'tide'"],
    ["{{words}}[9]", "there is no item 9"],
    ["{{table.c}}", "there is no `c`"],
    ["{{table.constructor}}", "there is no `constructor`"],
    ["chunks({{word}}, {{minus}})", "a whole number from 1 up"],
    ["range(10 ** 9)", "more than 10000000 items"],
  ])("%s fails: %s", async ([value, message]) => {
    expect((await runFiles(valueProgram(value))).error).toContain(message);
  });
});

test.for([
  ["n > 6.5 and not minus > 0", true],
  ["digits > n", true],
  ["id == '2507.0887'", true],
  ["word in [tide, wave] and 'id' in word and fig in words", true],
  ["word not in words", true],
  ["len(words) + n == 10", true],
  ["table.a and not table.z and table.z.y != 1", true],
  ["'{{word}} pool' == 'tide pool'", true],
  ["word == 'a and b' or word == 'tide '", true],
  ["isValidUrl('https://example.com/a') and not isValidFilePath('../a') and matches(word, '^t')", true],
  ["len(packed) == 2 and packed[0] == 1 and len(packed[1:]) == 1 and len(digits) == 2", true],
  ["packed == [1, True] and packed != []", true],
  ["word == Tide", false],
  [false, false],
])("the condition %s is %s", async ([condition, truth]) => {
  const { error, requests } = await runFiles(
    workflow([{ if: { condition, then: [{ task: { instruction: "yes" } }] } }], { parameters }),
  );
  expect(error ?? requests.length === 1).toBe(truth);
});

test("a fenced reply may hold a fence in one of its strings", async () => {
  const answer = "Run:\n```sh\nls\n```";
  const reply = `Here:\r\n\`\`\`json\r\n${JSON.stringify({ answer }, null, 2)}\r\n\`\`\`\r\nDone.`;
  const steps = [{ task: { instruction: "Ask", save_as: "r" } }, { return: "r.answer" }];
  expect((await runFiles(workflow(steps), () => reply)).result).toBe(answer);
});

test("a date without quotes is not subtracted", () => {
  const steps = [{ if: { condition: "word == 2031-10-12", then: [] } }];
  expect(checkFiles(workflow(steps, { parameters })).report).toContain("This looks like a date");
});

test.for(["[*{{words}}, 1]", "{'a': 1, **{{table}}}", "{w for w in {{words}} if z}", "f'{{word}}'"])(
  "%s cannot be computed, and is an error",
  (value) => {
    expect(checkFiles(valueProgram(value)).found.map(({ code }) => code)).toContain("code-as-text");
  },
);

test("prose cannot be ordered against a number", async () => {
  const steps = [
    { task: { instruction: "Score it", save_as: "score" } },
    { while: { condition: "score < 8", steps: [{ task: { instruction: "Again", save_as: "score" } }] } },
  ];
  expect((await runFiles(workflow(steps), () => "9/10")).error).toBe(
    "expected a number, but got the text '9/10'",
  );
});

const anyText = fc.string({
  unit: fc.oneof(
    fc.constantFrom("`", "${", "\\", "\n", "\r", "'", '"', "*/", "\u2028", "\0", "$", "{", "}"),
    fc.string({ unit: "grapheme", maxLength: 1 }),
  ),
});

test("any text in a prompt, a name, a goal or a default arrives as written", async () => {
  await fc.assert(
    fc.asyncProperty(
      anyText.filter((text) => !/\{\{|\$\{\w/.test(text)),
      async (text) => {
        const escaped = JSON.stringify(`<${text}>`);
        const source = `name: t\ngoal: ${escaped}\nconfig: {enabled_tools: []}\nparameters: {p: ${escaped}}\nworkflow:\n  - task: {name: ${escaped}, instruction: ${escaped.slice(0, -1)}{{p}}"}`;
        const { requests } = await runModules(await emitModules(checkFiles(source)), () => "ok");
        expect(requests[0].texts).toEqual([`<${text}><${text}>`]);
      },
    ),
    { seed: 1, numRuns: 60 },
  );
});

test("values print, parse and serialise as they do in Python", (context) => {
  needs(context, "python3");
  // Characters newer than Python's Unicode tables would be escaped by it alone.
  const text = fc.string({ unit: fc.constantFrom(...Array.from("ab '\"\\\n\t\0\x7f\xa0é中\u200b😀")) });
  const number = fc.oneof(
    fc.integer(),
    fc.double({ noNaN: true, min: -1e6, max: 1e6 }).filter((each) => !Number.isInteger(each)),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      number,
      fc.boolean(),
      fc.constant(null),
      fc.array(tie("value")),
      fc.dictionary(text, tie("value")),
    ),
  }));
  const values = fc.sample(fc.array(value), { seed: 2, numRuns: 300 }) as never[];
  const script =
    "import json, sys\nprint(json.dumps([[str(v), json.dumps(v), json.dumps(v, indent=1, ensure_ascii=False)] for v in json.load(sys.stdin.buffer)]))";
  const python = JSON.parse(
    spawnSync("python3", ["-c", script], { input: JSON.stringify(values), encoding: "utf8", maxBuffer: 1e8 })
      .stdout,
  );
  expect(
    values.map((each) => [show(each), toJson(each), toJson(each, { indent: 1, ensureAscii: false })]),
  ).toEqual(python);
  expect(python.map(([printed]) => literalOrText(printed))).toEqual(values);
});
