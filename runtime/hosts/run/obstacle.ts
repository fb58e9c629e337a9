import type { Workflow } from "../../core/index.js";
import { unmatchedInChildren } from "../children/unmatched.js";
import { needsSamePlace, type Recorded } from "./pairing.js";
import { listSteps } from "./positions.js";
import type { Prepared } from "./prepare.js";

/** Why an open run cannot go on with this program as if it had begun on it, if it cannot. */
export async function obstacleIn(
  workflow: Workflow,
  { alignment, children, run }: Prepared,
): Promise<string | undefined> {
  if (!alignment) return undefined;
  return (
    explain(alignment.unmatched) ??
    (children && explain(await unmatchedInChildren(children.around, workflow, run.recall.history)))
  );
}

/** Names the first request that the program does not make, which may be why it misses the others, and the worst harm. */
function explain(unmatched: readonly Recorded[]): string | undefined {
  const inOrder = unmatched.toSorted((a, b) => a.entry.line - b.entry.line);
  const [first] = inOrder;
  if (!first) return undefined;
  const name = (requests: readonly Recorded[]): string =>
    listSteps(requests.map(({ step, entry }) => ({ step, name: "name" in entry ? entry.name : undefined })));
  const cause = `the new program changes or drops step ${name([first])}, or puts a call, a wait or \`now()\` before it`;
  for (const [harm, isHarmed] of HARMS) {
    const harmed = inOrder.filter(isHarmed);
    if (harmed.length > 0) return `${cause}, so ${harm} step ${name(harmed)}`;
  }
  return cause;
}

const HARMS: readonly (readonly [string, (request: Recorded) => boolean])[] = [
  [
    "it could repeat the side effect of",
    ({ entry }) => entry.kind === "begin" || (entry.kind === "tool" && !entry.readOnly),
  ],
  ["it would drop or pay again for the reply in", ({ entry }) => entry.kind === "model"],
  [
    "it would discard the answer, event or deadline of",
    (each) => each.entry.kind !== "failure" && needsSamePlace(each),
  ],
];
