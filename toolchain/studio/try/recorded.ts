/** The values that a step had in a recorded run, which is only read. */

import { basename } from "node:path";
import { HTTPException } from "hono/http-exception";
import { readsIn, type Expression } from "../../../compiler/3-ir/expression.js";
import type { Step } from "../../../compiler/3-ir/step.js";
import { operandsOf, stepsIn } from "../../../compiler/3-ir/walk.js";
import type { CheckedProgram } from "../../../compiler/project.js";
import { filesIn, obtain, withoutTries, type Message, type Value } from "../../../runtime/core/index.js";
import { readContent } from "../../../runtime/hosts/files/index.js";
import { keyOfFile, type Sources } from "../../../runtime/hosts/files/source.js";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { withoutDigests } from "../../../runtime/journal/references.js";
import { isNamed } from "../../preview/alone.js";
import { fitsId, nameOf, type Located } from "../../preview/locate.js";
import { loadBundle, type LoadedProgram } from "../../system/load.js";
import type { Journals, Reading } from "../runs/journals.js";
import { retrace } from "../runs/retrace.js";
import type { RunPrograms } from "../runs/run-programs.js";
import { watchesFor } from "../runs/watches.js";

/** One time that a run came to a model step. */
export interface Visit {
  readonly id: string;
  readonly step: Extract<Step, { kind: "model" }>;
  readonly values: ReadonlyMap<string, Value>;
}

export class Recordings {
  private last: { key: string; visits: Visit[] } | undefined;

  constructor(
    private readonly journals: Journals,
    private readonly programs: RunPrograms,
  ) {}

  /** A step goes by its name, which outlasts an edit, and by its id only if that leaves several. `path` is today's entry file. */
  async visitsOf(run: string, { step, id }: Located, path: string): Promise<Visit[]> {
    const reading = await this.journals.read(run);
    const key = `${run} ${reading.revision}`;
    const { visits } = (this.last =
      this.last?.key === key ? this.last : { key, visits: await this.trace(run, reading, path) });
    const labelOf = (each: Visit["step"]): string =>
      [basename(each.span.file.path), nameOf(each) ?? each.target?.variables[0]?.name ?? each.id].join();
    const named = visits.filter((visit) => labelOf(visit.step) === labelOf(step));
    const isOne = new Set(named.map((visit) => visit.step)).size === 1;
    return isOne ? named : named.filter((visit) => fitsId(id, visit.id));
  }

  /** The conversation before a visit, without its system prompt. Undefined if the visit's request is not recorded. */
  async turnsBefore(run: string, { id }: Visit): Promise<Message[] | undefined> {
    const { history } = await this.journals.read(run);
    for (const entry of history.effects.values())
      if (entry.kind === "model" && withoutTries(entry.step) === id)
        return entry.request.messages.slice(0, -1).filter(({ role }) => role !== "system");
    return undefined;
  }

  async sourcesOf(run: string, values: Value): Promise<Sources> {
    const { place } = this.journals;
    const sources = new Map<string, Blob>();
    for (const file of filesIn(values))
      sources.set(
        keyOfFile(file),
        new Blob([new Uint8Array(await readContent(place.store, place.keyOf(run), file))]),
      );
    return sources;
  }

  private async trace(run: string, { history }: Reading, path: string): Promise<Visit[]> {
    const own = (await this.programs.stored(run, history)) ?? (await this.programs.recognized(run, history));
    if (!own)
      throw new HTTPException(422, {
        message: "This run has no copy of its program, so its variables are unknown.",
      });
    // An edited prompt may read any variable of its file, so each is watched.
    const readsAt = variablesAround(own.checked);
    const { watches, probes } = watchesFor(own.checked);
    const watchedAt = (step: Step): readonly Expression[] =>
      step.kind === "model" ? [...readsAt(step).values()] : probes.watchedAt!(step);
    const { workflow } = await loadBundle<LoadedProgram>(own.checked, {
      probes: { ...probes, watchedAt },
      assets: { functions: "", knowledge: [] },
    });
    const { visits } = await retrace({ workflow, watches }, history, loadEnv(path, ""));
    return [...visits.values()].flatMap(({ id, watch, values }) => {
      if (watch?.step.kind !== "model") return [];
      const named = [...readsAt(watch.step).keys()].flatMap((name, index) => {
        const value = values[index];
        return value === undefined || value instanceof Promise ? [] : [[name, value] as const];
      });
      return { id, step: watch.step, values: new Map(named) };
    });
  }
}

export function valuesOf({ values }: Visit, names: Iterable<string>): Record<string, Value> {
  const known = [...names].filter((name) => values.has(name));
  return Object.fromEntries(known.map((name) => [name, withoutDigests(values.get(name) ?? null)]));
}

/** A read of each variable of a step's file, by name. Of several with one name, that which the step itself reads. */
function variablesAround({ analysis }: CheckedProgram): (step: Step) => Map<string, Expression> {
  const known = new Map<Step, Map<string, Expression>>();
  return (step) =>
    obtain(known, step, () => {
      const { body = [] } = analysis.program.workflows.find(({ file }) => file === step.span.file) ?? {};
      const reads = readsIn([...stepsIn(body), step].flatMap(operandsOf)).filter(isNamed);
      return new Map(reads.map((read) => [read.variable.name, read]));
    });
}
