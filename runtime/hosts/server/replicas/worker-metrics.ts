import { Hono } from "hono";
import type { Env } from "../../../files/env.js";
import { guard, TOKEN_VARIABLE } from "../guard.js";
import { listen } from "../listen.js";
import { METRICS_TYPE, type Metrics } from "../metrics.js";
import type { Log } from "../served.js";
import { METRICS_VARIABLE } from "../tokens.js";

/** Returns a function that stops it. */
export async function serveMetrics(
  metrics: Metrics,
  { host, port }: { host: string; port: number },
  env: Env,
  log: Log,
): Promise<() => void> {
  const app = new Hono()
    .use(guard({ host, token: env[METRICS_VARIABLE] ?? env[TOKEN_VARIABLE] }))
    .get("/metrics", async (context) =>
      context.body(await metrics.text(), 200, { "Content-Type": METRICS_TYPE }),
    );
  const { url, close } = await listen(app, { host, port });
  log(`Metrics are at ${url}/metrics`);
  return close;
}
