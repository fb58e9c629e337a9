import { textOf } from "../../../compiler/1-parse/source.js";
import { readsIn, type Expression } from "../../../compiler/3-ir/expression.js";
import type { Step } from "../../../compiler/3-ir/step.js";
import { blocksOf, isWritten, operandsOf, savedBy, stepsIn } from "../../../compiler/3-ir/walk.js";
import type { Probes } from "../../../compiler/6-emit/typescript/probes.js";
import type { CheckedProgram } from "../../../compiler/project.js";
import type { Workflow } from "../../../runtime/core/index.js";
import { loadBundle, type LoadedProgram } from "../../system/load.js";

/** What one probe is about. The values that it watches are those of `reads`, and then an assignment's own or a loop's items. */
export interface Watch {
  readonly step: Step;
  readonly reads: readonly string[];
  readonly saves?: string;
  /** The id of a `return` straight after it, which takes its result and so has no statement or probe of its own. */
  readonly returnAfter?: string;
}

export interface WatchedProgram {
  readonly workflow: Workflow;
  /** By the number of the probe. */
  readonly watches: readonly Watch[];
}

const built = new WeakMap<CheckedProgram, Promise<WatchedProgram>>();

/** The program with a probe before each step that the author wrote. */
export function watched(program: CheckedProgram): Promise<WatchedProgram> {
  if (!built.has(program)) built.set(program, build(program));
  return built.get(program)!;
}

async function build(program: CheckedProgram): Promise<WatchedProgram> {
  const { watches, probes } = watchesFor(program);
  // No tool is called, so the program's functions are left out. They may be gone from the disk.
  const assets = { functions: "", knowledge: [] };
  return { workflow: (await loadBundle<LoadedProgram>(program, { probes, assets })).workflow, watches };
}

/** The list fills as the program is emitted with the probes. */
export function watchesFor(program: CheckedProgram): { watches: readonly Watch[]; probes: Probes } {
  const blocks = program.analysis.program.workflows.flatMap(({ body }) => [
    body,
    ...stepsIn(body).flatMap(blocksOf),
  ]);
  const returns = new Map(
    blocks.flatMap((block) =>
      block.flatMap((step, index) => {
        const next = block[index + 1];
        return next?.kind === "return" && !next.isImplicit && blocksOf(step).length === 0
          ? [[step.span, next.id] as const]
          : [];
      }),
    ),
  );
  // The optimizer takes its variable from a target that nothing reads, and keeps its span.
  const written = new Map(blocks.flat().map((step) => [savedBy(step)?.span, nameSavedBy(step)]));
  const savedName = (step: Step): string | undefined =>
    nameSavedBy(step) ?? (step.kind === "assign" ? undefined : written.get(savedBy(step)?.span));
  const watches: Watch[] = [];
  const probes: Probes = {
    atStep(step) {
      if (!isWritten(step) || step.kind === "try") return undefined;
      const reads = [...readsOf(step).keys()];
      return watches.push({ step, reads, saves: savedName(step), returnAfter: returns.get(step.span) }) - 1;
    },
    // `watchedAt` has the results of assignments.
    atResult(step) {
      const saves = step.kind === "assign" ? undefined : savedName(step);
      return saves === undefined ? undefined : watches.push({ step, reads: [], saves }) - 1;
    },
    watchedAt: (step) => [
      ...readsOf(step).values(),
      ...(step.kind === "assign" ? [step.value] : step.kind === "each" ? [step.source] : []),
    ],
  };
  return { watches, probes };
}

function nameSavedBy(step: Step): string | undefined {
  const target = savedBy(step);
  return target?.computedName ? undefined : target?.variables.find(({ role }) => role === "named")?.name;
}

/** The variables that a step names. */
function readsOf(step: Step): Map<string, Expression> {
  const written = readsIn(operandsOf(step)).filter(
    ({ variable, span }) => textOf(span) === variable.name && span !== step.span,
  );
  return new Map(written.map((read) => [read.variable.name, read]));
}
