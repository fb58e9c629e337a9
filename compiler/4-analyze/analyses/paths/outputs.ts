import type { Block, Step, ToolStep } from "../../../3-ir/step.js";
import { BUILT_IN_TOOLS } from "../../../3-ir/tools.js";
import { asToolResult } from "../../../3-ir/types.js";
import { alwaysLeaves, blocksOf, hasControl, stepsIn } from "../../../3-ir/walk.js";
import { possibleOf, possibleOfLiteral, unionOver, UNKNOWN, type Possible } from "./possible-types.js";

/** For each block of a step, whether no run takes it. */
export type RuledOut = readonly boolean[] | undefined;
type OutputOf = (step: Step) => Possible;

export function toolOutput({ tool, type }: ToolStep): Possible {
  const possible = type ? possibleOf(asToolResult(type.returns)) : UNKNOWN;
  // Which fields a built-in tool returns follows from its arguments, which the author knows.
  return BUILT_IN_TOOLS.includes(tool.name) ? withAllFields(possible) : possible;
}

function withAllFields(possible: Possible): Possible {
  return possible.map((member) => {
    if (member.kind === "list") return { ...member, item: withAllFields(member.item) };
    if (member.kind !== "record") return member;
    const fields = [...member.fields].map(
      ([name, field]) => [name, { possible: withAllFields(field.possible), isOptional: false }] as const,
    );
    return { ...member, fields: new Map(fields) };
  });
}

/** What the output of a step with blocks may be: text, in which its steps' outputs are joined. */
export function joinedOutput(step: Step, ruledOut: RuledOut, outputOf: OutputOf): Possible {
  if (!hasControl(step, "branch")) return several(blocksOf(step).flat(), outputOf);
  const taken = blocksOf(step).filter((_, index) => !ruledOut?.[index]);
  return unionOver(taken, (block) => outputOfBlock(block, outputOf));
}

function outputOfBlock(block: Block, outputOf: OutputOf): Possible {
  if (block.some(alwaysLeaves)) return [];
  const [only, ...others] = block.filter((step) => step.previous || hasControl(step, "catch"));
  if (!only) return possibleOfLiteral("");
  if (others.length > 0) return several(block, outputOf);
  if (hasControl(only, "catch")) return unionOver(blocksOf(only), (inner) => outputOfBlock(inner, outputOf));
  // One value reads back from its printed form, unless it is `None`.
  return outputOf(only).map((member) => (member.kind === "null" ? { kind: "word", text: "None" } : member));
}

/** An untyped reply may hold a code fence, which can still be read amid other text. */
function several(block: Block, outputOf: OutputOf): Possible {
  const leaves = stepsIn(block).filter((step) => step.previous && blocksOf(step).length === 0);
  const mayHoldFence = leaves.some((step) => outputOf(step).some(({ kind }) => kind === "unknown"));
  return mayHoldFence ? UNKNOWN : [{ kind: "string" }];
}
