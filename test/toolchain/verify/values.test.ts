import * as fc from "fast-check";
import { expect, test } from "vitest";
import { quoted } from "../../../compiler/6-emit/lean/text.js";
import * as runtime from "../../../runtime/core/index.js";
import { InstalledLean } from "../../../toolchain/system/lean/installed.js";
import { printed } from "../../../toolchain/verify/lean.js";
import { needsLean, WITH_LEAN } from "../../support/lean.js";

const { isNonEmptyString, isValidJson, isValidFilePath, isValidUrl, isValidBibtex } = runtime;
const IN_RUNTIME = { isNonEmptyString, isValidJson, isValidFilePath, isValidUrl, isValidBibtex };
const PREDICATES = Object.keys(IN_RUNTIME);

const WRITTEN = [
  ["", " \t\r\n", "\u00a0", "a", "😀", "a\u0085", "a\u007f"],
  [
    "{}",
    "[]",
    ' [1, {"a": null}] ',
    "-0",
    "-",
    "01",
    "1.",
    ".5",
    "1e5",
    "1E+",
    "1.5e-3 ",
    "tru",
    "true",
    "truex",
    "nul",
  ],
  [
    '"\\u00e9"',
    '"\\u00g9"',
    '"\\x"',
    '"a\tb"',
    '"a',
    "[1,]",
    "[,]",
    '{"a"}',
    '{"a":1,}',
    "{1:2}",
    "[}",
    "[] []",
    "\ufeff1",
  ],
  ["a/b.txt", "/a", "..", "../a", "a/..", "a\\..\\b", "a..b", "...", "a/./b", "a\nb"],
  [
    "http://a",
    "https://a/b?c#d",
    "https://",
    "https:///a",
    "http://?",
    "HTTP://a",
    "ftp://a",
    "http://a b",
    "http://a\n",
  ],
  [
    "@article{k, title={T}}",
    " @a{k,}\n",
    "@a{k}",
    "@{k,}",
    "@a {k,}",
    "@a{,}",
    "@a{k k,}",
    "@a{k,{}",
    "@a{k,}}{}",
    "@a{k,} x",
    "@é{k,}",
  ],
].flat();

/** Each written text with a few characters changed, which is where two definitions would part. */
const nearMisses = fc
  .tuple(
    fc.constantFrom(...WRITTEN),
    fc.nat(),
    fc.nat(2),
    fc.string({ unit: fc.constantFrom(...'{}[]",:./\\@ \n01e-au#'.split("")), maxLength: 2 }),
  )
  .map(([text, at, cut, put]) =>
    Array.from(text)
      .toSpliced(at % (text.length + 1), cut, put)
      .join(""),
  );

/** Has Lean apply the functions to each of the JSON values. */
async function inLean(context, functions, values) {
  needsLean(context);
  return await InstalledLean.use(async (lean) => {
    const [, said] = await lean.check([
      "import Spexc.Replay\nopen Spexc\nset_option linter.unusedVariables false",
      `#eval show IO Unit from do
        let .ok (.arr all) := Lean.Json.parse (← IO.FS.readFile ${quoted(lean.write("values.json", JSON.stringify(values)))}) | return
        let functions : List (Value → Option Bool) := [${functions.join(", ")}]
        for json in all do IO.println (Lean.toJson (functions.map (· (.ofJson json)))).compress`,
    ]);
    return printed<(boolean | null)[]>(said);
  });
}

test("Lean's predicates agree with the runtime's", WITH_LEAN, async (context) => {
  const values = [
    ...WRITTEN,
    null,
    true,
    0,
    [],
    ["a"],
    {},
    ...fc.sample(nearMisses, { seed: 1, numRuns: 4000 }),
    ...fc.sample(fc.json(), { seed: 1, numRuns: 200 }),
  ];
  const answers = await inLean(
    context,
    PREDICATES.map((name) => `fun v => Predicate.${name}.test v`),
    values,
  );
  expect(values.map((value, index) => [value, answers[index]])).toEqual(
    values.map((value) => [value, PREDICATES.map((name) => IN_RUNTIME[name](value))]),
  );
  for (const [index, name] of PREDICATES.entries())
    expect(new Set(answers.map((each) => each[index])), name).toEqual(new Set([true, false]));
});

test("where Lean gives an operation a meaning, it is the runtime's", WITH_LEAN, async (context) => {
  const atoms = [
    null,
    true,
    false,
    0,
    1,
    2,
    -1,
    0.5,
    1e21,
    "",
    "1",
    "1.0",
    "a",
    " a",
    "A",
    "b",
    "true",
    "True",
    "TRUE",
    "None",
    "null",
    "nan",
    "Infinity",
    "yes",
    "Yes",
    "no",
    "NO.\n",
    "**False**",
    "no way",
    "n.o",
    "e5",
    "😀b",
    "[1]",
  ];
  const operands = [...atoms, [], ["a"], ["b", "a"], ["yes", "no"], [1, 2], ["1", 1], {}, { a: 1 }];
  const pairs = operands.flatMap((a) => operands.map((b) => [a, b]));
  const binary = (name) => `(Binary.${name}.apply? a b).map Value.truthy`;
  const operations = {
    "some a.truthy": (a) => runtime.isTruthy(a),
    [binary("equals")]: runtime.equals,
    [binary("less")]: (a, b) => runtime.compare(a, b) < 0,
    [binary("atMost")]: (a, b) => runtime.compare(a, b) <= 0,
    [binary("isIn")]: runtime.isIn,
    [binary("selects")]: (a, b) => runtime.caseOf(a, ...b) === b[0],
    [binary("asText .equals |>")]: runtime.equalsText,
    [binary("asText .isIn |>")]: (a, b) => runtime.isIn(a, b, runtime.equalsText),
    [binary("asText .selects |>")]: (a, b) => runtime.caseOfText(a, ...b) === b[0],
    "(Unary.length.apply? a).map Value.truthy": (a) => runtime.isNonEmpty(a),
    "(Unary.length.apply? a).bind (·.equals? (.number 2 0))": (a) => runtime.lengthOf(a) === 2,
    '((Unary.convert "").apply? a).map fun _ => true': (a) =>
      runtime.unpack(a) === a && runtime.literalOrText(a) === a,
  };
  const functions = Object.keys(operations).map(
    (term) => `fun v => if let .list [a, b] := v then ${term} else none`,
  );
  const answers = await inLean(context, functions, pairs);
  for (const [column, [term, operation]] of Object.entries<(a, b) => boolean>(operations).entries()) {
    const known = pairs.map((pair, row) => [...pair, answers[row][column]]).filter((row) => row[2] !== null);
    expect(known.length, term).toBeGreaterThan(10);
    expect.soft(known, term).toEqual(known.map(([a, b]) => [a, b, operation(a, b)]));
  }
});
