// oxlint-disable typescript/no-unsafe-type-assertion -- An effect's kind determines its result's type, and a channel is untyped.
import {
  messageOf,
  type AssistantMessage,
  type Effect,
  type Host,
  type ModelReply,
  type RunEvent,
  type StepInfo,
  type ToolResult,
} from "../core/index.js";
import type { Env } from "../files/env.js";
import { EXCHANGES, type Exchange } from "../model/exchanges.js";
import * as conventions from "./attributes.js";
import { collectorIn, Exporter, type Span } from "./otlp.js";

/** A child run adds its spans to those of its parent. */
const TRACERS = /* @__PURE__ */ new WeakMap<Host, Tracer>();

/**
 * A host for one run that also sends OpenTelemetry spans, or the same host if no `OTEL_*` variable names a collector.
 * The last spans are sent when the run ends, so there is nothing to close.
 */
export function traced(host: Host, env: Env, redact: (effect: Effect) => Effect, parent?: Host): Host {
  const collector = collectorIn(env);
  if (collector === undefined) return host;
  const warn = (message: string): void => host.report({ kind: "warning", stepId: "", message });
  const tracer =
    (!globalThis.SPEXC_NO_CHILDREN && parent && TRACERS.get(parent)) ||
    new Tracer(new Exporter(collector, env, warn), env);
  const own: Host = {
    ...host,
    perform: (effect, context) =>
      tracer.around(redact(effect as Effect), () => host.perform(effect, context)),
    report(event) {
      tracer.report(event);
      host.report(event);
    },
  };
  if (!globalThis.SPEXC_NO_CHILDREN) TRACERS.set(own, tracer);
  return own;
}

/** Turns one run's steps and effects into spans. */
class Tracer {
  private readonly steps = new Map<string, Span>();
  private readonly chats = new Map<StepInfo, Span>();
  private readonly replies = new WeakMap<StepInfo, AssistantMessage>();
  private readonly root: { traceId: string; spanId?: string };
  private readonly capturesContent: boolean;

  constructor(
    private readonly exporter: Exporter,
    env: Env,
  ) {
    const [, traceId = randomHex(16), spanId] =
      /^00-([\da-f]{32})-([\da-f]{16})-/.exec(env["TRACEPARENT"] ?? "") ?? [];
    this.root = { traceId, spanId };
    this.capturesContent = /^(true|span)/i.test(
      env["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] ?? "",
    );
  }

  report(event: RunEvent): void {
    if (event.kind !== "start" && event.kind !== "end") return;
    const { step } = event;
    const description = conventions.describeStep(step);
    if (!description) return;
    if (event.kind === "start") {
      if (step.kind === "run") EXCHANGES.subscribe(this.onExchange);
      return void this.steps.set(step.id, this.begin(description, step.id));
    }
    const span = this.steps.get(step.id);
    this.steps.delete(step.id);
    if (span && event.outcome === "failed") fail(span, "StepFailure", "");
    if (span) this.exporter.end(span);
    if (step.kind !== "run") return;
    EXCHANGES.unsubscribe(this.onExchange);
    this.exporter.flush();
  }

  async around<Result>(effect: Effect, perform: () => Promise<Result>): Promise<Result> {
    const description = conventions.describeEffect(effect, this.replies.get(effect.step));
    if (!description) return await perform();
    const span = this.begin(description, effect.step.id);
    if (effect.kind === "model") {
      this.chats.set(effect.step, span);
      // A recorded or scripted reply comes from no server.
      this.noteProvider(effect.step, "spexc");
    }
    try {
      const result = await perform();
      this.noteResult(span, effect, result);
      return result;
    } catch (error) {
      fail(span, error instanceof Error ? error.name : "Error", messageOf(error));
      throw error;
    } finally {
      this.chats.delete(effect.step);
      this.exporter.end(span);
    }
  }

  private readonly onExchange = (message: unknown): void => {
    const exchange = message as Exchange;
    const span = this.chats.get(exchange.effect.step);
    if (!span) return;
    Object.assign(span.attributes, conventions.exchangeAttributes(exchange));
    this.noteProvider(exchange.effect.step, exchange.provider);
  };

  private noteProvider(step: StepInfo, provider: string): void {
    for (const span of [this.chats.get(step), this.enclosing(step.id)])
      if (span) Object.assign(span.attributes, conventions.providerAttributes(provider));
  }

  private noteResult(span: Span, effect: Effect, result: unknown): void {
    if (effect.kind === "model") {
      const { message, flaw } = result as ModelReply;
      this.replies.set(effect.step, message);
      if (flaw !== undefined) fail(span, "UnusableReply", flaw);
      if (this.capturesContent)
        Object.assign(span.attributes, conventions.chatContent(effect.request.messages, message));
    }
    if (effect.kind !== "tool") return;
    const outcome = result as ToolResult;
    if ("error" in outcome) fail(span, "ToolError", this.capturesContent ? outcome.error : "");
    if (this.capturesContent)
      Object.assign(span.attributes, conventions.toolContent(effect.request.arguments, outcome));
  }

  private begin(description: conventions.Description, stepId: string): Span {
    const { traceId, spanId: parentSpanId } = this.enclosing(stepId) ?? this.root;
    return { ...description, traceId, parentSpanId, spanId: randomHex(8), start: performance.now() };
  }

  /** The span of this step, or else of the nearest step around it. */
  private enclosing(id: string): Span | undefined {
    return this.steps.get(id) ?? (id === "" ? undefined : this.enclosing(id.replace(/\.?[^.]*$/, "")));
  }
}

function fail(span: Span, type: string, message: string): void {
  Object.assign(span.attributes, conventions.errorAttributes(type));
  span.failure = message;
}

function randomHex(bytes: number): string {
  return process.getBuiltinModule("node:crypto").randomBytes(bytes).toString("hex");
}
