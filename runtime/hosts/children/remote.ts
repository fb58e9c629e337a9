import { Sleeping } from "../../core/index.js";
import type { Fork } from "../../journal/entries.js";
import type { Store } from "../../storage/store.js";
import type { RunState } from "../run/effects/handler.js";
import { polls } from "../waits/time.js";
import type { Round } from "./advance.js";
import type { Child } from "./child.js";
import { loadRound } from "./stops.js";

/** A resume replays the journal, so the longer that is, the longer a run waits for a child before it pauses. */
const [PATIENCE_MS, PATIENCE_MS_PER_LINE] = [2000, 1];

/** The children that other processes run. */
export class RemoteChildren {
  /** Those that this process has paused for. */
  readonly unfinished: Child[] = [];
  private pausesAt = 0;
  private isPausing = false;

  constructor(
    private readonly run: RunState,
    private readonly store: Store,
  ) {}

  /** Pauses the branch unless the round ends soon. */
  async ending({ folder, round }: Fork): Promise<Round> {
    const { options, scheduler } = this.run;
    const child = { id: `${folder.replace(/.*\//, "")}/${round}`, runDir: options.runDir, folder, round };
    const stored = (await loadRound(this.store, child)) ?? (await scheduler.blocked(() => this.start(child)));
    if (stored) return stored;
    this.unfinished.push(child);
    throw new Sleeping("the run waits for its child runs");
  }

  private async start(child: Child): Promise<Round | undefined> {
    const { options, drain, recall } = this.run;
    if (this.isPausing || !(await options.startChild?.(child))) return undefined;
    const patience = PATIENCE_MS + PATIENCE_MS_PER_LINE * recall.history.entries.length;
    this.pausesAt = Date.now() + patience;
    for await (const _ of polls(drain.signal)) {
      const stored = await loadRound(this.store, child);
      if (stored) return ((this.pausesAt = Date.now() + patience), stored);
      if ((this.isPausing ||= Date.now() > this.pausesAt)) break;
    }
    drain.signal.throwIfAborted();
    return undefined;
  }
}
