import { keyOf, type EffectEntry, type Setup, type Subject } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import { SurvivedFailures } from "./failures.js";
import { Samples, type Sample } from "./samples.js";
import { isSameProgram } from "./setup.js";

/** What a run may reuse: the results of the run that it replays, and those of its own that a change set aside. */
export class Replay {
  /** Those of the old run. A failure is no result, so a changed program tries the call again. */
  readonly failures: SurvivedFailures;
  private readonly samples: Samples;
  private readonly source: Setup["replay"];
  private readonly usedLines: ReadonlySet<number>;

  constructor(
    private readonly runDir: string,
    setup: Setup,
    own: History,
    readonly old: History | undefined,
    isOffline: boolean,
  ) {
    this.source = setup.replay;
    const isSame = old !== undefined && isSameProgram(old.setup, setup);
    const effects = [...(old?.effects.values() ?? [])];
    this.failures = new SurvivedFailures(
      effects.filter(({ step }) => (this.isByPosition ? this.covers(step) : isSame || isOffline)),
    );
    this.usedLines = new Set(
      own.entries.flatMap((entry) =>
        "reused" in entry && entry.reused && !entry.reused.isOwn ? [entry.reused.line] : [],
      ),
    );
    this.samples = new Samples(isSame);
    if (old && !this.isByPosition)
      this.samples.add([...old.spares.values(), ...effects].flatMap((entry) => this.sampleOf(entry) ?? []));
    this.setAside([...own.spares.values()]);
  }

  get isActive(): boolean {
    return this.old !== undefined || !this.samples.isEmpty;
  }

  get oldRunDir(): string | undefined {
    return this.source?.runDir;
  }

  setAside(entries: readonly EffectEntry[]): void {
    this.samples.add(entries.map((entry) => ({ entry, runDir: this.runDir, isOwn: true })));
  }

  /** A tool call must also give the hash of the workspace. */
  find(
    kind: EffectEntry["kind"],
    wanted: Subject & { name?: string; workspace?: string },
  ): Sample | undefined {
    const entry = this.covers(wanted.step) ? this.old?.effects.get(keyOf(wanted)) : undefined;
    // A reply can stand for a reworded prompt, but one tool call's result cannot stand for another's.
    const fits = entry?.kind === kind && (kind !== "tool" || entry.hash === wanted.hash);
    return (fits ? this.sampleOf(entry) : undefined) ?? this.samples.find(wanted);
  }

  /** Gives what the new entry says of its origin. */
  use(sample: Sample): NonNullable<EffectEntry["reused"]> {
    this.samples.use(sample);
    return { line: sample.entry.line, isOwn: sample.isOwn || undefined };
  }

  /** Whether the old run was stopped in the middle of this very call. */
  wasCutShort({ hash }: Subject): boolean {
    return [...(this.old?.inDoubt.values() ?? [])].some((begun) => begun.hash === hash);
  }

  private get isByPosition(): boolean {
    return this.source?.steps !== undefined;
  }

  private covers(step: string): boolean {
    return Number.parseInt(step, 10) <= (this.source?.steps ?? 0);
  }

  private sampleOf(entry: EffectEntry): Sample | undefined {
    return this.source && !this.usedLines.has(entry.line)
      ? { entry, runDir: this.source.runDir, isOwn: false }
      : undefined;
  }
}
