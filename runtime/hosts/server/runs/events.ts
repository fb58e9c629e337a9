import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { HEARTBEAT_MS } from "../../streaming/heartbeat.js";
import { jsonOf } from "../http.js";
import type { Runs } from "./index.js";
import { isFinished, viewOf } from "./record.js";

/** The id of a finished run's last event. */
const LAST = "last";

/** A run's events as server-sent events, from `Last-Event-ID` on. The last is its status once it has finished. */
export async function followRun(context: Context, runs: Runs, id: string): Promise<Response> {
  const lastSeen = context.req.header("last-event-id");
  // An EventSource connects again whenever a stream ends, until it is told that there is nothing more.
  if (isFinished(await runs.get(id)) && lastSeen === LAST) return context.body(null, 204);
  context.header("X-Accel-Buffering", "no");
  return streamSSE(context, async (stream) => {
    const left = new AbortController();
    stream.onAbort(() => left.abort());
    const heartbeat = setInterval(() => void stream.write(":\n\n"), HEARTBEAT_MS);
    let hasSentStatus = false;
    try {
      for await (const { run, events } of runs.follow(id, Number(lastSeen) || 0, left.signal)) {
        const status = { event: "status", data: jsonOf(viewOf(run)) };
        // A finished run's feed ends in its status, which goes under another id.
        for (const event of isFinished(run) ? events.slice(0, -1) : events) {
          await stream.writeSSE({ id: String(event.id), event: event.kind, data: event.json });
          hasSentStatus ||= event.kind === "status";
        }
        if (isFinished(run)) return await stream.writeSSE({ ...status, id: LAST });
        if (!hasSentStatus) await stream.writeSSE(status);
        hasSentStatus = true;
      }
    } finally {
      clearInterval(heartbeat);
    }
  });
}
