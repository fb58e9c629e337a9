import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { translatePattern } from "../../../../compiler/2-lower/adl/condition/pattern.js";
import { needs } from "../../../support/processes.js";
import { checkChatbot, main, withoutSpans } from "./support.js";

const ARGS = ["a", "b", "size", "date of birth", "terms and conditions", "not sure", "größe"];

function lower(condition) {
  const steps = [{ call: "part" }, { if: condition, then: [] }];
  const checked = checkChatbot(main(steps, { args: ARGS, part: ["user"] }));
  return { ...checked, condition: checked.chatbot.agents.get("main").steps[1].branches[0].condition };
}

function shown(node) {
  if (node.kind === "literal") return JSON.stringify(node.value);
  if (node.kind === "read") return shownReference(node.variable.reference);
  const [left, right] = node.operands;
  const compared = ({ operands }, operator) => operands.map(shown).join(` ${operator} `);
  switch (node.operation) {
    case "and":
    case "or":
      return `(${compared(node, node.operation)})`;
    case "not":
      // `a != b` starts where its `==` does, and `not a == b` before it.
      return node.span.start === left.span.start ? compared(left, "!=") : `(not ${shown(left)})`;
    case "isSame":
    case "===":
      return compared(node, "==");
    case "!==":
      return compared(node, "!=");
    case "matchesValue":
      return `${shown(left)} ~ ${right.value}`;
    case "??":
      return shown(left);
    default:
      return compared(left, node.operation);
  }
}

function shownReference(reference) {
  const { kind, name, callee, outcome, examples, button, text } = reference;
  if (kind === "arg") return `<${name}>`;
  if (kind === "outcome") return `${callee.kind} ${callee.name} ${outcome}`;
  return `${kind} ${[examples, button, text].flat().filter(Boolean).join("|")}`.trim();
}

test.for([
  ["a == 1 or b > -2.5 and not size != None", "(<a> == 1 or (<b> > -2.5 and (not <size> != null)))"],
  ["(a==1 OR b<=main.a) And size == True", "((<a> == 1 or <b> <= <a>) and <size> == true)"],
  ["size == extra large", '<size> == "extra large"'],
  [`a == "salt and (pepper" or a == 'b'`, '(<a> == "salt and (pepper" or <a> == "b")'],
  ["a == don't know", `<a> == "don't know"`],
  ["a == 12345678901234567890", '<a> == "12345678901234567890"'],
  [
    "date of birth != None and terms and conditions == True",
    "(<date of birth> != null and <terms and conditions> == true)",
  ],
  ["not sure == 1 or not größe == 2", "(<not sure> == 1 or (not <größe> == 2))"],
  ['re.match(r"[a-z]{2, 3}|x",_user_input)', "user-input ~ ^(?:[a-z]\\{2, 3\\}|x)"],
  ['the user claims "Yes, please", "Go on" or “Sure”', "intent Yes, please|Go on|Sure"],
  ['the user claims "no" and a == 1', "(intent no and <a> == 1)"],
  ['the user claims "no" or "x" == a', '(intent no or "x" == <a>)'],
  ['the user clicks " Tea " or the user clicks "Soup"', "(click Tea or click Soup)"],
  ['the user clicks "Tea" or "Soup"', "(click Tea or click Soup)"],
  ["part.succeed or not part.error", "(subflow part success or (not subflow part error))"],
  [
    "The customer sounds upset, or has asked twice (or more).",
    "prose The customer sounds upset, or has asked twice (or more).",
  ],
  ["the user claims to be a doctor", "prose the user claims to be a doctor"],
  ["the user's size is in doubt", "prose the user's size is in doubt"],
  ["a ≥ 1 and b ≠ 2", "(<a> >= 1 and <b> != 2)"],
  ["a == ‘it’s’ or a == `x` or a == 「大」", '((<a> == "it’s" or <a> == "x") or <a> == "大")'],
  ["None of the item(s) suit the user", "prose None of the item(s) suit the user"],
  ["a == in or size != not found", '(<a> == "in" or <size> != "not found")'],
  ["用户很生气", "prose 用户很生气"],
])("%s", ([written, wanted]) => {
  const { condition, report } = lower(written);
  expect(report).toBe("");
  expect(shown(condition)).toBe(wanted);
});

test.for([
  "a = 1",
  "a ==",
  "a == 1 and",
  "(a == 1",
  "a == 1 && b == 2",
  'a == "open',
  "a + 1 == b",
  "len(a) > 1",
  "a",
  "not a",
  "a and b",
  "date of birth",
  "a is None",
  '"@" in a',
  'a startswith "x"',
  "part failed",
  String.raw`re.match("\\d+", a)`,
  'size in ["S", "M"]',
  "${a} == 1",
  "1 < a < 3",
  "(a) == 1",
  "a == 1)",
  're.search("x", a)',
  're.match("(", a)',
  're.match("a)(b", a)',
  "the user clicks Tea",
  'the user claims "yes" very firmly',
  "a == 1 and the user sounds upset",
  "",
])("`%s` is an error, and no prose for a model", (written) => {
  expect(lower(written).codes).toEqual(["condition-invalid"]);
});

test.for([
  "part.success == True",
  "sise != None",
  "a > large",
  "main.nothing == a",
  "the total > 100",
  're.match("x", nothing)',
])("`%s` names an arg that does not exist", (written) =>
  expect(lower(written).codes).toEqual(["arg-unknown"]),
);

test.for(["a == []", "a == b+1", "a == b-1", "a == large.", "a == x but not b", "a != empty", "a == 1_000"])(
  "`%s` compares with text that was hardly meant as text",
  (written) => expect(lower(written).codes).toEqual(["condition-word"]),
);

test.for([
  ['[{"status": "success"}]', ["arg-never-set"]],
  ['{"success": True}', []],
])("`pay.success == True` where pay returns %s", ([returned, codes]) => {
  const steps = [{ call: "pay" }, { if: "pay.success == True", then: [{ bot: "Paid." }] }];
  const tools = `def pay():\n    return ${returned as string}\n`;
  expect(checkChatbot(main(steps), { "tools.py": tools }).codes).toEqual(codes);
});

test("a condition may be as long and as deep as its limit on words allows", () => {
  expect(lower(Array(250).fill("a == 1").join(" or ")).codes).toEqual([]);
  expect(lower(`${"(".repeat(498)}a == 1${")".repeat(498)}`).codes).toEqual([]);
  expect(lower(`${"(".repeat(997)}a == 1`).codes).toEqual(["condition-invalid"]);
});

test("a printed condition reads back as the same tree", () => {
  const operand = fc.oneof(
    fc.constantFrom(...ARGS).map((name) => [name, `<${name}>`]),
    fc.integer().map((number) => [`${number}`, `${number}`]),
    fc.constantFrom(" and ", ") or (", "it's", "a == b", "").map((text) => [`"${text}"`, `"${text}"`]),
  );
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 4 },
      fc
        .tuple(fc.constantFrom(...ARGS), fc.constantFrom("==", "!=", "<", ">="), operand)
        .map(([name, operator, [text, wanted]]) => [
          `${name} ${operator} ${text}`,
          `<${name}> ${operator} ${wanted}`,
        ]),
      fc.constant(['the user claims "a or b", "c"', "intent a or b|c"]),
      tie("tree").map(([text, wanted]) => [`not (${text})`, `(not ${wanted})`]),
      fc
        .tuple(tie("tree"), fc.constantFrom("and", "or"), tie("tree"))
        .map(([left, joint, right]) => [
          `(${left[0]} ${joint} ${right[0]})`,
          `(${left[1]} ${joint} ${right[1]})`,
        ]),
    ),
  }));
  fc.assert(
    fc.property(tree, ([text, wanted]) => {
      expect(shown(lower(text).condition)).toBe(wanted);
    }),
    { seed: 8, numRuns: 300 },
  );
});

test("a reply's parts spell its text, whatever braces it holds", () => {
  const pieces = fc.constantFrom(
    "${a}",
    "${ main.b }",
    "$${a}",
    "{other}",
    "}",
    "$ ",
    "é",
    "\n",
    "{{other}}",
    "${date of birth}",
  );
  const wanted = {
    "${a}": "<a>",
    "${ main.b }": "<b>",
    "$${a}": "${a}",
    "${date of birth}": "<date of birth>",
  };
  fc.assert(
    fc.property(fc.array(pieces, { minLength: 1 }), (parts) => {
      const { chatbot, report } = checkChatbot(main([{ bot: parts.join("") }], { args: ARGS }));
      const { text } = withoutSpans(chatbot.agents.get("main").steps[0]);
      expect(report).toBe("");
      expect(text.map((part) => (part.kind ? shown(part) : part)).join("")).toBe(
        parts.map((part) => wanted[part] ?? part).join(""),
      );
    }),
    { seed: 8, numRuns: 300 },
  );
});

test("a translated pattern matches what Python's does", (context) => {
  needs(context, "python3");
  const piece = fc.constantFrom(
    ...String.raw`a é 7 - _ . ^ $ | \d \D \w \W \s \b \A \Z \- \@ \. \x41 { } ] [a-c] [^a] [\w.-] [\W_] [^\W_] [\d-] []a] [^]] [+\-x] (a|é) (?:7) (?P<n>a)(?P=n) (?=a) (?!7) (?#c) a* \d+ \w? .{,2} a{2} a+?`.split(
      " ",
    ),
  );
  const pattern = fc.tuple(
    fc.constantFrom("", "", "(?i)", "(?s)", "(?m)", "(?a)", "(?x)"),
    fc.array(piece, { minLength: 1, maxLength: 3 }),
  );
  const patterns = fc
    .sample(pattern, { seed: 8, numRuns: 1500 })
    .map(([flags, pieces]) => flags + pieces.join(""));
  const texts = fc.sample(
    fc.string({ unit: fc.constantFrom(...Array.from("aAé7٣-_.@ \n]{")), maxLength: 3 }),
    { seed: 8, numRuns: 150 },
  );
  const script = `
import json, re, sys
def matches(pattern, texts):
    try: return [bool(re.match(pattern, text)) for text in texts]
    except re.error: return None
patterns, texts = json.load(sys.stdin.buffer)
print(json.dumps([matches(pattern, texts) for pattern in patterns]))`;
  const input = JSON.stringify([patterns, texts]);
  const answers = JSON.parse(
    execFileSync("python3", ["-W", "ignore", "-c", script], { input, maxBuffer: 1e8, encoding: "utf8" }),
  );
  const valid = patterns.map((python, index) => [python, answers[index]]).filter(([, wanted]) => wanted);
  expect(valid.length).toBeGreaterThan(1400);
  for (const [python, wanted] of valid) {
    const translated = translatePattern(python);
    expect(translated, python).toBeTypeOf("object");
    const own = new RegExp(translated["source"], translated["flags"]);
    expect(
      texts.filter((text, index) => own.test(text) !== wanted[index]),
      python,
    ).toEqual([]);
  }
});

test.for([
  ["yes", '_a == "Yes"', ["loop-endless"]],
  ["7", "_a == 7", ["loop-endless"]],
  ["007", '_a == "7"', []],
])("the loop check decides `%s` and `%s` as a run does", ([value, condition, codes]) => {
  const steps = [{ label: "top" }, { set: { _a: value } }, { if: condition, then: [{ next: "top" }] }];
  expect(checkChatbot(main(steps)).codes).toEqual(codes);
});

test.for([
  ["find.code > 7", ["string-as-number"]],
  ['find.code > "7"', []],
])("`%s` where the function declares a string", ([condition, codes]) => {
  const tools = '/** Finds. */\nexport function find(): { code: string } { return { code: "7" }; }';
  const steps = [{ call: "find" }, { if: condition, then: [] }];
  expect(checkChatbot(main(steps), { "tools.ts": tools }).codes).toEqual(codes);
});
