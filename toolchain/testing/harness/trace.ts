import type { Span } from "../../../compiler/1-parse/source.js";
import { definitionsFor, jsonSchemaOf } from "../../../compiler/3-ir/json-schema.js";
import {
  attachedTo,
  DECLINED,
  outwardsFrom,
  Paused,
  Run,
  textOf,
  withoutTries,
  type Effect,
  type EffectContext,
  type EffectKind,
  type EffectResult,
  type Host,
  type Probes,
  type StepInfo,
  type ToolRequest,
  type Value,
  type ValueMap,
  type Workflow,
} from "../../../runtime/core/index.js";
import { comparePositions } from "../../verify/positions.js";
import type { Calls } from "../checks.js";
import type { Visit } from "../selector.js";
import type { StepSite } from "../sites.js";

interface Watcher extends Probes {
  /** Sees each effect first. If it returns a result, the host is not called. */
  before?(effect: Effect): Promise<EffectResult<EffectKind> | undefined>;
}

/** Records a run's steps and requests, and lists them in program order even if they overlapped. */
export class Trace {
  private readonly steps = new Map<string, StepInfo>();
  private readonly sites = new Map<string, StepSite>();
  private readonly prompts = new Map<string, string>();
  private readonly effects = new Set<Effect>();
  private readonly refusals: { step: StepInfo; request: ToolRequest }[] = [];
  /** Requests with files that neither the model nor a recording has got, as when a file is refused. */
  private readonly unsent = new Set<string>();

  /** The same workflow, with this trace between it and whatever host runs it. */
  watch<Input, Result extends Value>(
    workflow: Workflow<Input, Result>,
    watcher: Watcher,
  ): Workflow<Input, Result> {
    const on = ({ frame }: Run): Run =>
      Run.on(this.around(frame.shared.host, watcher), frame.signal, {
        ...watcher,
        refused: (step, request) => void this.refusals.push({ step, request }),
      });
    return Object.assign((run: Run, input: Input) => workflow(on(run), input), workflow, {
      checked: (run: Run, input: Value) => workflow.checked(on(run), input),
    });
  }

  noteSite(scope: string, site: StepSite): void {
    const id = withoutTries([scope, site.id].filter(Boolean).join("."));
    if (!this.sites.has(id)) this.sites.set(id, site);
  }

  /** A chatbot's turn that has paused is run again from its start. */
  restart(): void {
    this.effects.clear();
    this.refusals.length = 0;
  }

  noteSent({ key }: Effect): void {
    this.unsent.delete(key);
  }

  /** The instruction with which a step began. */
  promptOf({ step }: Effect): string {
    return this.prompts.get(step.id) ?? "";
  }

  spanAt(position: string): Span | undefined {
    return this.sites.get(withoutTries(position))?.span;
  }

  /** The JSON Schema of a step's reply. A request that offers tools does not have it. */
  replyTypeOf({ step, request }: Effect<"model">): ValueMap | undefined {
    const type = this.sites.get(withoutTries(step.id))?.output;
    return type ? { ...jsonSchemaOf(type), ...definitionsFor([type]) } : request.format;
  }

  visitAt(position: string): Visit {
    const id = withoutTries(position);
    const around = [...outwardsFrom(id)].slice(1).toReversed();
    return {
      id,
      name: this.steps.get(id)?.name,
      callers: around.flatMap((outer) => this.steps.get(outer)?.name ?? []),
      iterations: id.split(".").flatMap((part, index, parts) => {
        const isIteration = /^g\d+$/.test(part) || this.sites.get(parts.slice(0, index).join("."))?.isLoop;
        return isIteration ? Number(part.replace("g", "")) : [];
      }),
      try: Number(/.*\.try(\d+)/.exec(position)?.[1] ?? 1),
    };
  }

  get visits(): Visit[] {
    return [...new Set([...this.sites.keys(), ...this.steps.keys()])].map((id) => this.visitAt(id));
  }

  get path(): string[] {
    return [...this.steps].toSorted(([a], [b]) => comparePositions(a, b)).map(([id, { name }]) => name ?? id);
  }

  get calls(): Omit<Calls, "approvals"> {
    const effects = [...this.effects].toSorted(
      (a, b) => comparePositions(a.step.id, b.step.id) || a.key.localeCompare(b.key, "en", { numeric: true }),
    );
    return {
      requests: effects
        .filter((effect) => effect.kind === "model")
        .filter(({ key }) => !this.unsent.has(key))
        .map((each) => ({
          visit: this.visitAt(each.step.id),
          prompt: this.promptOf(each),
          request: each.request,
        })),
      toolCalls: effects.filter((effect) => effect.kind === "tool").map(({ request }) => request),
      refused: this.refusals
        .toSorted((a, b) => comparePositions(a.step.id, b.step.id))
        .map(({ request }) => request),
    };
  }

  private around(host: Host, watcher: Watcher): Host {
    const perform = async (effect: Effect, context: EffectContext): Promise<EffectResult<EffectKind>> => {
      if (context.purpose === "module") return await host.perform(effect, context);
      this.noteEffect(effect);
      const result =
        (await watcher.before?.(effect)) ??
        (await host.perform(effect, context).catch((error: unknown) => {
          if (effect.kind === "tool" && error instanceof Paused) this.effects.delete(effect);
          throw error;
        }));
      this.noteSent(effect);
      if (effect.kind === "tool" && Object(result).error === DECLINED) this.effects.delete(effect);
      return result;
    };
    return {
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Each kind of effect gets its own kind of result.
      perform: perform as Host["perform"],
      recordedMessages: (key) => host.recordedMessages?.(key),
      recordedFailure: (key) => host.recordedFailure(key),
      env: (name) => host.env(name),
      contextWindow: (model) => host.contextWindow(model),
      overrides: host.overrides,
      concurrency: host.concurrency,
      report: (event) => {
        if (event.kind === "start" && event.step.kind !== "run")
          this.steps.set(withoutTries(event.step.id), event.step);
        host.report(event);
      },
    };
  }

  private noteEffect(effect: Effect): void {
    this.effects.add(effect);
    if (effect.kind === "model" && attachedTo(effect.request.messages).length > 0)
      this.unsent.add(effect.key);
    const last = effect.kind === "model" && effect.request.messages.findLast(({ role }) => role === "user");
    if (last && !this.prompts.has(effect.step.id)) this.prompts.set(effect.step.id, textOf(last));
  }
}
