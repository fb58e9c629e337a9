// oxlint-disable-next-line no-restricted-imports -- Types alone, which bring no I/O.
import type { ResultOf } from "../tools/types.js";
import { DEFAULTS } from "./config.js";
import { Conversation } from "./conversation.js";
import type { CallSite } from "./errors.js";
import { frameWithin, perform, warn, type Frame, type StepContext } from "./frame.js";
import type { Host, LoopState, StepInfo } from "./host.js";
import { obtain } from "./obtain.js";
import type { Probes } from "./probe.js";
import { fixed } from "./messages.js";
import type { Prompt, TextPrompt } from "./prompt.js";
import type { Send } from "./rules.js";
import { recover, runStep, type StepOptions } from "./steps/attempt.js";
import { runBranches } from "./steps/concurrent.js";
import { DefaultLimitReached } from "./steps/limits.js";
import type { ModelOptions } from "./steps/model-options.js";
import { runModelStep } from "./steps/model-step.js";
import { failureIn } from "./tool-failures.js";
import type { Schema } from "./values/schema.js";
import { ValueError, type Value, type ValueMap } from "./values/value.js";

export interface CallOptions extends StepOptions {
  /** From the variable `recursion_max_depth`. */
  recursionMaxDepth?: Value;
  /** The module runs as a child run, with a journal and a copy of the workspace of its own. */
  isolated?: true;
}

export interface ToolOptions extends StepOptions {
  /** The program reads the result's exit code or `error`, so a failure that is reported there does not fail the step. */
  readsFailure?: boolean;
}

export interface LoopOptions extends Pick<LoopState, "outline"> {
  concurrency?: number;
  /** The calls of all iterations go through their provider's batch interface. */
  batch?: true;
}

/** Reads `${NAME}`. */
export interface Environment {
  env(name: string): string;
  /** Undefined when the variable is unset, which is not the same as empty. */
  optionalEnv(name: string): string | undefined;
}

export function unset(name: string): never {
  throw new ValueError(`the environment variable ${name} is not set`);
}

type Branches<T extends unknown[]> = { [Index in keyof T]: () => Promise<T[Index]> };
type Typed<T> = ModelOptions<T> & { output: Schema<T> };

/** A position in a run. Emitted code does everything through it; each `id` is relative to this position. */
export class Run implements Environment {
  constructor(
    /** @internal */
    readonly frame: Frame,
    readonly id: string,
    /** @internal How the module that is given this position is to be called. */
    readonly callOptions: CallOptions = {},
    /** Which iteration of a loop this is, from 1. */
    readonly number: number = 1,
    /** Where each step is in the emitted code. A stack is slow to take, so the iterations of a loop share them. */
    private readonly sites: Map<string, CallSite> = new Map(),
    /** The ids of the loops around this position in its file. */
    private readonly loops: string = "",
  ) {}

  /** The position to pass to an entry workflow. */
  static on(host: Host, signal?: AbortSignal, probes?: Probes): Run {
    return new Run(
      { shared: { host, probes }, depth: -1, config: {}, defaultSystemPrompt: "", signal, isFailing: false },
      "",
    );
  }

  /** The position to pass to a module. */
  at(id: string, options?: CallOptions): Run {
    return new Run(this.frame, this.idOf(id), options);
  }

  get defaultSystemPrompt(): string {
    return this.frame.defaultSystemPrompt;
  }

  env(name: string): string {
    return this.optionalEnv(name) ?? unset(name);
  }

  optionalEnv(name: string): string | undefined {
    return this.frame.shared.host.env(name);
  }

  conversation(system: TextPrompt = [fixed(this.defaultSystemPrompt)]): Conversation {
    return Conversation.startingWith(system);
  }

  /** Asks a model in a conversation of its own. */
  task<T extends Value>(id: string, instruction: Prompt, options: Typed<T>): Promise<T>;
  task(id: string, instruction: Prompt, options?: ModelOptions): Promise<string>;
  task(id: string, instruction: Prompt, options: ModelOptions = {}): Promise<Value> {
    const conversation = this.conversation(options.system);
    return this.runStep("task", id, options, (context) =>
      runModelStep(context, conversation, instruction, options),
    );
  }

  /** Asks a model in the file's conversation. */
  step<T extends Value>(
    id: string,
    conversation: Conversation,
    instruction: Prompt,
    options: Typed<T>,
  ): Promise<T>;
  step(id: string, conversation: Conversation, instruction: Prompt, options?: ModelOptions): Promise<string>;
  step(
    id: string,
    conversation: Conversation,
    instruction: Prompt,
    options: ModelOptions = {},
  ): Promise<Value> {
    return this.runStep("step", id, options, (context) =>
      runModelStep(context, conversation, instruction, options),
    );
  }

  /** Calls a tool with no model in between. */
  tool<Name extends string>(
    id: string,
    name: Name,
    given: ValueMap,
    options?: ToolOptions,
  ): Promise<ResultOf<Name>>;
  tool(id: string, name: string, given: ValueMap, options: ToolOptions = {}): Promise<Value> {
    return this.runStep("tool", id, { name, ...options }, async (context) => {
      const send: Send = (request, approval) => perform(context, "tool", "1", request, "program", approval);
      const request = { name, arguments: given };
      const result = await (context.rules?.call(context, request, send) ?? send(request));
      if ("error" in result) throw new Error(`${name} failed: ${result.error}`);
      const failure =
        globalThis.SPEXC_NO_TOOLS || options.readsFailure ? undefined : failureIn(name, result.value);
      if (failure !== undefined) throw new Error(`${name} failed: ${failure}`);
      return result.value;
    });
  }

  /** Asks a person for a line of text. An empty line, or the end of input, returns the default. */
  input<T extends Value = never>(
    id: string,
    prompt: string,
    options: StepOptions & { default?: T } = {},
  ): Promise<string | T> {
    return this.runStep("input", id, options, async (context) => {
      const answer = await perform({ ...context, fallback: options.default }, "input", "1", {
        prompt,
        hasDefault: options.default !== undefined,
      });
      return answer?.trim() || (options.default === undefined ? "" : options.default);
    });
  }

  /** The iterations of a `while`. */
  *iterations(id: string, { max, while: holds }: { max?: number; while: () => boolean }): Generator<Run> {
    this.frame.cachePlan?.noteLoop(this.idOf(id), max ?? DEFAULTS.maxIterations);
    this.frame.shared.host.noteLoop?.(this.idOf(id));
    for (let number = 1; holds(); number += 1) {
      if (max === undefined && number > DEFAULTS.maxIterations)
        throw new DefaultLimitReached(
          `the loop's condition still held at the default \`max_iterations\` of ${DEFAULTS.maxIterations}. Set it on the loop, then resume`,
        );
      if (max !== undefined && number > max)
        return warn(
          this.frame,
          this.idOf(id),
          `the loop stopped at max_iterations (${max}) while its condition still held`,
        );
      yield this.iteration(id, number);
    }
  }

  /** The iterations of a `for_each`, each with its item. */
  *each<T>(id: string, items: readonly T[], { outline }: LoopOptions = {}): Generator<[Run, T]> {
    const counter = this.counter(id, items.length, outline);
    try {
      for (const [index, item] of items.entries()) {
        yield [this.iteration(id, index + 1), item];
        counter.add();
      }
    } finally {
      counter.end();
    }
  }

  /** Runs an iteration for every item, several at a time. The results are in the items' order; a skipped iteration has none. */
  async map<T, R>(
    id: string,
    items: readonly T[],
    body: (iteration: Run, item: T) => Promise<R | undefined>,
    { concurrency, outline, batch }: LoopOptions = {},
  ): Promise<R[]> {
    const frame = { ...frameWithin(this.frame), loop: this.idOf(id) };
    if (batch) frame.config = { ...frame.config, batch };
    const width =
      concurrency ??
      (frame.config.batch ? Infinity : (frame.shared.host.concurrency ?? DEFAULTS.concurrency));
    const counter = this.counter(id, items.length, outline);
    const iterations = items.map((item, index) => async () => {
      const iteration = this.iteration(id, index + 1, frameWithin(frame));
      try {
        const result = await body(iteration, item);
        counter.add();
        return result;
      } catch (error) {
        if (error instanceof ValueError) error.iteration ??= iteration.id;
        throw error;
      }
    });
    const results = await runBranches(frame, iterations, width, concurrency !== undefined).finally(
      counter.end,
    );
    return results.filter((result) => result !== undefined);
  }

  /** Runs branches at the same time. */
  together<T extends unknown[]>(...branches: Branches<T>): Promise<T>;
  together<T extends unknown[]>(options: { concurrency: number }, ...branches: Branches<T>): Promise<T>;
  together(...parts: ({ concurrency: number } | (() => Promise<unknown>))[]): Promise<unknown[]> {
    const branches = parts.filter((part) => typeof part === "function");
    return runBranches(
      this.frame,
      branches,
      parts.find((part) => typeof part === "object")?.concurrency ?? Infinity,
    );
  }

  /** Starts an `on_error` handler: returns the failure's message, and throws on anything that is not a failure. */
  recover(id: string, thrown: unknown): Promise<string> {
    return recover(this.frame, this.idOf(id), thrown);
  }

  private runStep<T>(
    kind: StepInfo["kind"],
    id: string,
    options: StepOptions,
    action: (context: StepContext) => Promise<T>,
  ): Promise<T> {
    const site = obtain(this.sites, this.loops + id, () => new Error("call site"));
    return runStep(this.frame, { id: this.idOf(id), kind, name: options.name }, options, action, site);
  }

  /** Tells the host how far a loop has come. */
  private counter(id: string, total: number, outline?: string): Record<"add" | "end", () => void> {
    const { host } = this.frame.shared;
    const loop = this.idOf(id);
    this.frame.cachePlan?.noteLoop(loop, total);
    let finished = 0;
    const add = (): void => host.noteLoop?.(loop, { total, finished: finished++, outline });
    add();
    return { add, end: () => host.noteLoop?.(loop) };
  }

  private iteration(id: string, number: number, frame: Frame = this.frame): Run {
    return new Run(frame, `${this.idOf(id)}.${number}`, {}, number, this.sites, `${this.loops}${id} `);
  }

  private idOf(id: string): string {
    return this.id && id ? `${this.id}.${id}` : this.id + id;
  }
}
