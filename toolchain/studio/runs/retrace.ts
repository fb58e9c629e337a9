import { setImmediate as nextTurn } from "node:timers/promises";
import {
  Abandoned,
  failedStepOf,
  obtain,
  outwardsFrom,
  Paused,
  Run,
  StepFailure,
  textOf,
  toJson,
  watchPatternsWith,
  withoutTry,
  type Config,
  type Effect,
  type EffectKind,
  type EffectResult,
  type Host,
  type Message,
  type Probes,
  type RunEvent,
  type Value,
} from "../../../runtime/core/index.js";
import { watched } from "../../../runtime/tools/watchdog.js";
import { keyOf, type EffectEntry, type History } from "../../../runtime/journal/index.js";
import type { Env } from "../../../runtime/files/env.js";
import { Redaction } from "../../../runtime/hosts/run/redaction.js";
import { Variables } from "../../../runtime/hosts/run/variables.js";
import { digestOf, reference, withoutDigests } from "../../../runtime/journal/references.js";
import { Secrets } from "../../../runtime/journal/secrets.js";
import type { Watch, WatchedProgram } from "./watches.js";

/** A step that the program came to. */
export interface Visit {
  readonly id: string;
  /** The iteration or call that it is in. */
  readonly scope: string;
  /** Absent for a `return` that has no probe of its own. */
  readonly watch?: Watch;
  /** What its probe watched. One that is unset is `undefined`. */
  readonly values: readonly (Value | undefined)[];
  /** What it saved, by name. A `let` may set several variables. */
  readonly sets: Map<string, Value | undefined>;
  /** It is a `fail`, or one of its values cannot be computed. */
  throws: boolean;
}

/** What running the program again recovers from a journal. */
export interface Trace {
  readonly visits: ReadonlyMap<string, Visit>;
  /** The steps that began and came to no result. */
  readonly unfinished: ReadonlySet<string>;
  /** The steps that ask for a result which the journal does not have: they are under way, or were interrupted. */
  readonly frontier: ReadonlyMap<string, Effect>;
  /** The requests that failed in steps that the run went on after. */
  readonly failedRequests: ReadonlyMap<string, Effect>;
  /** The failures of values that an `on_error` handled, which are in no journal, by the id of its step. */
  readonly recovered: ReadonlyMap<string, string>;
  /** The step that each failure began in, by the id of the step, try or iteration that the run recovered in. */
  readonly causes: ReadonlyMap<string, string>;
  /** A step that ended the run by failing on what was recorded, as by a broken contract. */
  readonly failed?: string;
  /** The first step whose request is not the recorded one. */
  readonly changed?: string;
}

/** The server answers other requests after this many effects. */
const EFFECTS_AT_A_TIME = 200;

/** Runs the program again on the journal's results. It calls nothing, and stops wherever the journal does. */
export async function retrace(
  { workflow, watches }: WatchedProgram,
  history: History,
  env: Env,
): Promise<Trace> {
  watchPatternsWith(watched);
  const host = new Retracer(watches, history, env);
  const ending = Promise.resolve()
    .then(() => workflow.checked(Run.on(host, undefined, host), history.setup.inputs))
    .then(
      () => undefined,
      (error: unknown) => error,
    );
  await host.stopWhenIdle();
  const error = await ending;
  const { visits, unfinished, frontier, failedRequests, recoveries: recovered, causes, changed } = host;
  const failed = error instanceof StepFailure ? host.blame(failedStepOf(error) ?? "") : undefined;
  return { visits, unfinished, frontier, failedRequests, recovered, causes, failed, changed };
}

class Retracer implements Host, Probes {
  readonly overrides: Config;
  readonly visits = new Map<string, Visit>();
  readonly unfinished = new Set<string>();
  readonly frontier = new Map<string, Effect>();
  readonly failedRequests = new Map<string, Effect>();
  readonly recoveries = new Map<string, string>();
  readonly causes = new Map<string, string>();
  changed: string | undefined;
  /** In their order, under each id that they are within. */
  private readonly visitsIn = new Map<string, Visit[]>();
  /** The steps whose own calls or replies failed. */
  private readonly failedSteps = new Set<string>();
  /** Ends each branch that waits at the frontier. */
  private readonly held: (() => void)[] = [];
  private isStopped = false;
  private readonly returns = new Map<string, string>();
  /** The messages of the effects that failed, in steps that continued. */
  private readonly failures = new Map<string, string>();
  private readonly variables: Variables;
  private readonly redaction: Redaction;
  private effects = 0;

  constructor(
    private readonly watches: readonly Watch[],
    private readonly history: History,
    env: Env,
  ) {
    const { runId } = history.setup;
    const secrets = new Secrets(env);
    const settings = [...history.variables.values()].filter(({ name, digest, mayChange }) => {
      const value = env[name];
      return value && !mayChange && !secrets.has(name) && digestOf(runId, name, value) === digest;
    });
    const known = Object.fromEntries(settings.map(({ name }) => [name, env[name]]));
    this.variables = new Variables(known, new Secrets({}), { runId, own: history, isOffline: true });
    this.redaction = new Redaction(this.variables, new Secrets({}));
    this.overrides = history.setup.overrides;
    for (const entry of history.effects.values())
      if (entry.kind === "failure")
        for (const subject of entry.unfinished) this.failures.set(keyOf(subject), entry.result);
  }

  perform<K extends EffectKind>(effect: Effect<K>): Promise<EffectResult<K>>;
  async perform(effect: Effect): Promise<EffectResult<EffectKind>> {
    if ((this.effects += 1) % EFFECTS_AT_A_TIME === 0) await nextTurn();
    if (this.isStopped) throw new Abandoned("the journal goes no further");
    if (effect.kind === "failure" && !effect.key.includes("overflow")) this.noteCause(effect.step.id);
    if (effect.kind === "toolbox")
      return this.history.entries.findLast((entry) => entry.kind === "toolbox")?.result ?? [];
    const entry = this.history.effects.get(effect.key);
    if (entry && this.fingerprintOf(entry) === this.fingerprintOf(effect)) return entry.result;
    const failure = this.failures.get(effect.key);
    if (!entry && failure !== undefined) {
      this.failedRequests.set(withoutTry(effect.step.id), this.redaction.forTrace(effect));
      throw new Error(failure);
    }
    if (entry) this.changed ??= effect.step.id;
    else this.frontier.set(withoutTry(effect.step.id), this.redaction.forTrace(effect));
    // What the changed step reads now is not what the recorded one read.
    if (entry) this.visits.delete(effect.step.id);
    if (this.history.end?.status === "paused") throw new Paused("the journal goes no further");
    // A call in flight keeps its place in a concurrent loop, so the iterations that had not begun do not begin here.
    await new Promise<void>((resolve) => this.held.push(resolve));
    throw new Abandoned("the journal goes no further");
  }

  /** Waits until every branch has ended or is at the frontier, and ends those. */
  async stopWhenIdle(): Promise<void> {
    for (let before = -1; before !== this.effects;) {
      before = this.effects;
      await nextTurn();
      await nextTurn();
    }
    this.isStopped = true;
    for (const release of this.held) release();
  }

  /** Finds the step that a failure within this id began in. A value fails between steps, soon after the probe of its own. */
  blame(id: string): string | undefined {
    const visits = this.visitsIn.get(id) ?? [];
    const isHandled = (visit: Visit): boolean =>
      [...outwardsFrom(visit.id)].some((each) => each.length > id.length && this.causes.has(each));
    const cause =
      visits.findLast((each) => (each.throws || this.failedSteps.has(each.id)) && !isHandled(each)) ??
      visits.findLast((each) => !this.unfinished.has(each.id));
    // A step that broke its contract had ended, but the `return` after it was not reached.
    if (cause) this.visits.delete(this.returns.get(cause.id) ?? "");
    return cause?.id ?? (id || undefined);
  }

  recordedMessages(key: string): readonly Message[] | undefined {
    const entry = this.history.effects.get(key);
    return entry?.kind === "model" ? entry.request.messages : undefined;
  }

  recordedFailure(key: string): string | undefined {
    const entry = this.history.effects.get(key);
    return entry?.kind === "failure" ? entry.result : undefined;
  }

  /** A secret, or a setting that has changed since, reads as the journal shows it. */
  env(name: string): string | undefined {
    return this.history.variables.has(name)
      ? (withoutDigests(this.variables.optionalEnv(name) ?? null) ?? undefined)
      : reference(name);
  }

  contextWindow(model: string): number {
    return this.history.windows.get(model) ?? Infinity;
  }

  report(event: RunEvent): void {
    if (this.isStopped || event.kind === "warning") return;
    const { id, kind } = event.step;
    if (event.kind === "start") this.unfinished.add(id);
    else if (event.outcome === "failed" && kind !== "call") this.failedSteps.add(id);
    else if (event.outcome === "done") this.finish(id);
  }

  reached(scope: string, probe: number, watched: readonly (() => unknown)[] = []): void {
    if (this.isStopped) return;
    const watch = this.watches[probe]!;
    const id = within(scope, watch.step.id);
    const values = watched.map(valueOf);
    // One written step may be several, of which the first stands for it.
    const known = this.visits.get(id);
    const visit = known?.watch ? known : this.visit({ id, scope, watch, values });
    const { kind } = watch.step;
    if (watch.returnAfter !== undefined) this.returns.set(id, within(scope, watch.returnAfter));
    visit.throws ||= kind === "fail" || (kind === "assign" && values.at(-1) === undefined);
    if (kind !== "assign") return;
    if (watch.saves !== undefined) visit.sets.set(watch.saves, values.at(-1));
    if (!visit.throws) this.finish(id);
  }

  returned(scope: string, probe: number, result: unknown): void {
    const { step, saves = "" } = this.watches[probe]!;
    const keep = (given: unknown): unknown =>
      this.visits.get(within(scope, step.id))?.sets.set(saves, valueOf(() => given) ?? null);
    // A failure is the program's to handle.
    Promise.resolve(result).then(keep, () => {});
  }

  recovered(step: string, message: string): void {
    this.recoveries.set(step, message);
    this.noteCause(step);
  }

  /** Enough of a request to tell that it is the recorded one. Its hash would need the run's keys. */
  private fingerprintOf(effect: Effect | EffectEntry): string {
    return withoutDigests(
      effect.kind === "tool"
        ? // In a command, a reference gets other quotes and escapes than its value did.
          toJson([effect.request.name, this.redaction.hide(effect.request.arguments)]).replace(/['\\]/g, "")
        : promptOf(effect),
    );
  }

  private visit(place: Omit<Visit, "sets" | "throws">): Visit {
    const visit = { ...place, sets: new Map(), throws: false };
    this.visits.set(visit.id, visit);
    for (const id of [...outwardsFrom(visit.id), ""]) obtain(this.visitsIn, id, () => []).push(visit);
    return visit;
  }

  private noteCause(id: string): void {
    this.causes.set(id, this.blame(id) ?? id);
  }

  private finish(id: string): void {
    this.unfinished.delete(id);
    const [next, scope = ""] = [this.returns.get(id), this.visits.get(id)?.scope];
    if (next !== undefined && !this.visits.has(next))
      this.visits.set(next, { id: next, scope, values: [], sets: new Map(), throws: false });
  }
}

function within(scope: string, id: string): string {
  return [scope, id].filter((part) => part !== "").join(".");
}

function promptOf(effect: Effect | EffectEntry): string {
  if (effect.kind === "model") {
    const last = effect.request.messages.findLast(({ role }) => role === "user");
    return last ? textOf(last) : "";
  }
  return effect.kind === "input" ? effect.request.prompt : effect.kind;
}

export function valueOf(watched: () => unknown): Value | undefined {
  try {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Each is an expression of the language.
    return watched() as Value;
  } catch {
    return undefined;
  }
}
