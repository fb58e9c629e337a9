/** The server's OpenAPI 3.1 document. Each workflow has an operation of its own, typed from its declarations. */

import * as z from "zod/mini";
import manifest from "../../../package.json" with { type: "json" };
import { STATUSES } from "./runs/record.js";
import { ANSWER, LONGEST_PAGE, LONGEST_WAIT_SECONDS, RESUME } from "./runs/routes.js";
import type { ServedWorkflow } from "./served.js";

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
export const parameter = (
  place: "path" | "query" | "header",
  name: string,
  description: string,
  schema: object = TEXT,
): object => ({
  name,
  in: place,
  description,
  required: place === "path",
  schema,
});
export const bodyOf = (shape: z.ZodMiniType): object =>
  json("", { ...z.toJSONSchema(shape), $schema: undefined });

export function operation(
  operationId: string,
  summary: string,
  responses: object,
  rest: object = {},
): object {
  return {
    operationId,
    summary,
    ...rest,
    responses: { ...responses, "4XX": json("Refused", ref("Problem")) },
  };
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
  maximum: LONGEST_WAIT_SECONDS,
});
const THE_RUN = { 200: json("The run", ref("Run")) };

const RUN_PATHS = {
  "/v1/workflows": {
    get: operation("listWorkflows", "List the workflows, with JSON Schemas of their inputs and results", {
      200: json("The workflows", listOf(record({ name: TEXT, description: TEXT, inputs: {}, result: {} }))),
    }),
  },
  "/v1/runs": {
    get: operation(
      "listRuns",
      "List runs, newest first",
      { 200: json("The runs", listOf(record(SUMMARY))) },
      {
        parameters: [
          parameter("query", "status", "Only runs with this status", SUMMARY.status),
          parameter("query", "workflow", "Only runs of this workflow"),
          parameter("query", "before", "Only runs older than the one with this id"),
          parameter("query", "limit", "The most to list", { ...COUNT, default: 100, maximum: LONGEST_PAGE }),
        ],
      },
    ),
  },
  "/v1/runs/{id}": {
    get: operation("getRun", "Show a run", THE_RUN, { parameters: [ID, WAIT] }),
    delete: operation(
      "deleteRun",
      "Delete a finished run and its folder",
      { 204: { description: "Deleted" } },
      { parameters: [ID] },
    ),
  },
  "/v1/runs/{id}/result": {
    get: operation(
      "getResult",
      "Fetch the result of a run that is done",
      { 200: json("The result", {}) },
      { parameters: [ID, WAIT] },
    ),
  },
  "/v1/runs/{id}/events": {
    get: operation(
      "followRun",
      "Follow a run until it finishes",
      {
        200: { description: "Server-sent events", content: { "text/event-stream": { schema: TEXT } } },
        204: { description: "The caller has had the last event" },
      },
      { parameters: [ID, parameter("header", "Last-Event-ID", "Go on after this event")] },
    ),
  },
  "/v1/runs/{id}/answer": {
    post: operation(
      "answerQuestion",
      "Answer a question. Its id may be left out if only one waits",
      THE_RUN,
      {
        parameters: [ID, WAIT],
        requestBody: { ...bodyOf(ANSWER), required: true },
      },
    ),
  },
  "/v1/runs/{id}/resume": {
    post: operation("resumeRun", "Continue a run that failed, was cancelled or spent its budget", THE_RUN, {
      parameters: [ID, WAIT],
      requestBody: bodyOf(RESUME),
    }),
  },
  "/v1/runs/{id}/cancel": { post: operation("cancelRun", "Cancel a run", THE_RUN, { parameters: [ID] }) },
};

export function openApiFor(
  workflows: readonly ServedWorkflow[],
  otherPaths: object,
  hasToken: boolean,
): object {
  return {
    openapi: "3.1.0",
    info: { title: "spexc", version: manifest.version },
    security: hasToken ? [{ token: [] }] : [],
    paths: {
      ...Object.fromEntries(
        workflows.map((each) => [
          `/v1/workflows/${encodeURIComponent(each.name)}/runs`,
          { post: starting(each) },
        ]),
      ),
      ...(workflows.length > 0 && RUN_PATHS),
      ...otherPaths,
    },
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: { Run: runWith({}), Problem: record({ detail: TEXT }) },
    },
  };
}

function starting({ name, description, inputs, result }: ServedWorkflow): object {
  const needsInputs = inputs.required.length > 0;
  return operation(
    `start_${name}`,
    description,
    { 201: json("A new run", runWith(result)), 200: json("The run that this key started", runWith(result)) },
    {
      parameters: [
        parameter("header", "Idempotency-Key", "A second request with this key starts nothing"),
        WAIT,
      ],
      requestBody: { ...json("", record({ inputs }, needsInputs ? [] : ["inputs"])), required: needsInputs },
    },
  );
}

function runWith(result: object): object {
  const question = record(
    {
      id: TEXT,
      about: { enum: ["input", "approval", "doubt", "repeat"] },
      prompt: TEXT,
      choices: listOf(TEXT),
    },
    ["choices"],
  );
  return record(
    {
      ...SUMMARY,
      result,
      message: TEXT,
      spentLimit: { enum: ["usd", "tokens", "calls", "time"] },
      questions: listOf(question),
      warnings: listOf(record({ step: TEXT, message: TEXT })),
      usage: record({
        calls: COUNT,
        inputTokens: COUNT,
        outputTokens: COUNT,
        usd: { type: ["number", "null"] },
      }),
    },
    ["result", "message", "spentLimit"],
  );
}
