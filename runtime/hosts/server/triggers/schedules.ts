/** Starts the runs that workflows' schedules ask for. */

import { hash } from "node:crypto";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../../core/index.js";
import { KeyedQueue } from "../../keyed-queue.js";
import { Timers } from "../../timers.js";
import type { Runs } from "../runs/index.js";
import type { RunnerOptions } from "../runs/runner.js";
import { nextTime, type Schedule } from "./cron.js";

/** Stored for each workflow, so that the next server knows what was missed. */
type Plan = readonly (Schedule & { readonly due: number })[];

type Options = Pick<RunnerOptions, "store" | "folder" | "log" | "metrics">;

/** Follows the plans with the timers of this process. */
export class Schedules {
  private readonly timers: Timers;
  private readonly plans: Plans;
  /** By workflow, since a timer of an earlier server may fire beside a new one. */
  private readonly updates = new KeyedQueue();

  constructor(
    runs: Runs,
    private readonly options: Options,
    now: () => number = Date.now,
  ) {
    this.timers = new Timers(options.store, join(options.folder, "schedules", "timers"), now);
    this.plans = new Plans(runs, options, now);
  }

  /** The caller holds the folder's lease. */
  async open(): Promise<void> {
    const { timers, plans, options } = this;
    const times = await plans.update();
    for (const [name, due] of times) await timers.set(name, due);
    if (times.size === 0) return;
    const fire = async (name: string): Promise<boolean> => {
      const due = await plans.startIfDue(name);
      if (due !== undefined) await timers.set(name, due);
      return true;
    };
    timers.watch({
      fire: (name) => this.updates.add(name, () => fire(name)),
      onError: (error) =>
        options.log(
          `warning: a scheduled run cannot start, and is tried again in a minute: ${messageOf(error)}`,
        ),
    });
  }

  close(): Promise<void> {
    return this.timers.close();
  }
}

/** When each workflow is due next. */
export class Plans {
  private readonly plans: string;

  constructor(
    private readonly runs: Runs,
    private readonly options: Options,
    private readonly now: () => number = Date.now,
  ) {
    this.plans = join(options.folder, "schedules", "plans");
  }

  /** A schedule that is new or edited begins now, and one that is gone is forgotten. Returns each workflow's next time. */
  async update(): Promise<Map<string, number>> {
    const { store, log } = this.options;
    const scheduled = [...this.runs.workflows.values()].filter(({ schedules }) => schedules.length > 0);
    for (const entry of await store.list(this.plans)) {
      const key = join(this.plans, entry);
      if (!scheduled.some(({ name }) => this.keyOf(name) === key)) await store.remove(key);
    }
    const times = new Map<string, number>();
    for (const { name, schedules } of scheduled) {
      const earlier = await this.load(name);
      const plan = schedules.map(
        (schedule) =>
          earlier.find(({ cron, timezone }) => cron === schedule.cron && timezone === schedule.timezone) ?? {
            ...schedule,
            due: nextTime(schedule, this.now()),
          },
      );
      // A worker may be advancing the plan, and a replica that only restarts must not set it back.
      if (!isDeepStrictEqual(plan, earlier)) await this.save(name, plan);
      times.set(name, firstDue(plan));
      log(`The next scheduled run of ${name} is due at ${new Date(firstDue(plan)).toISOString()}.`, {
        program: name,
      });
    }
    return times;
  }

  /** One call at a time for a workflow. Returns its next time, if it has one. */
  async startIfDue(name: string): Promise<number | undefined> {
    const { log, metrics } = this.options;
    const plan = await this.load(name);
    if (plan.length === 0) return undefined;
    const due = firstDue(plan);
    if (due > this.now()) return due;
    const timezone = plan.find((each) => each.due === due)?.timezone;
    // The time is the stored one, so after a crash this finds the same run. No header can hold a line break.
    const { id, isNew } = await this.runs.start(name, { inputs: {}, key: `schedule\n${due}`, timezone });
    if (isNew) {
      log(`Started the run ${id} of ${name}, due at ${new Date(due).toISOString()}.`, {
        run: id,
        program: name,
      });
      metrics?.timerFired(name, due);
    }
    // A run stands for every time up to its start, and for none after it.
    const after = Math.max(due, Date.parse((await this.runs.get(id)).createdAt));
    const next = plan.map((each) => (each.due > after ? each : { ...each, due: nextTime(each, after) }));
    // A deployment may have changed the schedules meanwhile.
    if (isDeepStrictEqual(await this.load(name), plan)) await this.save(name, next);
    return firstDue(next);
  }

  private async load(name: string): Promise<Plan> {
    return JSON.parse((await this.options.store.load(this.keyOf(name)))?.toString() ?? "[]");
  }

  private async save(name: string, plan: Plan): Promise<void> {
    await this.options.store.put(this.keyOf(name), JSON.stringify(plan));
  }

  /** Two names may differ only in case, which some disks ignore. */
  private keyOf(name: string): string {
    return join(this.plans, hash("sha256", name).slice(0, 32));
  }
}

function firstDue(plan: Plan): number {
  return Math.min(...plan.map(({ due }) => due));
}
