import * as fc from "fast-check";
import { expect, test } from "vitest";
import { againstBaseline } from "../../../toolchain/eval/gates/index.js";
import { comparePaired } from "../../../toolchain/eval/report/paired.js";

const times = (count, score) => Array(count).fill(score);
const changed = (broke, mended, same = 0) =>
  comparePaired(
    [...times(broke, 0), ...times(mended, 1), ...times(same, 1)],
    [...times(broke, 1), ...times(mended, 0), ...times(same, 1)],
  );

test("for right or wrong scores it is the binomial test on the items that changed", () => {
  expect(changed(4, 0, 100)).toMatchObject({ p: 1 / 16, change: "noise" });
  expect(changed(5, 0, 100)).toMatchObject({ p: 1 / 32, change: "worse" });
  expect(changed(2, 10)).toMatchObject({ p: (1 + 12 + 66) / 4096, change: "better" });
  expect(changed(0, 0, 9)).toMatchObject({ p: 1, change: "noise" });
  expect([changed(1030, 970).change, changed(1050, 950).change]).toEqual(["noise", "worse"]);
  expect(() => comparePaired([], [])).toThrow("cannot pair");
});

test("for graded scores it counts the choices of signs that change the sum as much", () => {
  const tenths = fc.array(fc.integer({ min: -9, max: 9 }), { maxLength: 8 });
  fc.assert(
    fc.property(tenths, (rest) => {
      const gaps = [10, ...rest];
      const total = gaps.reduce((sum, gap) => sum + gap);
      fc.pre(total !== 0);
      const sums = gaps.reduce((all, gap) => all.flatMap((sum) => [sum + gap, sum - gap]), [0]);
      const sides = [1, -1].map((sign) => gaps.map((gap) => Math.max(0, sign * gap) / 10));
      expect(comparePaired(sides[0], sides[1]).p).toBe(
        sums.filter((sum) => sum >= Math.abs(total)).length / sums.length,
      );
    }),
    { seed: 1 },
  );
});

test("a small drop in thousands of items is not lost beside one large gain", () => {
  expect(comparePaired([1, ...times(5000, 0.9)], [0, ...times(5000, 1)]).change).toBe("worse");
});

test("a comparison that could not have shown a drop does not pass", () => {
  const passes = (compared, couldBreak, items, paired = changed(0, 0, compared)) =>
    againstBaseline(
      {
        compared,
        couldBreak,
        test: paired,
        broke: [],
        mended: [],
        rescored: [],
        added: [],
        removed: [],
        unscored: [],
      },
      items,
    ).isPassed;
  expect([passes(5, 5, 10), passes(5, 5, 11), passes(4, 4, 4), passes(50, 4, 50)]).toEqual([
    true,
    false,
    false,
    false,
  ]);
  expect(passes(50, 0, 50, changed(0, 20))).toBe(true);
});
