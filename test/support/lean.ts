import { lineOf } from "../../compiler/1-parse/source.js";
import { PRELUDE } from "../../compiler/6-emit/lean/index.js";
import { findLean } from "../../toolchain/system/lean/find.js";
import { InstalledLean } from "../../toolchain/system/lean/installed.js";
import { auditTheorems } from "../../toolchain/verify/lean.js";
import { checkObligations, subjectsOf } from "../../toolchain/verify/obligations.js";
import { checkRuns } from "../../toolchain/verify/run.js";
import { quickToRead } from "../../toolchain/verify/theorems.js";
import { needs } from "./processes.js";

/** The first test to need the library builds it. */
export const WITH_LEAN = { timeout: 900_000 };

export function needsLean(context) {
  needs(context, "lean", findLean() !== undefined);
}

const into = (found) => (code, span, message) =>
  found.push({ code, file: span.file, line: lineOf(span), message });
const about = (found, { analysis }) =>
  found
    .filter(({ file }) => analysis.program.workflows.some((each) => each.file === file))
    .map(({ line, message }) => `${line}: ${message}`);

/** Lean's verdict on each program, from one process, whatever spexc's own checks made of it. */
export function verdictsOn(context, programs, claims = {}) {
  return verdictsOnSubjects(context, subjectsOf(programs, claims), claims);
}

/** The same for programs whose Lean text is given. */
export async function verdictsOnSubjects(context, subjects, claims = {}) {
  needsLean(context);
  const found = [];
  const verdicts = await InstalledLean.use((lean) => checkObligations(lean, subjects, claims, into(found)));
  return verdicts.map((verdict) => ({ ...verdict, faults: about(found, verdict.program) }));
}

/** The same for recorded runs, each a `{ program, history }`. */
export async function verdictsOnRuns(context, runs) {
  needsLean(context);
  const found = [];
  const accepted = await InstalledLean.use((lean) => checkRuns(lean, runs, into(found)));
  return runs.map(({ program }, index) => ({ isAccepted: accepted[index], faults: about(found, program) }));
}

/** Which of these namespaces prove their theorem, from one process. */
export async function areProved(context, subjects, theorem) {
  needsLean(context);
  const audits = await InstalledLean.use((lean) =>
    auditTheorems(
      lean,
      `import Spexc.Literal\n${PRELUDE}`,
      subjects.map(({ namespace, body }) => ({ namespace, body: quickToRead(body), theorems: [theorem] })),
    ),
  );
  return audits.map(({ proved, error }) => proved.length > 0 || error);
}
