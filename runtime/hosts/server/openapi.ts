/** The server's OpenAPI 3.1 document. Each workflow has an operation of its own, typed from its declarations. */

import * as z from "zod/mini";
import manifest from "../../../package.json" with { type: "json" };
import { CHOICES } from "../../journal/answers.js";
import { STATUSES } from "./runs/record.js";
import { ANSWER, MAX_PAGE_SIZE, MAX_WAIT_SECONDS, RESUME } from "./runs/routes.js";
import type { ServedWorkflow } from "./served.js";
import { SCHEMES } from "./triggers/signatures.js";

export const TEXT = { type: "string" };
const COUNT = { type: "integer" };

const ref = (name: string): object => ({ $ref: `#/components/schemas/${name}` });
export const listOf = (items: object): object => ({ type: "array", items });
export const record = (properties: object, optional: readonly string[] = []): object => ({
  type: "object",
  properties,
  required: Object.keys(properties).filter((name) => !optional.includes(name)),
});
export const json = (description: string, schema: object): object => ({
  description,
  content: { "application/json": { schema } },
});
export const bodyOf = (shape: z.ZodMiniType): object =>
  json("", { ...z.toJSONSchema(shape), $schema: undefined });

type Place = "path" | "query" | "header";
type Details = { parameters?: object[]; requestBody?: object; responses: object };

export function parameter(place: Place, name: string, description: string, schema: object = TEXT): object {
  return { name, in: place, description, required: place === "path", schema };
}

export function operation(operationId: string, summary: string, details: Details): object {
  const responses = { ...details.responses, "4XX": json("Refused", ref("Problem")) };
  return { operationId, summary, ...details, responses };
}

const SUMMARY = {
  id: TEXT,
  workflow: TEXT,
  status: { enum: STATUSES },
  createdAt: { ...TEXT, format: "date-time" },
};
const ID = parameter("path", "id", "The run's id");
const WAIT = parameter("query", "wait", "Wait up to this many seconds for the run to pause or finish", {
  type: "number",
  minimum: 0,
  maximum: MAX_WAIT_SECONDS,
});
const THE_RUN = { parameters: [ID, WAIT], responses: { 200: json("The run", ref("Run")) } };
const WORKFLOW = record({ name: TEXT, description: TEXT, inputs: {}, result: {} });

const RUN_PATHS = {
  "/v1/workflows": {
    get: operation("listWorkflows", "List the workflows, with JSON Schemas of their inputs and results", {
      responses: { 200: json("The workflows", listOf(WORKFLOW)) },
    }),
  },
  "/v1/runs": {
    get: operation("listRuns", "List runs, newest first", {
      parameters: [
        parameter("query", "status", "Only runs with this status", SUMMARY.status),
        parameter("query", "workflow", "Only runs of this workflow"),
        parameter("query", "before", "Only runs older than the one with this id"),
        parameter("query", "limit", "How many to list", { ...COUNT, default: 100, maximum: MAX_PAGE_SIZE }),
      ],
      responses: { 200: json("The runs", listOf(record(SUMMARY))) },
    }),
  },
  "/v1/runs/{id}": {
    get: operation("getRun", "Show a run", THE_RUN),
    delete: operation("deleteRun", "Delete a finished run and its folder", {
      parameters: [ID],
      responses: { 204: { description: "Deleted" } },
    }),
  },
  "/v1/runs/{id}/result": {
    get: operation("getResult", "Fetch the result of a run that is done", {
      parameters: [ID, WAIT],
      responses: { 200: json("The result", {}) },
    }),
  },
  "/v1/runs/{id}/files/{digest}": {
    get: operation("getFile", "Download a file of the run's result", {
      parameters: [ID, parameter("path", "digest", "The file's digest")],
      responses: { 200: { description: "Its content", content: { "application/octet-stream": {} } } },
    }),
  },
  "/v1/runs/{id}/events": {
    get: operation("followRun", "Follow a run until it finishes", {
      parameters: [ID, parameter("header", "Last-Event-ID", "Continue after this event")],
      responses: {
        200: { description: "Server-sent events", content: { "text/event-stream": { schema: TEXT } } },
        204: { description: "The caller has had the last event" },
      },
    }),
  },
  "/v1/runs/{id}/events/{name}": {
    post: operation("sendEvent", "Send an event, which is kept until a step takes it", {
      ...THE_RUN,
      parameters: [
        ID,
        parameter("path", "name", "The event's name"),
        parameter("header", "Idempotency-Key", "A repeat of this key sends nothing"),
        WAIT,
      ],
      requestBody: json("The payload", {}),
    }),
  },
  "/v1/runs/{id}/answer": {
    post: operation("answerQuestion", "Answer a question. Its id may be left out if only one waits", {
      ...THE_RUN,
      requestBody: { ...bodyOf(ANSWER), required: true },
    }),
  },
  "/v1/runs/{id}/resume": {
    post: operation("resumeRun", "Continue a run that failed, was cancelled or spent its budget", {
      ...THE_RUN,
      requestBody: bodyOf(RESUME),
    }),
  },
  "/v1/runs/{id}/cancel": { post: operation("cancelRun", "Cancel a run", { ...THE_RUN, parameters: [ID] }) },
};

export function openApiFor(
  workflows: readonly ServedWorkflow[],
  otherPaths: object,
  hasToken: boolean,
): object {
  const shared: Record<string, object> = {};
  const starts = workflows.map((workflow) => startPathOf(workflow, shared));
  return {
    openapi: "3.1.0",
    info: { title: "spexc", version: manifest.version },
    security: hasToken ? [{ token: [] }] : [],
    paths: {
      ...Object.fromEntries(starts),
      ...Object.fromEntries(workflows.filter(({ webhooks }) => webhooks.length > 0).map(webhookPathOf)),
      ...(workflows.length > 0 && RUN_PATHS),
      ...otherPaths,
    },
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: { Run: runWith({}), Problem: record({ detail: TEXT }), ...shared },
    },
  };
}

/** A reference is resolved from the document's root, so the definitions of recursive types move to its components. */
function withComponents(schema: object, owner: string, components: Record<string, object>): object {
  const keyOf = (name: string): string =>
    `${owner}.${name}`.replace(/[^\w.-]/g, (letter) => `_${letter.charCodeAt(0).toString(16)}`);
  const moved = (key: string, value: unknown): unknown =>
    key === "$ref" && typeof value === "string"
      ? `#/components/schemas/${keyOf(decodeURIComponent(value.slice("#/$defs/".length)))}`
      : value;
  const { $defs = {}, ...rest }: { $defs?: Record<string, object> } = JSON.parse(
    JSON.stringify(schema),
    moved,
  );
  for (const [name, definition] of Object.entries($defs)) components[keyOf(name)] = definition;
  return rest;
}

function startPathOf(workflow: ServedWorkflow, components: Record<string, object>): [string, object] {
  const { name, description } = workflow;
  const needsInputs = workflow.inputs.required.length > 0;
  const inputs = withComponents(workflow.inputs, `${name}.inputs`, components);
  const result = withComponents(workflow.result, `${name}.result`, components);
  const run = runWith(result);
  const post = operation(`start_${name}`, description, {
    parameters: [parameter("header", "Idempotency-Key", "A repeat of this key starts nothing"), WAIT],
    requestBody: { ...json("", record({ inputs }, needsInputs ? [] : ["inputs"])), required: needsInputs },
    responses: { 201: json("A new run", run), 200: json("The run that this key started", run) },
  });
  return [`/v1/workflows/${encodeURIComponent(name)}/runs`, { post }];
}

function webhookPathOf({ name, webhooks }: ServedWorkflow): [string, object] {
  const headers = new Set(webhooks.flatMap(({ signature }) => SCHEMES[signature].headers));
  const run = record({ id: TEXT });
  const post = operation(`deliver_${name}`, `Start a run of ${name} with a signed delivery`, {
    parameters: [...headers].map((header) => parameter("header", header, "Set by the sender, which signs")),
    requestBody: json("The value of the webhook's input", {}),
    responses: {
      201: json("A new run", run),
      200: json("The run that this delivery started before", run),
      204: { description: "A ping, which starts nothing" },
    },
  });
  return [`/v1/workflows/${encodeURIComponent(name)}/webhook`, { post: { ...post, security: [] } }];
}

function runWith(result: object): object {
  const about = { enum: ["input", ...Object.keys(CHOICES)] };
  const question = record({ id: TEXT, about, prompt: TEXT, choices: listOf(TEXT) }, ["choices"]);
  const usd = { type: ["number", "null"] };
  const cached = { cacheReadTokens: COUNT, cacheWriteTokens: COUNT };
  return record(
    {
      ...SUMMARY,
      result,
      message: TEXT,
      spentLimit: { enum: ["usd", "tokens", "calls", "time"] },
      questions: listOf(question),
      waits: listOf(
        record(
          { id: TEXT, for: { enum: ["time", "event", "answer"] }, event: TEXT, until: SUMMARY.createdAt },
          ["event", "until"],
        ),
      ),
      failures: listOf(record({ step: TEXT, index: COUNT, item: TEXT, error: TEXT })),
      warnings: listOf(record({ step: TEXT, message: TEXT })),
      usage: record(
        { calls: COUNT, inputTokens: COUNT, outputTokens: COUNT, ...cached, usd },
        Object.keys(cached),
      ),
    },
    ["result", "message", "spentLimit", "waits", "failures"],
  );
}
