import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { join } from "node:path";
import { expect } from "vitest";
import { check } from "../../../../compiler/index.js";
import { disk } from "../../../../toolchain/system/files.js";
import { handling, listen } from "../../../support/listen.js";
import { ROOT } from "../../../support/processes.js";
import { project, workflow } from "../../../support/project.js";
import { tool } from "../../../support/runs.js";
import { answerTo } from "./raw-server.mjs";

export const SCRIPTED = join(import.meta.dirname, "server.mjs");
export const referenceServer = (name) =>
  join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

/** The declaration of server.mjs, doing what NAME.json says. */
export const scripted = (name = "script", rest = {}) => ({
  command: "node",
  args: [SCRIPTED, `${name}.json`],
  ...rest,
});

export const callTool = tool;

/** A step that gives the message of the tool's failure. */
export const failureOf = (name, given = {}, rest = {}) => [
  { set_variable: { name: `${name}_error`, value: "none" } },
  callTool(name, given, {
    ...rest,
    on_error: [{ set_variable: { name: `${name}_error`, value: "{{error}}" } }],
  }),
];

export const returning = (value) => [{ set_variable: { name: "out", value } }, { return: "out" }];

export async function locked(context, files, env = {}) {
  const folder = project(context, files);
  const { code, stderr } = await folder.spexc(["lock", "workflow.yaml"], { env });
  expect({ code, stderr }).toMatchObject({ code: 0 });
  return folder;
}

/** A locked project with one scripted server, called `mine`. */
export function withScript(
  context,
  script,
  steps,
  { server = {}, env = {}, files: others = {}, ...rest } = {},
) {
  const files = {
    ...others,
    "script.json": JSON.stringify(script),
    "workflow.yaml": workflow(steps, { mcp_servers: { mine: scripted("script", server) }, ...rest }),
  };
  return locked(context, files, env);
}

export function logOf(folder, kind) {
  const lines = existsSync(folder.path("script.log")) ? folder.read("script.log").split("\n") : [];
  return lines.filter((line) => line.startsWith(`${kind} `)).map((line) => line.slice(kind.length + 1));
}

export function problemsIn(folder) {
  return placesOf(check([{ path: folder.path("workflow.yaml"), root: folder.dir }], disk));
}

/** Each diagnostic as its code and the text that it points at. */
export function placesOf({ diagnostics }) {
  return diagnostics.map(
    ({ code, span }) => `${code} ${span.file.text.slice(span.start, span.end).split("\n")[0]}`,
  );
}

export const offeredBy = (request) => (request.tools ?? []).map((tool) => tool.function);

/** A project whose server `raw` is raw-server.mjs, over stdio, or over HTTP with JSON or events. It is not locked yet. */
export async function withRawServer(context, transport, script, steps, rest = {}) {
  const serve = async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const answer = answerTo(await text(request), script);
    if (!answer) return void response.writeHead(202).end();
    const isJson = transport === "json";
    response.writeHead(200, { "content-type": isJson ? "application/json" : "text/event-stream" });
    // In small pieces, so that some numbers are split between packets.
    for (const piece of (isJson ? answer : `data: ${answer}\r\n\r\n`).match(/[^]{1,9}/g))
      response.write(piece);
    response.end();
  };
  const raw =
    transport === "stdio"
      ? { command: "node", args: ["raw-server.mjs"] }
      : { url: `http://${await listen(context, createServer(handling(serve)))}/mcp` };
  return project(context, {
    "raw-server.mjs": readFileSync(join(import.meta.dirname, "raw-server.mjs"), "utf8"),
    "raw.json": JSON.stringify(script),
    "workflow.yaml": workflow(steps, { mcp_servers: { raw }, ...rest }),
  });
}
