import pLimit from "p-limit";
import { obtain, type Workflow } from "../../../core/index.js";
import { readRunIfAny } from "../../../journal/reader.js";
import type { Model } from "../../../model/model.js";
import { servedModel } from "../../../model/served.js";
import type { Store } from "../../../storage/store.js";
import { Versions, type Versioned } from "../../versions.js";
import type { Bundle } from "../../setup/bundle.js";
import { loadEnv } from "../../setup/environment.js";
import { StoredRun } from "./stored-run.js";

export interface Program {
  /** The YAML file, beside which its `.env` file is. */
  readonly source: string;
  readonly workflow: Workflow;
  readonly bundle: Bundle;
  readonly hash: string;
}

/** Every version of the workflows that a worker serves. Workers share theirs in the store, so a run outlasts a deploy. */
export class Programs {
  private readonly versions: Versions<Program>;
  private readonly models = new Map<string, Model>();

  constructor(
    private readonly store: Store,
    private readonly current: readonly (Program & Versioned)[],
    load: (stored: string) => Promise<Program>,
    private readonly maxCalls: number,
  ) {
    this.versions = new Versions(store, ".spexc/programs", load, true);
  }

  /** Stores this worker's programs, and removes those that no worker has had for a day and no run needs. */
  async open(): Promise<void> {
    const { store, versions } = this;
    await versions.open(this.current);
    const needed = new Set<string>();
    await pLimit(16).map(versions.areAnyIdle ? await store.list("") : [], async (id) => {
      const request = await new StoredRun(store, id).request().catch(unlessForeign);
      if (!request || !versions.earlier.has(request.program) || needed.has(request.program)) return;
      const { end } = (await readRunIfAny(store, id).catch(() => {})) ?? {};
      // A run that has ended takes the file's program when it is resumed.
      if (!end || end.line <= request.lines || !/done|failed/.test(end.status)) needed.add(request.program);
    });
    await versions.keepOnly(needed);
  }

  /** `own` is the version that this worker was started with, whose environment an earlier one gets. */
  async get(hash: string, own: Program): Promise<Program> {
    const earlier = await this.versions.get(hash);
    const program = earlier
      ? { ...earlier, source: own.source }
      : this.current.find((each) => each.hash === hash);
    if (program) return program;
    throw new Error("no worker has been started with exactly this program and version of spexc");
  }

  /** Runs share the model, and so its knowledge of rate limits and its limit on calls in flight. */
  modelOf({ source }: Program): Model {
    return obtain(this.models, source, () => {
      const model = servedModel(loadEnv(source, ""));
      const limit = pLimit(this.maxCalls);
      const ask: Model["ask"] = (effect, signal, options) =>
        options?.batch ? model.ask(effect, signal, options) : limit(() => model.ask(effect, signal, options));
      return Object.create(model, { ask: { value: ask } });
    });
  }
}

/** A store may be a folder that holds the user's files too. */
function unlessForeign(error: unknown): undefined {
  if (!(error instanceof SyntaxError)) throw error;
}
