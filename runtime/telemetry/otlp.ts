import { messageOf } from "../core/index.js";
import type { Env } from "../files/env.js";
import { Secrets } from "../journal/secrets.js";
import { request } from "../model/http.js";
import type { Attributes, Description } from "./attributes.js";

export interface Span extends Description {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  /** In milliseconds since the process began. */
  start: number;
  failure?: string;
}

const BATCH_SIZE = 512;
const BATCH_DELAY_MS = 5000;
const DEFAULT_TIMEOUT_MS = 10_000;
const KINDS = { internal: 1, client: 3 };
const STATUS_ERROR = 2;

/** Where the standard variables say to send spans, if anywhere. */
export function collectorIn(env: Env): string | undefined {
  const exporters = env["OTEL_TRACES_EXPORTER"];
  if (env["OTEL_SDK_DISABLED"]?.toLowerCase() === "true" || (exporters && !exporters.includes("otlp")))
    return undefined;
  const base = env["OTEL_EXPORTER_OTLP_ENDPOINT"] || (exporters && "http://localhost:4318");
  return (
    env["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] || (base ? `${base.replace(/\/$/, "")}/v1/traces` : undefined)
  );
}

/** Sends spans in batches, as OTLP in JSON over HTTP. OpenTelemetry's own SDK would be most of a bundle. */
export class Exporter {
  private spans: object[] = [];
  private timer: NodeJS.Timeout | undefined;
  private hasWarned = false;
  private readonly secrets: Secrets;

  constructor(
    private readonly collector: string,
    private readonly env: Env,
    private readonly warn: (message: string) => void,
  ) {
    this.secrets = new Secrets(env);
  }

  end({ start, isClient, attributes, failure, ...identity }: Span): void {
    this.spans.push({
      ...identity,
      kind: isClient ? KINDS.client : KINDS.internal,
      startTimeUnixNano: unixNanoseconds(start),
      endTimeUnixNano: unixNanoseconds(performance.now()),
      attributes: this.encode(attributes),
      status: failure === undefined ? {} : { code: STATUS_ERROR, message: this.secrets.mask(failure) },
    });
    if (this.spans.length >= BATCH_SIZE) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), BATCH_DELAY_MS).unref();
  }

  /** The request keeps the process alive until it ends. A collector that fails causes only a warning. */
  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.spans.length === 0) return;
    this.send(this.spans.splice(0)).catch((error: unknown) => {
      if (!this.hasWarned) this.warn(`traces could not be sent: ${this.secrets.mask(messageOf(error))}`);
      this.hasWarned = true;
    });
  }

  private async send(spans: readonly object[]): Promise<void> {
    if (this.setting("PROTOCOL") === "grpc")
      throw new Error("gRPC is not supported. Use the collector's HTTP port, which is usually 4318");
    const service = this.env["OTEL_SERVICE_NAME"];
    const attributes = this.encode({
      "service.name": "spexc",
      ...pairsIn(this.env["OTEL_RESOURCE_ATTRIBUTES"]),
      ...(service && { "service.name": service }),
    });
    const resourceSpans = [{ resource: { attributes }, scopeSpans: [{ scope: { name: "spexc" }, spans }] }];
    const { status, body } = await request({
      url: new URL(this.collector),
      method: "POST",
      headers: { "content-type": "application/json", ...pairsIn(this.setting("HEADERS")) },
      body: JSON.stringify({ resourceSpans }),
      env: this.env,
      signal: AbortSignal.timeout(Number(this.setting("TIMEOUT")) || DEFAULT_TIMEOUT_MS),
    });
    await body.toArray();
    if (status >= 300) throw new Error(`the collector answered ${status}`);
  }

  private setting(name: string): string | undefined {
    return this.env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] || this.env[`OTEL_EXPORTER_OTLP_${name}`];
  }

  private encode(attributes: Attributes): object[] {
    const valueOf = (value: NonNullable<Attributes[string]>): object => {
      if (typeof value === "string") return { stringValue: this.secrets.mask(value) };
      if (typeof value === "object") return { arrayValue: { values: value.map(valueOf) } };
      return Number.isInteger(value) ? { intValue: value } : { doubleValue: value };
    };
    return Object.entries(attributes).flatMap(([key, value]) =>
      value === undefined ? [] : [{ key, value: valueOf(value) }],
    );
  }
}

/** Reads `a=1,b=2`, whose values are percent-encoded. */
function pairsIn(written = ""): Record<string, string> {
  const pairs = [...written.matchAll(/([^,=]+)=([^,]*)/g)];
  return Object.fromEntries(
    pairs.map(([, name = "", value = ""]) => [name.trim(), decodeURIComponent(value.trim())]),
  );
}

function unixNanoseconds(sinceStart: number): string {
  return `${Math.round((performance.timeOrigin + sinceStart) * 1000)}000`;
}
