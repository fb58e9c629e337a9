import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type * as z from "zod/mini";
import { fits, messageOf, parseLiteral, problemsWith, toJson, type Value } from "../../core/index.js";

/** A request that cannot be met. Its message is for the caller, who gets it as `{detail}`. */
export class Problem extends Error {
  constructor(
    readonly status: ContentfulStatusCode,
    detail: string,
  ) {
    super(detail);
  }
}

/** A body of this shape. No body is an empty map. */
export async function readBody<T>(context: Context, shape: z.ZodMiniType<T>): Promise<T> {
  const body = parseBody(await context.req.text());
  if (fits(shape, body)) return body;
  throw new Problem(422, `the body does not fit: ${problemsWith(shape, body)}`);
}

export function parseBody(written: string): Value {
  const text = written.trim() || "{}";
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Problem(422, `the body is not JSON: ${messageOf(error)}`);
  }
  // Unlike `JSON.parse`, this keeps the order of keys such as "2", and every digit of a long id.
  const body = parseLiteral(text, "lenient");
  if (body === undefined) throw new Problem(422, "the body is nested too deeply");
  return body;
}

export function sendValue(context: Context, value: Value, status: ContentfulStatusCode = 200): Response {
  return context.body(jsonOf(value), status, { "Content-Type": "application/json" });
}

export function jsonOf(value: Value): string {
  return toJson(value, { ensureAscii: false });
}

/** A number in the query. */
export function queryNumber(context: Context, name: string, max: number): number | undefined {
  const written = context.req.query(name);
  if (written === undefined) return undefined;
  if (/^\d+(\.\d+)?$/.test(written) && Number(written) <= max) return Number(written);
  throw new Problem(422, `\`${name}\` must be a number from 0 to ${max}`);
}

export function named<T>(things: ReadonlyMap<string, T>, name: string, kind: string): T {
  const found = things.get(name);
  if (found) return found;
  const known = [...things.keys()].join(", ") || "none";
  throw new Problem(404, `there is no ${kind} "${name}" here. There are: ${known}`);
}
