import type { Span } from "../../compiler/1-parse/source.js";
import type { Step } from "../../compiler/3-ir/step.js";
import { stepsIn } from "../../compiler/3-ir/walk.js";
import { Layout } from "../../compiler/6-emit/layout.js";
import { emitLean, PRELUDE, type LeanProgram } from "../../compiler/6-emit/lean/index.js";
import { Names, quoted } from "../../compiler/6-emit/lean/text.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import type { CheckedProgram } from "../../compiler/project.js";
import type { History } from "../../runtime/journal/index.js";
import { printed, type Lean } from "./lean.js";
import { comparePositions, spanAt } from "./positions.js";
import { recordingOf, type Recording } from "./recording.js";

export interface RecordedRun {
  readonly program: CheckedProgram;
  readonly history: History;
}

type At = [module: number, line: number, column: number];

/** What `Program.replay` returns. */
type Outcome = { readonly kind: "accepted"; readonly unsettled: readonly At[] } | Mismatch;

interface Mismatch {
  readonly kind: "broken" | "missing" | "extra" | "undecided";
  /** How many entries fit. */
  readonly matched: number;
  readonly path: string;
  readonly at: At | null;
}

/**
 * Has Lean check that the semantics of each run's program allows the run. Returns for each whether it does. The program
 * is the written one, whose order the journal's positions have.
 */
export async function checkRuns(
  lean: Lean,
  runs: readonly RecordedRun[],
  report: Report,
): Promise<boolean[]> {
  const namespaces = new Names();
  const subjects = runs.map(({ program: { analysis, root }, history }) => ({
    emitted: emitLean(
      { written: analysis, overlapped: analysis },
      new Layout(root),
      { withoutBounds: true },
      namespaces,
    ),
    recording: recordingOf(history, analysis),
    entry: analysis.program.entry.span,
  }));
  const [, ...messages] = await lean.check([
    `import Spexc.Replay\n${PRELUDE}`,
    ...subjects.map(({ emitted, recording }, index) => {
      const path = lean.write(`run-${index}.json`, JSON.stringify(recording));
      return `${emitted.bodyWith([])}\n#eval ${emitted.namespace}.program.replayFile ${quoted(path)}`;
    }),
  ]);
  return subjects.map(({ emitted, recording, entry }, index) => {
    const [outcome] = printed<Outcome>(messages[index]);
    if (outcome?.kind === "accepted") for (const at of outcome.unsettled) noteUnsettled(emitted, at, report);
    else if (outcome) {
      const [message, step] = explain(outcome, recording);
      const last = recording.entries[outcome.matched - 1];
      report("run-mismatch", step?.span ?? (outcome.at && spanOf(emitted, outcome.at)) ?? entry, message, {
        help: last && `It fits up to step ${last.path}, on line ${last.line} of the journal.`,
      });
    }
    return outcome?.kind === "accepted";
  });
}

function spanOf({ modules }: LeanProgram, [index, line, column]: At): Span | undefined {
  const workflow = modules[index]?.workflow;
  return workflow && spanAt(workflow, line, column);
}

/** Only for a contract that the author wrote, and not for each type of a value that the journal does not show. */
function noteUnsettled(emitted: LeanProgram, at: At, report: Report): void {
  const span = spanOf(emitted, at);
  const isWritten = stepsIn(emitted.modules[at[0]]?.workflow.body ?? []).some(
    (step) =>
      step.span === span && (step.kind === "contract" || (step.kind === "model" && step.ensures.length > 0)),
  );
  if (span && isWritten)
    report(
      "run-contract-open",
      span,
      "Lean cannot work this contract out from the journal, so only the runtime has checked it.",
    );
}

/** The message, and the step that it is about if that is not where the search stopped. */
function explain({ kind, matched, path }: Mismatch, { entries }: Recording): [message: string, step?: Step] {
  const [last, next] = [entries[matched - 1], entries[matched]];
  // A step is not missing if it is only waiting behind an entry that fits nowhere.
  const isBehind = next && !path.startsWith(`${next.path}.`) && comparePositions(next.path, path) < 0;
  if (kind === "undecided") return ["The search gave up before it found an execution that fits the journal."];
  if (kind === "broken") return ["The recorded values break this contract."];
  if (kind === "missing" && !isBehind)
    return [`This step should run next, as ${path}, but the journal skips it.`];
  if (!next)
    return [
      "The journal says that the run was done, but no execution succeeds with these answers.",
      last?.step?.(),
    ];
  const message =
    next.values?.length === 0
      ? `Line ${next.line} of the journal is an error or is not of this step's type, yet the run continues.`
      : `No execution has line ${next.line} of the journal, from step ${next.path}, at that point.`;
  return [message, next.step?.()];
}
