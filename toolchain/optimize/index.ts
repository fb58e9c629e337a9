import type { Spend } from "../../runtime/journal/history.js";
import { PARTS } from "./flags.js";
import { ExampleMoves } from "./moves/examples.js";
import { InstructionMoves } from "./moves/instructions.js";
import { tryModels } from "./moves/models.js";
import type { Search } from "./search.js";
import type { Splits } from "./splits.js";

const MAX_ROUNDS = 3;

/**
 * Improves the instructions and the examples in turn, each for as long as that helps, and then tries cheaper models. The
 * winner alone meets the test items, beside the original. Returns what the search had spent before that.
 */
export async function optimize(search: Search, { train, validation, test }: Splits): Promise<Spend> {
  const { search: parts = PARTS } = search.flags;
  const examples = new ExampleMoves(search);
  let moves = [
    ...(parts.includes("instruction") ? [new InstructionMoves(search)] : []),
    ...(parts.includes("examples") ? [examples] : []),
  ];
  await search.trials.adoptEvaluation([...train, ...validation, ...test]);
  await search.begin();
  for (let round = 1; round <= MAX_ROUNDS; round += 1)
    for (const move of moves)
      if (search.isPerfect || !(await move.improve())) moves = moves.filter((each) => each !== move);
  if (parts.includes("model")) await tryModels(search, parts.includes("examples") ? examples : undefined);

  const { best, original, ledger } = search;
  const spent = ledger.spend;
  if (best !== original) for (const each of [original, best]) await search.score(each, test, "test");
  return spent;
}
