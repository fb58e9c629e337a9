import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { finalAnswerIn } from "../../../toolchain/eval/baselines.js";
import { difference, estimate } from "../../../toolchain/eval/report/statistics.js";
import { compareWith } from "../../../toolchain/eval/scorers/index.js";

const R = String.raw;
const scoreOf = (kind, expected, result, rest = {}) => compareWith({ kind, expected, ...rest }, result).score;

test.each([
  ["Paris", " Paris\n", 1],
  ["Paris", "paris", 0],
  ["Paris", "Paris or Lyon", 0],
  ["café", "cafe\u0301", 1],
  ["TRUE", true, 1],
  [false, "False", 1],
  ["4.0", 4, 1],
  [4, "4", 1],
  [1, true, 1],
  ["0", false, 1],
  [0, true, 0],
  ["50%", 50, 1],
  ["50%", 0.5, 1],
  ["50%", 5, 0],
  ["12.50 EUR", 12.5, 1],
  ["5 Main Street", 5, 0],
  [0.3, 0.1 + 0.2, 1],
  ["New\u00a0York", "New York", 1],
  ["billing, refund", ["billing", "refund"], 1],
  ["billing; refund", ["billing"], 0],
  [0, "", 0],
  ["007", "7", 0],
  ['["a", "b"]', ["a", "b"], 1],
  [{ a: 1, b: 2 }, { b: 2, a: 1 }, 1],
  [["a", "b"], ["b", "a"], 0],
  ["x", null, 0],
  ["1.10", "1.1", 0],
  ["$1,200.50", 1200.5, 1],
  ["12,5", 12.5, 1],
  [1200, "1,200", 1],
  [1.2, "1,200", 0],
  [["Mumbai", "Bombay"], "Bombay", 1],
  ["['Mumbai', 'Bombay']", "Bombay", 1],
  [["Mumbai", "Bombay"], "Delhi", 0],
  [["a", "b"], ["a"], 0],
  [
    [
      ["a", "b"],
      ["b", "a"],
    ],
    ["b", "a"],
    1,
  ],
  ["['a', 'b']", '["a","b"]', 1],
  [{ total: "2.50", name: "Acme ", note: null }, { name: "Acme", total: 2.5 }, 1],
  [{ total: 2 }, { total: 2, name: "Acme" }, 0],
  [{ zip: "01234" }, { zip: "1234" }, 0],
])("exact: %j against %j scores %d", (expected, result, score) => {
  expect(scoreOf("exact", expected, result)).toBe(score);
});

test.each([
  ["4.0", "4", 1],
  ["1,200", "1200", 1],
  ["TRUE", "true", 1],
  ["007", "7", 0],
  ["12345678901234567890", "12345678901234567891", 0],
])("exact: the cell %j against %j scores %d", (expected, result, score) => {
  expect(scoreOf("exact", expected, result, { untyped: true })).toBe(score);
});

test.each([
  ["exact", "Paris", { city: "Paris", sure: true }, "--field city"],
  ["choice", "B", { letter: "B", reason: "It fits" }, "--field letter"],
  ["numeric", 42, { value: 42, steps: 3 }, "--field value"],
  ["exact", { text: ["Paris"], start: [7] }, "Paris", "--expected COLUMN.text"],
])("%s: %j against %j is not scored 0, but asks for %s", (kind, expected, result, advice) => {
  expect(() => scoreOf(kind, expected, result)).toThrow(advice);
});

test("exact can ignore case", () => {
  expect(scoreOf("exact", { cities: ["Paris"] }, { cities: ["PARIS"] }, { ignoreCase: true })).toBe(1);
  expect(scoreOf("exact", "Paris", "PARIS", { ignoreCase: true })).toBe(1);
});

test.each([
  ["B", "B", "B"],
  ["b", "(b)", "B"],
  ["B", "**B**.", "B"],
  ["B", "B) Paris", "B"],
  ["B", "A is tempting, but the answer is B.", "B"],
  ["B", "The answer is A.\nNo, wait. Final answer: **B**", "B"],
  ["B", "**Answer:**\nOption B, since C is wrong", "B"],
  ["B", "The correct answer is: B) A cat", "B"],
  ["B", "Answer: B. A is wrong.", "B"],
  ["B", R`So \boxed{\text{B}}`, "B"],
  ["A", "The answer is A because of the pH", "A"],
  ["I", "Answer: I", "I"],
  ["AC", ["C", "A"], "AC"],
  ["A, C", "The answers are A and C.", "AC"],
  ["['A', 'C']", "Answer: CA", "AC"],
  ["B", "The answer is B. The other answers are wrong.", "B"],
  ["B", "The answer is B, I think", "B"],
  ["B", "Answer: B, ACE inhibitors", "B"],
  ["B", "The answer is B, and I'm sure", "B"],
  ["AC", "The answers are C, A because of the pH", "AC"],
  ["B", "The answer is:\n$$\nB\n$$", "B"],
  ["D", R`So \boxed{x \ll y} holds. **Answer: D**`, "D"],
  ["D", R`The answer is D, as \boxed{x \ll y} shows`, "D"],
  ["D", R`Given \boxed{F = ma}. Answer: D`, "D"],
  ["D", R`\boxed{D}. The answer is easy to check`, "D"],
  ["AC", "A", "A"],
  ["A", "A, C", "AC"],
  ["A", "The answer is A or B", undefined],
  ["AB", "A or B", undefined],
  ["A", "A cat is a mammal.", undefined],
  ["A", "The answer is a mystery", undefined],
  ["I", "Answer: I think it is hard", undefined],
  ["A", "A) Paris\nB) Rome\nC) Oslo", undefined],
  ["A", "A) Paris B) Rome C) Oslo", undefined],
  ["A", "", undefined],
  ["A", null, undefined],
])("choice: with %j expected, %j is read as %s", (expected, result, answer) => {
  const wanted = expected.toUpperCase().replace(/[^A-Z]/g, "");
  const verdict = compareWith({ kind: "choice", expected }, result);
  expect([verdict.answer ?? undefined, verdict.score]).toEqual([answer, Number(answer === wanted)]);
});

test.each([
  [42, 42],
  ["42.", 42],
  [R`So \boxed{x = 6}, and the answer is 42`, 42],
  [R`Answer: 42, from \boxed{v = at}`, 42],
  ["3 boxes of 14 make 42", 42],
  ["The answer is 42, since 6 times 7 is that and not 41", 42],
  ["Answer: 6 × 7 = 42 apples in 3 boxes", 42],
  ["It costs $1,234.50", 1234.5],
  ["−3.5 kJ mol^-1", -3.5],
  ["9.8 m s⁻²", 9.8],
  [R`\boxed{9.8\,\mathrm{m/s^{2}}}`, 9.8],
  [R`\boxed{E_1 = -1.2 \times 10^{-3} \text{ J}}`, -0.0012],
  ["6.0×10²³", 6e23],
  ["10^3", 1000],
  ["2.5E-3", 0.0025],
  [R`\boxed{-\dfrac{3}{4}}`, -0.75],
  ["3/4", 0.75],
  [".5", 0.5],
  ["18 g of H2O", 18],
  ["The answer is 42 m (at T = 300 K)", 42],
  ["The answer is 42 when x = 3", 42],
  ["Answer: 6 × (3 + 4) = 42", 42],
  ["Answer: 2 (x + 1) = 8", 8],
  ["The answer is 42. This answer is within 3 of my guess.", 42],
  ["The answer is:\n\\[\n42\n\\]", 42],
  ["The answer is 1 200 000", 1_200_000],
  ["The answer is -1 1/2", -1.5],
  [R`\boxed{2\frac{1}{4}}`, 2.25],
  ["The answer is 3.14 m to 2 decimal places", 3.14],
  ["The answer is 3 m or 4 m", undefined],
  ["The answer is not 5", undefined],
  ["The answer is between 3 and 5", undefined],
  ["The answer is at least 5", undefined],
  ["The answer is 3 or 4", undefined],
  ["3 or 4", undefined],
  ["10-12", undefined],
  ["3,14", undefined],
  ["1/0", undefined],
  [R`\boxed{2\sqrt{3}}`, undefined],
  [R`\boxed{\frac{\pi}{2}}`, undefined],
  [R`\boxed{2^{10}}`, undefined],
  [R`\boxed{e^{2}}`, undefined],
  ["I cannot tell", undefined],
  ["It lies between 5 and 6", undefined],
  ["Surely less than 5", undefined],
  ["At 10:30", undefined],
  [R`$\boxed{3}$ or $\boxed{4}$`, undefined],
  ["It is negative 5", -5],
  [true, undefined],
])("numeric: %j is read as %s", (result, number) => {
  const { answer } = compareWith({ kind: "numeric", expected: 0 }, result);
  expect(answer === null ? undefined : Number(answer)).toBe(number);
});

test.each([
  [100, 105, { relative: 0.05 }, 1],
  [1_500_000, "About $1.5 million", {}, 1],
  [1.5, "About $1.5 million", {}, 1],
  [1500, "About $1.5 million", {}, 0],
  [0.125, "The answer is 12.5%", {}, 1],
  [100, 105.1, { relative: 0.05 }, 0],
  [-100, -96, { relative: 0.05 }, 1],
  [-100, 100, { relative: 0.05 }, 0],
  [1e-20, 2e-20, { relative: 0.05 }, 0],
  [0, 0.001, { relative: 0.05 }, 0],
  [1, 1.1, { absolute: 0.1 }, 1],
  [0.3, 0.1 + 0.2, {}, 1],
  [1e15, 1e15 + 1, {}, 0],
])("numeric: %d against %d within %j scores %d", (expected, result, tolerance, score) => {
  expect(scoreOf("numeric", expected, result, tolerance)).toBe(score);
});

test("any number is found again in a sentence", () => {
  const finite = fc.double({ noNaN: true, noDefaultInfinity: true });
  fc.assert(
    fc.property(
      finite,
      (number) => scoreOf("numeric", number, `Step 2 is done. The answer is ${number} kg.`) === 1,
    ),
    { seed: 1 },
  );
});

test.each([
  ["70", R`First \boxed{7}, but in the end $\boxed{070}$.`, 1],
  [R`336^\circ`, R`\boxed{336}`, 1],
  ["336", 336, 1],
  ["x = 5", R`\boxed{y = 5}`, 0],
  ["4", R`\boxed{3} or \boxed{4}`, 0],
  ["yes", R`\boxed{\text{Yes}}`, 1],
  [R`5 \text{ cm}`, R`\boxed{5}`, 1],
  [R`5 \text{ cm}`, R`\boxed{5 \text{ m}}`, 0],
  [["1/2", R`\frac{\pi}{6}`], R`\boxed{\frac{\pi}{6}}`, 1],
  [R`\frac{1}{2}`, R`\boxed{0.5}`, 1],
  [R`\frac{\sqrt{3}}{2}`, R`\boxed{\dfrac{\sqrt3}{2}}`, 1],
  [R`\{1, 2\}`, R`\boxed{\left\{1,2\right\}}`, 1],
  ["1000", R`\boxed{x = 1{,}000}`, 1],
  ["70", "It is 70, I think", 0],
  ["70", R`\boxed{70`, 0],
  ["70", R`\boxed{70, 71}`, 0],
  ["2", R`\boxed{2\pi}`, 0],
  ["x^2", R`\boxed{x^3}`, 0],
  ["2", R`\boxed{2_{3}}`, 0],
  ["12345678901234567890", R`\boxed{12345678901234567891}`, 0],
])("boxed: %j against %j scores %d", (expected, result, score) => {
  expect(scoreOf("boxed", expected, result)).toBe(score);
});

test.each(["choice", "numeric", "boxed"])("%s gets through a long, repetitive reply", (kind) => {
  for (const piece of ["A ", "1", "1,", " ", "answer ", R`\boxed{`, "_", "A"])
    expect(scoreOf(kind, kind === "numeric" ? 7 : "J", `${piece.repeat(100_000)}!`)).toBe(0);
});

test.each([
  ["<answer>A</answer> No: <answer>\nB\n</answer>.", "B"],
  ["<answer>B</answer> I put it between <answer> and </answer>.", "B"],
  ["So: <answer>B", "B"],
  ["<answer>\n+added\n \n</answer>", "+added\n "],
  ["It is B", "It is B"],
])("a baseline's reply %j gives %j", (reply, answer) => {
  expect(finalAnswerIn(reply)).toBe(answer);
});

describe("intervals", () => {
  const scores = (right, count) => Array.from({ length: count }, (_, index) => Number(index < right));
  const near = (low, high) => ({ low: expect.closeTo(low, 3), high: expect.closeTo(high, 3) });

  test("agree with SciPy's", () => {
    expect(estimate(scores(7, 10), false)).toMatchObject({ mean: 0.7, ...near(0.3968, 0.8922) });
    expect(estimate(scores(0, 20), false)).toMatchObject(near(0, 0.1611));
    expect(estimate(scores(30, 30), false)).toMatchObject(near(0.8865, 1));
    expect(estimate([0.6, 0.8, 0.7], true)).toMatchObject(near(0.4516, 0.9484));
    expect(estimate([0.5, 0.9, 0.7, 0.8, 0.6, 0.4], true)).toMatchObject(near(0.4537, 0.8463));
  });

  test("equal marks give no certainty", () => {
    expect(estimate([1, 1, 1], true)).toMatchObject(near(0.2924, 1));
    expect(estimate([0.8, 0.8, 0.8], true)).toMatchObject(near(0.2339, 0.9415));
    expect(difference([0.8, 0.7], [0.7, 0.6], true).low).toBeLessThan(0);
  });

  test("one graded item says nothing", () => {
    expect(estimate([0.7], true)).toEqual({ mean: 0.7, low: 0, high: 1 });
  });

  test("the interval of a difference holds the true one about 95 times in 100", () => {
    // The first arm is right on 60% of the items, and the second on 50%.
    const draws = fc.sample(fc.noBias(fc.integer({ min: 0, max: 99 })), { seed: 1, numRuns: 40 * 1000 });
    const holds = Array.from({ length: 1000 }, (_, trial) => {
      const items = draws.slice(trial * 40, trial * 40 + 40);
      const [first, second] = [items.map((n) => Number(n < 60)), items.map((n) => Number(n >= 20 && n < 70))];
      const { low, high } = difference(first, second, false);
      return low <= 0.1 && high >= 0.1;
    }).filter(Boolean).length;
    expect(holds).toBeGreaterThan(930);
    expect(holds).toBeLessThan(975);
  });
});
