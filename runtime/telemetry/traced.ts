import type { Effect, Host } from "../core/index.js";
import type { Env } from "../files/env.js";
import { collectorIn, Exporter } from "./otlp.js";
import { Tracer } from "./tracer.js";

/**
 * A host for one run that also sends OpenTelemetry spans, or the same host if no `OTEL_*` variable names a collector.
 * The last spans go out when the run ends, so there is nothing to close.
 */
export function traced(host: Host, env: Env, redact: (effect: Effect) => Effect = (effect) => effect): Host {
  const collector = collectorIn(env);
  if (collector === undefined) return host;
  const warn = (message: string): void => host.report({ kind: "warning", stepId: "", message });
  const tracer = new Tracer(new Exporter(collector, env, warn), env);
  const watched: Pick<Host, "perform" | "report"> = {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- TypeScript does not see that each kind is in the union.
    perform: (effect, context) =>
      tracer.around(redact(effect as Effect), () => host.perform(effect, context)),
    report(event) {
      tracer.report(event);
      host.report(event);
    },
  };
  return new Proxy(host, {
    get(_, name) {
      const member: unknown = Reflect.get(Object.hasOwn(watched, name) ? watched : host, name);
      return typeof member === "function" ? member.bind(host) : member;
    },
  });
}
