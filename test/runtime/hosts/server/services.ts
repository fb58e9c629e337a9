// Mocks for Slack and Discord, on loopback.

import { once } from "node:events";
import { WebSocketServer } from "ws";
import { site } from "../../../support/services.js";
import { SLACK_SECRET } from "./support.js";

/** `state.isDown` makes it refuse posts. */
export async function slack(context) {
  const [posts, state] = [[], { isDown: false }];
  const { url } = await site(context, ({ path, headers, json }) => {
    if (path !== "/chat.postMessage" || headers.authorization !== "Bearer xoxb-test" || state.isDown)
      return { json: { ok: false, error: "invalid_auth" } };
    posts.push(json);
    return { json: { ok: true, ts: "9.9", channel: json.channel } };
  });
  return {
    posts,
    state,
    env: { SLACK_API_URL: url, SLACK_BOT_TOKEN: "xoxb-test", SLACK_SIGNING_SECRET: SLACK_SECRET },
  };
}

/** Its gateway numbers its events, and sends a resumed session those that it missed. */
export async function discord(context) {
  const gateway = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(gateway, "listening");
  const url = `ws://127.0.0.1:${gateway.address().port}`;
  const [posts, received, events] = [[], [], []];
  let live;
  const dispatch = (t, d) => {
    events.push(JSON.stringify({ op: 0, s: events.length + 1, t, d }));
    live?.send(events.at(-1));
  };
  gateway.on("connection", (socket) => {
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: 1000 } }));
    socket.on("message", (data) => {
      const { op, d } = JSON.parse(data);
      received.push({ op, d });
      if (op === 1) return socket.send('{"op": 11}');
      if (d.token !== "discord-test") return socket.close(4004);
      live = socket;
      if (op === 2) dispatch("READY", { session_id: "S", resume_gateway_url: url, user: { id: "100" } });
      else for (const missed of events.slice(d.seq)) socket.send(missed);
    });
  });
  context.onTestFinished(() => gateway.close());
  const api = await site(context, ({ path, headers, json }) => {
    if (headers.authorization !== "Bot discord-test")
      return { status: 401, json: { message: "Unauthorized" } };
    if (path === "/gateway/bot") return { json: { url } };
    posts.push({ path, ...json });
    return { json: { id: "999", channel_id: "7" } };
  });
  return {
    posts,
    received,
    env: { DISCORD_API_URL: api.url, DISCORD_BOT_TOKEN: "discord-test" },
    isLive: () => live !== undefined,
    drop: () => void (live.terminate(), (live = undefined)),
    say: (id, content, rest = {}) =>
      dispatch("MESSAGE_CREATE", {
        id,
        content,
        channel_id: "7",
        guild_id: "1",
        author: { id: "200" },
        mentions: content.includes("<@100>") ? [{ id: "100" }] : [],
        ...rest,
      }),
  };
}
