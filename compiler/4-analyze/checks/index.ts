import { stepsIn } from "../../3-ir/walk.js";
import { hasErrors, reportInto, type Diagnostic } from "../../diagnostics/diagnostic.js";
import { reportSecrets } from "../../diagnostics/secrets.js";
import type { Analysis } from "../index.js";
import { checkArguments } from "./arguments.js";
import { checkBounds } from "./bounds.js";
import { hintAtCaching } from "./cache-hints.js";
import { checkChildren } from "./children.js";
import { checkCodeAsText } from "./code-as-text.js";
import { checkConcurrency } from "./concurrency.js";
import { checkContracts } from "./contracts.js";
import { checkConstraints, checkUnusedTools } from "./custom-tools.js";
import { checkDefinitions } from "./definitions.js";
import { checkEarlierTurns } from "./earlier-turns.js";
import { checkEmptyPrompts } from "./empty-prompts.js";
import { addFieldAdvice } from "./field-advice.js";
import { checkFiles } from "./files.js";
import { checkFlows } from "./flows.js";
import { checkHttpSecrets } from "./http-secrets.js";
import { checkLoops } from "./loops.js";
import { checkModelNames } from "./model-names.js";
import { hintAtOverlap } from "./overlap-hints.js";
import { checkProviders } from "./providers.js";
import { checkRecursion } from "./recursion.js";
import { checkGuards, checkOverriddenCalls } from "./rules.js";
import { checkScripts } from "./scripts.js";
import { checkSelections } from "./selection.js";
import type { Subject } from "./subject.js";
import { checkToolFilters } from "./tool-filters.js";
import { checkTriggers } from "./triggers.js";
import { checkTypes } from "./types.js";
import { checkUnbracedNames } from "./unbraced.js";
import { checkReachability } from "./unreachable.js";
import { checkUnsentFiles } from "./unsent-files.js";
import { checkUnusedParameters } from "./unused.js";
import { checkWaits } from "./waits.js";

const FILE_CHECKS: readonly ((subject: Subject) => void)[] = [
  checkDefinitions,
  checkTypes,
  checkEarlierTurns,
  checkEmptyPrompts,
  checkArguments,
  checkGuards,
  checkFiles,
  checkSelections,
  checkContracts,
  checkConstraints,
  checkConcurrency,
  checkBounds,
  checkWaits,
  checkTriggers,
  checkLoops,
  checkReachability,
  checkScripts,
  ({ workflow, report }) => {
    for (const file of [workflow.file, ...workflow.promptFiles.keys()])
      reportSecrets(file, "Read it from the environment as `${NAME}`", report);
  },
  checkUnbracedNames,
];

/** Adds to the diagnostics from parsing and lowering. */
export function checkProgram(analysis: Analysis, diagnostics: Diagnostic[]): void {
  const report = reportInto(diagnostics);
  const { program, liveness, policies } = analysis;
  for (const workflow of program.workflows) {
    const [steps, flow] = [stepsIn(workflow.body), analysis.flowOf(workflow)];
    for (const check of FILE_CHECKS) check({ workflow, steps, flow, liveness, policies, report });
  }
  for (const check of [
    checkCodeAsText,
    checkHttpSecrets,
    checkRecursion,
    checkChildren,
    checkToolFilters,
    checkOverriddenCalls,
    checkProviders,
    checkModelNames,
  ])
    check(analysis, report);
  addFieldAdvice(analysis, diagnostics);
  // A misspelt read leaves a parameter unread, and one mistake should produce one message.
  if (hasErrors(diagnostics)) return;
  for (const check of [
    checkUnusedParameters,
    checkUnsentFiles,
    checkUnusedTools,
    checkFlows,
    hintAtOverlap,
    hintAtCaching,
  ])
    check(analysis, report);
}
