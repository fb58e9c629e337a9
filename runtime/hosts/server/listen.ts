import { once } from "node:events";
import { isIPv6 } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import type { Hono } from "hono";
import { WebSocketServer } from "ws";

/** A burst of new connections waits in the kernel, rather than being refused. */
const BACKLOG = 4096;
/** Longer than load balancers keep an idle connection, or they would send requests down closed ones. */
const KEEP_ALIVE_MS = 75_000;

export async function listen(
  app: Pick<Hono, "fetch">,
  { host, port, maxBodyBytes }: { host: string; port: number; maxBodyBytes?: number },
): Promise<{ url: string; close: () => void }> {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: maxBodyBytes });
  const server = createAdaptorServer({
    fetch: app.fetch,
    websocket: { server: sockets },
    serverOptions: { keepAliveTimeout: KEEP_ALIVE_MS },
  });
  await once(server.listen(port, host, BACKLOG), "listening");
  const address = server.address();
  const url = `http://${isIPv6(host) ? `[${host}]` : host}:${typeof address === "object" ? address?.port : port}`;
  const close = (): void => {
    server.close();
    if ("closeAllConnections" in server) server.closeAllConnections();
    for (const socket of sockets.clients) socket.terminate();
  };
  return { url, close };
}
