import { createHmac } from "node:crypto";
import { expect } from "vitest";
import { project } from "../../../support/project.js";
import { echo } from "../../../support/runs.js";
import { NO_SERVICES } from "../../../support/services.js";
import { eventually } from "../../../support/waiting.js";

/** A user's folder with a model, in which servers can be started. `model.answer` may be replaced. */
export async function deployment(context, files, sharedEnv = {}) {
  const folder = project(context, files);
  const model = { answer: echo as (body, index: number) => unknown };
  const { env: modelEnv, requests } = await folder.serve((body, index) => model.answer(body, index) as never);
  const env = { ...NO_SERVICES, FACEBOOK_API_URL: "unset", ...modelEnv, LLM_RETRIES: "0", ...sharedEnv };

  async function start(args = [], ownEnv = {}) {
    const ended = folder.spexc(["serve", ".", "--port", "0", ...args], { env: { ...env, ...ownEnv } });
    const stop = (signal = "SIGKILL") => (ended.child.kill(signal), ended);

    await eventually(() => expect(ended.output.stderr).toMatch(/Listening on|^error|"error"/m));
    const [, port] = /Listening on \S*:(\d+)/.exec(ended.output.stderr) ?? expect.fail(ended.output.stderr);
    const url = `http://127.0.0.1:${port}`;
    const send = async (method, path, body?, headers = {}) => {
      const text = typeof body === "object" ? JSON.stringify(body) : body;
      const response = await fetch(url + path, { method, headers, body: text });
      const answer = await response.text();
      const isJson = response.headers.get("content-type")?.includes("json");
      return {
        status: response.status,
        headers: response.headers,
        text: answer,
        body: isJson && JSON.parse(answer),
      };
    };
    return {
      url,
      port,
      stop,
      send,
      log: () => ended.output.stderr,
      get: (path, headers = {}) => send("GET", path, undefined, headers),
      post: (path, body?, headers = {}) => send("POST", path, body, headers),
    };
  }
  return { ...folder, model, requests, env, start };
}

/** The events in the text of an event stream. */
export function eventsIn(text) {
  return text
    .split("\n\n")
    .map((block) => Object.fromEntries(block.split("\n").map((line) => line.split(/: (.*)/, 2))))
    .filter(({ data }) => data)
    .map(({ id, event, data }) => ({ id, event, ...JSON.parse(data), eventId: id }));
}

export const SLACK_SECRET = "slack-signing-secret";

/** The body and headers with which Slack would deliver this. */
export function fromSlack(payload, { secret = SLACK_SECRET, ageSeconds = 0 } = {}) {
  const body = JSON.stringify(payload);
  const time = String(Math.floor(Date.now() / 1000) - ageSeconds);
  const signature = createHmac("sha256", secret).update(`v0:${time}:${body}`).digest("hex");
  return [body, { "x-slack-request-timestamp": time, "x-slack-signature": `v0=${signature}` }];
}

export const slackEvent = (event) => ({
  type: "event_callback",
  authorizations: [{ user_id: "UBOT" }],
  event: { type: "app_mention", user: "U1", channel: "C1", ...event },
});
