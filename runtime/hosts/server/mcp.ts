/** Offers each workflow as an MCP tool. */

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  type CallToolResult,
} from "@modelcontextprotocol/sdk/types.js";
import { once } from "node:events";
import { Readable } from "node:stream";
import manifest from "../../../package.json" with { type: "json" };
import { LONGEST_SLEEP_SECONDS, exactJson, type StepInfo } from "../../core/index.js";
import { unpackValue } from "../../journal/values.js";
import { commandLine, describeWarning } from "../display.js";
import { listFailures } from "../failed-items.js";
import { exactLines } from "../../model/exact-lines.js";
import type { Question } from "../library/options.js";
import { wakeTimeOf } from "../suspension.js";
import { jsonOf, named, Problem } from "./http.js";
import type { Runs } from "./runs/index.js";
import { hasResult, isActive, type RunRecord } from "./runs/record.js";

/** How long a person has for a question. After that the run stays paused. */
const QUESTION_MS = 24 * 3600_000;
/** Clients cancel a call that reports no progress, most of them after a minute. */
const HEARTBEAT_MS = 2000;

/** Serves one client on standard input and output, until it closes its end. */
export async function serveMcpOnStdio(runs: Runs): Promise<void> {
  const advice = ({ id, workflow }: RunRecord): string => {
    const { source } = named(runs.workflows, workflow, "workflow");
    const command = ["spexc", "run", source, "--resume", "--run-dir", runs.records.runDir(id)];
    return `A person can continue it with: ${commandLine(command)}`;
  };
  const input = Readable.from(exactLines(process.stdin), { objectMode: false });
  await mcpServer(runs, advice).connect(new StdioServerTransport(input));
  await once(input, "end");
}

/** Streamable HTTP with no sessions, so that a restart of the server costs a client nothing. */
export async function answerMcp(runs: Runs, request: Request): Promise<Response> {
  const transport = new WebStandardStreamableHTTPServerTransport();
  await mcpServer(runs, ({ id }) => `A person can continue it at /v1/runs/${id}`).connect(transport);
  const { url, method, headers, signal } = request;
  const body = exactJson(await request.text());
  return await transport.handleRequest(new Request(url, { method, headers, signal, body }));
}

function mcpServer(runs: Runs, advice: (run: RunRecord) => string): Server {
  const server = new Server({ name: "spexc", version: manifest.version }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: [...runs.workflows.values()].map(
      ({ name, description, inputs, result: { $defs, ...result } }) => ({
        name,
        description,
        inputSchema: inputs,
        outputSchema: {
          type: "object" as const,
          properties: { result },
          required: ["result"],
          ...($defs !== undefined && { $defs }),
        },
      }),
    ),
  }));

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    // Questions go to the client's user. No tool answers them, or a model could approve its own request.
    const canAsk = server.getClientCapabilities()?.elicitation?.form !== undefined;
    const progressToken = params["_meta"]?.progressToken;
    let progress = 0;
    let latest = "waiting to start";
    const report = async (message: string): Promise<void> => {
      latest = message;
      if (progressToken === undefined) return;
      const params = { progressToken, progress: ++progress, message };
      await sendNotification({ method: "notifications/progress", params }).catch(() => {});
    };
    const heartbeat = setInterval(() => void report(latest), HEARTBEAT_MS).unref();
    try {
      const inputs = JSON.parse(JSON.stringify(params.arguments ?? {}));
      const { id } = await runs.start(params.name, { inputs, isUnattended: !canAsk });
      const follow = follower(runs, id, signal, report);
      for (;;) {
        const run = await follow();
        const [question] = canAsk ? run.questions : [];
        // A question that is withdrawn, or that times out, has no answer.
        const text = question && (await elicit(server, question, signal).catch(() => undefined));
        if (signal.aborted) return (await runs.cancel(id), failure("the call was cancelled"));
        if (text === undefined) return resultOf(run, advice);
        await runs.answer(id, { id: question?.id, text });
      }
    } catch (error) {
      if (error instanceof Problem) return failure(error.message);
      throw error;
    } finally {
      clearInterval(heartbeat);
    }
  });
  return server;
}

/** Returns a function that waits until the run stops, and reports each step that starts meanwhile. */
function follower(
  runs: Runs,
  id: string,
  signal: AbortSignal,
  report: (message: string) => Promise<void>,
): () => Promise<RunRecord> {
  let cursor = 0;
  return async () => {
    for await (const { run, events } of runs.follow(id, cursor, signal)) {
      for (const event of events) {
        cursor = event.id;
        if (event.kind !== "start") continue;
        const { step }: { step: StepInfo } = JSON.parse(event.json);
        await report(step.name ?? `${step.kind} ${step.id}`);
      }
      if (!isActive(run) && !wakesSoon(run)) return run;
    }
    return await runs.get(id);
  };
}

/** A call lasts through the waits that a bundle would sleep through. */
function wakesSoon({ waits = [], questions }: RunRecord): boolean {
  const due = questions.length === 0 && wakeTimeOf(waits);
  return due ? Date.parse(due) - Date.now() <= LONGEST_SLEEP_SECONDS * 1000 : false;
}

/** The answer of the client's user, if they give one. To decline an approval is to say no. */
async function elicit(
  server: Server,
  { about, prompt, choices }: Question,
  signal: AbortSignal,
): Promise<string | undefined> {
  const answer = choices ? { type: "string" as const, enum: [...choices] } : { type: "string" as const };
  const { action, content } = await server.elicitInput(
    { message: prompt, requestedSchema: { type: "object", properties: { answer }, required: ["answer"] } },
    { signal, timeout: QUESTION_MS },
  );
  if (action === "accept") return String(content?.["answer"] ?? "");
  return action === "decline" && about === "approval" ? "no" : undefined;
}

function resultOf(run: RunRecord, advice: (run: RunRecord) => string): CallToolResult {
  const warnings = (run.warnings ?? []).map(describeWarning);
  if (!hasResult(run)) {
    const status = `The run is ${run.status}${run.message ? `: ${run.message}` : ""}`;
    const questions = run.questions.map(({ prompt }) => prompt);
    return failure([status, ...warnings, ...questions, advice(run)].join("\n"));
  }
  const result = unpackValue(run.result ?? null);
  const text = typeof result === "string" ? result : jsonOf(result);
  if (run.status === "partial")
    return failure([text, `${run.message}:`, ...listFailures(run.failures ?? []), ...warnings].join("\n"));
  const content = [text, ...warnings].map((each) => ({ type: "text" as const, text: each }));
  return { content, structuredContent: { result } };
}

function failure(text: string): CallToolResult {
  return { isError: true, content: [{ type: "text", text }] };
}
