/** What the providers' batch interfaces have in common. */

import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { exactJson } from "../../core/index.js";
import { RequestFailure } from "../failures.js";

/** A batch as it is known before its provider has given it an id. */
export interface Submission {
  /** Random. The id of each request in the batch starts with it. */
  readonly token: string;
  readonly date: string;
  readonly size: number;
}

/** One request's reply, as the body that its protocol decodes, or why it has none. */
export type ItemResult = { readonly id: string } & (
  { readonly body: unknown } | { readonly failure: RequestFailure }
);

/** One account's batches for one model. The methods send each request once, and throw if it fails. */
export interface BatchApi {
  readonly maxRequests: number;
  /** For all the lines, with a separator after each. */
  readonly maxBytes: number;
  /** The JSON of one request. */
  line(id: string, body: object): string;
  /** Returns the batch's id. */
  submit(token: string, lines: readonly string[]): Promise<string>;
  /** The ids of the batches that may be this one. */
  find(submission: Submission): Promise<string[]>;
  /** Undefined until the batch has ended. A request that the provider never came to may have no result. */
  results(id: string, submission: Submission): Promise<AsyncIterable<ItemResult> | undefined>;
  cancel(id: string): Promise<unknown>;
  /** Deletes the files of a batch that has ended, if the provider has such files. */
  remove?(id: string): Promise<void>;
}

/** The account may not have so much waiting at once, and nothing of the batch was run. */
export class QueueFull extends Error {}

/** How far this machine's clock may be from a provider's. */
export const CLOCK_SKEW_MS = 3_600_000;
/** The most that one upload or download may take. */
export const TRANSFER_MS = 3_600_000;

export function itemId(token: string, index: number): string {
  return `${token}-${index}`;
}

/** The batches that may have been made since `date`. `pageAfter` lists them, newest first. */
export async function batchesSince<Batch extends { id: string }>(
  date: string,
  pageAfter: (id: string | undefined) => Promise<{ data: Batch[]; has_more: boolean }>,
  timeOf: (batch: Batch) => number,
): Promise<Batch[]> {
  const found: Batch[] = [];
  for (;;) {
    const { data, has_more: hasMore } = await pageAfter(found.at(-1)?.id);
    const recent = data.filter((batch) => timeOf(batch) >= Date.parse(date) - CLOCK_SKEW_MS);
    found.push(...recent);
    if (!hasMore || data.length === 0 || recent.length < data.length) return found;
  }
}

/** A part of the API, beside the address at which single requests go. */
export function urlWithin(
  base: string,
  path: string,
  query: Record<string, string | undefined> = {},
): string {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/${path}`;
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
  return url.href;
}

export async function jsonOf<Body>(response: Promise<Response>): Promise<Body> {
  return JSON.parse(await (await response).text());
}

export async function* jsonLinesOf<Line>({ body }: Response): AsyncGenerator<Line> {
  if (!body) return;
  for await (const line of createInterface({ input: Readable.from(body), crlfDelay: Infinity }))
    if (line.trim()) yield JSON.parse(exactJson(line));
}

export function unanswered(reason: string): RequestFailure {
  return new RequestFailure("transient", `its batch gave no reply (${reason})`);
}

/** No single call is at fault, so this stops the run. */
export function forWholeBatch({ kind, message, details: { status = 0 } }: RequestFailure): RequestFailure {
  if (kind === "key" || kind === "credit") return new RequestFailure(kind, message);
  const cause = [404, 405].includes(status) ? "the server has no batch interface" : "a batch was refused";
  return new RequestFailure("setup", `${cause}; ${message}`);
}
