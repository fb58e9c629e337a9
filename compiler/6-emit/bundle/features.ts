import { failuresOf } from "../../3-ir/walk.js";
import { isIsolated } from "../../4-analyze/analyses/children.js";
import { isWait } from "../../4-analyze/analyses/events.js";
import { attaches, usesFiles } from "../../4-analyze/analyses/files.js";
import type { Analysis } from "../../4-analyze/index.js";
import { cachePlanOf } from "../../5-optimize/cache/plan.js";
import type { EmittedModule } from "../typescript/module.js";
import { mayUseMessages } from "./protocols.js";

/** The optional parts of the runtime. A bundle defines `SPEXC_NO_<feature>` for each one that its program does not use. */
type Features = Readonly<Record<Feature, boolean>>;

type Feature = FlagName<keyof typeof globalThis>;
type FlagName<Global> = Global extends `SPEXC_NO_${infer Name}` ? Name : never;

/** The emitted modules tell the others. */
export type ProgramFeatures = Omit<Features, "SCHEMAS" | "RICH_TYPES" | "LABELS">;

/** What these workflows use, if a host runs nothing else. */
export function featuresOf(workflows: readonly Analysis[], hasTools: boolean): ProgramFeatures {
  const steps = workflows.flatMap(({ configuredSteps }) => configuredSteps.map(({ step }) => step));
  return {
    TOOLS: hasTools,
    CACHE: hasTools || workflows.some((each) => cachePlanOf(each)),
    LOOPS: steps.some(({ kind }) => kind === "each"),
    FAILURES: steps.some((step) => failuresOf(step)),
    TYPED_REPLIES: steps.some((step) => step.kind === "model" && step.output),
    MESSAGES: workflows.some(mayUseMessages),
    PROVIDER_BATCHES: steps.some((step) => step.kind === "each" && step.isBatched),
    WAITS: steps.some(
      (step) => isWait(step) || step.kind === "now" || (step.kind === "input" && step.output),
    ),
    QUESTIONS: hasTools || steps.some((step) => step.kind === "input" || step.kind === "now" || isWait(step)),
    CHILDREN: steps.some(isIsolated),
    FILES: workflows.some(usesFiles),
    ATTACHMENTS: workflows.some(attaches),
  };
}

/** For esbuild's `define`. */
export function flagsFor(
  program: ProgramFeatures,
  modules: readonly EmittedModule[],
): Record<string, string> {
  const features: Features = {
    ...program,
    SCHEMAS: program.TOOLS || program.FILES || modules.some(({ hasSchemas }) => hasSchemas),
    LABELS: modules.some(({ hasLabels }) => hasLabels),
    RICH_TYPES: modules.some(({ hasRichTypes }) => hasRichTypes),
  };
  return Object.fromEntries(
    Object.entries(features).map(([name, isUsed]) => [`globalThis.SPEXC_NO_${name}`, String(!isUsed)]),
  );
}
