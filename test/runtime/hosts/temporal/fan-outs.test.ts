import { expect, test } from "vitest";
import { FanOuts, MAX_PENDING } from "../../../../runtime/hosts/temporal/worker/fan-outs.js";
import { runFiles } from "../../../support/memory.js";
import { workflow } from "../../../support/project.js";
import { task } from "../../../support/runs.js";
import { fanOut, part, range } from "./support.js";

const LEAF = { module: "leaf.yaml" };
const ONE = [{ call: LEAF }];

test.for([
  ["16 rounds", fanOut(16, 2), ONE, range(16, (n) => `1.${n + 1}.1`)],
  ["15 rounds", fanOut(15, 15), ONE, [undefined]],
  ["40 rounds in turn", fanOut(40, 1), ONE, [undefined]],
  [
    "a gather of 16",
    { gather: { calls: range(16, () => ({ ...LEAF })) } },
    ONE,
    range(16, (n) => `1.g${n + 1}`),
  ],
  [
    "eight rounds of two",
    fanOut(8, 8),
    [{ gather: { calls: [{ ...LEAF }, { ...LEAF }] } }],
    range(8, (n) => [`1.${n + 1}.1.1.g1`, `1.${n + 1}.1.1.g2`]).flat(),
  ],
] as const)("the branches of %s", async ([, step, inPart, expected]) => {
  const files = {
    "workflow.yaml": workflow([step]),
    "part.yaml": part(inPart),
    "leaf.yaml": workflow([task("Go")], { name: "leaf" }),
  };
  const fanOuts = new FanOuts(() => {});
  const branches = new Set();
  const answer = (_, { id }) => (branches.add(fanOuts.branchOf(id)), "ok");
  await runFiles(files, answer, { onEvent: (event) => fanOuts.follow(event) });
  expect(branches).toEqual(new Set(expected));
});

test("when there are too many children, the one that has been idle longest makes room", async () => {
  const closed = [];
  const fanOuts = new FanOuts((branch) => closed.push(branch));
  void fanOuts.holding("busy", () => new Promise(() => {}));
  const call = (branch) => fanOuts.holding(`${branch}`, async () => {});
  for (let branch = 1; branch < MAX_PENDING; branch += 1) await call(branch);
  await call(1);
  expect(closed).toEqual([]);
  await call("new");
  await call(2);
  expect(closed).toEqual(["2", "3"]);
});
