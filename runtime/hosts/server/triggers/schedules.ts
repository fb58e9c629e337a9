/** Starts the runs that workflows' schedules ask for. */

import { hash } from "node:crypto";
import { join } from "node:path";
import { messageOf } from "../../../core/index.js";
import { KeyedQueue } from "../../keyed-queue.js";
import { Timers } from "../../timers.js";
import type { Runs } from "../runs/index.js";
import type { RunnerOptions } from "../runs/runner.js";
import { nextTime, type Schedule } from "./cron.js";

/** Stored for each workflow, so that the next server knows what was missed. */
type Plan = readonly (Schedule & { readonly due: number })[];

export class Schedules {
  private readonly timers: Timers;
  private readonly plans: string;
  /** By workflow, since a timer of an earlier server may fire beside a new one. */
  private readonly updates = new KeyedQueue();

  constructor(
    private readonly runs: Runs,
    private readonly options: Pick<RunnerOptions, "store" | "folder" | "log" | "metrics">,
    private readonly now: () => number = Date.now,
  ) {
    this.timers = new Timers(options.store, join(options.folder, "schedules", "timers"), now);
    this.plans = join(options.folder, "schedules", "plans");
  }

  /** A schedule that is new or edited begins now, and one that is gone is forgotten. The caller holds the folder's lease. */
  async open(): Promise<void> {
    const { store, log } = this.options;
    const scheduled = [...this.runs.workflows.values()].filter(({ schedules }) => schedules.length > 0);
    for (const entry of await store.list(this.plans)) {
      const key = join(this.plans, entry);
      if (!scheduled.some(({ name }) => this.keyOf(name) === key)) await store.remove(key);
    }
    for (const { name, schedules } of scheduled) {
      const earlier = await this.load(name);
      const plan = schedules.map(
        (schedule) =>
          earlier.find(({ cron, timezone }) => cron === schedule.cron && timezone === schedule.timezone) ?? {
            ...schedule,
            due: nextTime(schedule, this.now()),
          },
      );
      await this.save(name, plan);
      log(`The next scheduled run of ${name} is due at ${new Date(firstDue(plan)).toISOString()}.`, {
        program: name,
      });
    }
    if (scheduled.length === 0) return;
    this.timers.watch({
      fire: (name) => this.updates.add(name, () => this.startIfDue(name)).then(() => true),
      onError: (error) =>
        log(`warning: a scheduled run cannot start, and is tried again in a minute: ${messageOf(error)}`),
    });
  }

  close(): Promise<void> {
    return this.timers.close();
  }

  private async startIfDue(name: string): Promise<void> {
    const plan = await this.load(name);
    if (plan.length === 0) return;
    const [due, now] = [firstDue(plan), this.now()];
    if (due > now) return await this.timers.set(name, due);
    // The time is the stored one, so after a crash this finds the same run. No header can hold a line break.
    const { id, isNew } = await this.runs.start(name, { inputs: {}, key: `schedule\n${due}` });
    if (isNew)
      this.options.log(`Started the run ${id} of ${name}, due at ${new Date(due).toISOString()}.`, {
        run: id,
        program: name,
      });
    if (isNew) this.options.metrics?.timerFired(name, due);
    // A run stands for every time up to its start, and for none after it.
    const covered = isNew ? now : Date.parse((await this.runs.get(id)).createdAt);
    const after = Math.max(due, covered);
    await this.save(
      name,
      plan.map((each) => (each.due > after ? each : { ...each, due: nextTime(each, after) })),
    );
  }

  private async load(name: string): Promise<Plan> {
    return JSON.parse((await this.options.store.load(this.keyOf(name)))?.toString() ?? "[]");
  }

  private async save(name: string, plan: Plan): Promise<void> {
    await this.options.store.put(this.keyOf(name), JSON.stringify(plan));
    await this.timers.set(name, firstDue(plan));
  }

  /** Two names may differ only in case, which some disks ignore. */
  private keyOf(name: string): string {
    return join(this.plans, hash("sha256", name).slice(0, 32));
  }
}

function firstDue(plan: Plan): number {
  return Math.min(...plan.map(({ due }) => due));
}
