import pLimit from "p-limit";
import { obtain, type Workflow } from "../../../core/index.js";
import type { Model } from "../../../model/model.js";
import { servedModel } from "../../../model/served.js";
import type { Store } from "../../../storage/store.js";
import type { Bundle } from "../../setup/bundle.js";
import { loadEnv } from "../../setup/environment.js";

export interface Program {
  /** The YAML file, beside which its `.env` file is. */
  readonly source: string;
  readonly workflow: Workflow;
  readonly bundle: Bundle;
  readonly hash: string;
}

/** Every version of the workflows that a worker serves. Workers share theirs in the store, so a run outlasts a deploy. */
export class Programs {
  private readonly loaded = new Map<string, Program>();
  private readonly models = new Map<string, Model>();

  constructor(
    private readonly store: Store,
    private readonly load: (stored: string) => Promise<Program>,
    private readonly maxCalls: number,
  ) {}

  async publish(program: Program, stored: string): Promise<void> {
    this.loaded.set(program.hash, program);
    await this.store.put(`programs/${program.hash}`, stored);
  }

  /** `current` is the version that this worker was started with, whose environment an earlier one gets. */
  async get(hash: string, current: Program): Promise<Program> {
    const known = this.loaded.get(hash);
    if (known) return known;
    const stored = await this.store.load(`programs/${hash}`);
    if (!stored) throw new Error("no worker has been started with exactly this program and version of spexc");
    const program = { ...(await this.load(stored.toString())), source: current.source };
    return obtain(this.loaded, hash, () => program);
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
