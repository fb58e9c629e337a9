import { randomUUID } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { AwsV4Signer } from "aws4fetch";
import pLimit from "p-limit";
import { messageOf } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { UsageError } from "../../files/usage-error.js";
/* oxlint-disable no-restricted-imports -- The one HTTP client that obeys the proxy settings. It uses no store. */
import { request } from "../../model/http.js";
import { ProxyError } from "../../model/proxy.js";
/* oxlint-enable no-restricted-imports */
import { prefixBelow, withRetries } from "../remote.js";

const DEADLINE_MS = 120_000;
const AT_ONCE = 64;
const MISSING = 404;
const CONDITION_FAILED = 412;
/** Another write of the same name is in progress, and may still fail; or requests are throttled. */
const TRY_AGAIN = new Set([409, 429]);
const WRITER = "x-amz-meta-writer";

export interface Answer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export interface Listed {
  /** What follows the prefix. With `isShallow`, it ends in `/` if it stands for the objects below it. */
  readonly name: string;
  readonly size: number;
  readonly modifiedAt: number;
}

interface Sending {
  readonly query?: Record<string, string>;
  readonly headers?: Record<string, string>;
  readonly body?: string | Uint8Array;
}

/** The objects below `s3://BUCKET/PREFIX`, with the usual `AWS_*` variables. */
export class Bucket {
  private readonly name: string;
  private readonly prefix: string;
  private readonly endpoint: string;
  private readonly signing;
  private readonly limit = pLimit(AT_ONCE);

  constructor(
    readonly location: string,
    private readonly env: Env,
  ) {
    const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
    if (/^s3:\/\/[^/]*[:@]/i.test(location))
      throw new UsageError("an s3:// address takes no keys and no port. Set the AWS_* variables for those");
    const [name, ...prefix] = location.slice("s3://".length).split("/").filter(Boolean);
    if (!name) throw new UsageError(`the store ${location} names no bucket. Write s3://BUCKET/PREFIX`);
    if (!accessKeyId || !secretAccessKey)
      throw new UsageError(`the store ${location} needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY`);
    const region = env["AWS_REGION"] || env["AWS_DEFAULT_REGION"] || "us-east-1";
    const endpoint = env["AWS_ENDPOINT_URL_S3"] || env["AWS_ENDPOINT_URL"];
    this.name = name;
    this.prefix = prefixBelow(prefix.join("/"));
    this.endpoint = endpoint?.replace(/\/$/, "") || `https://s3.${region}.amazonaws.com`;
    const sessionToken = env["AWS_SESSION_TOKEN"];
    this.signing = { accessKeyId, secretAccessKey, sessionToken, region, service: "s3", cache: new Map() };
  }

  /** Undefined if there is no such object. */
  async read(method: "GET" | "HEAD", name: string): Promise<Answer | undefined> {
    const answer = await this.retried(() => this.send(method, name));
    return answer.status === MISSING ? undefined : answer;
  }

  /** Returns the object's ETag, or nothing if the condition does not hold. */
  write(
    name: string,
    body: string | Uint8Array,
    condition?: { "if-none-match": "*" } | { "if-match": string },
  ): Promise<string | undefined> {
    const writer = randomUUID();
    return this.retried(async (isRetry) => {
      const put = await this.send("PUT", name, { body, headers: { ...condition, [WRITER]: writer } });
      if (put.status === 200) return put.headers.etag ?? "";
      // An earlier try may have succeeded although its response was lost.
      const found = isRetry ? await this.send("HEAD", name) : undefined;
      return found?.headers[WRITER] === writer ? found.headers.etag : undefined;
    });
  }

  async delete(name: string): Promise<void> {
    await this.retried(() => this.deleteOnce(name));
  }

  async deleteOnce(name: string): Promise<void> {
    await this.send("DELETE", name);
  }

  async list(below: string, { isShallow = false } = {}): Promise<Listed[]> {
    const prefix = this.prefix + below;
    const listed: Listed[] = [];
    const query: Record<string, string> = { "list-type": "2", prefix, ...(isShallow && { delimiter: "/" }) };
    for (;;) {
      const { body } = await this.retried(() => this.send("GET", undefined, { query }));
      const page = childrenOf(parseXml(body.toString()).root);
      for (const entry of page.filter(({ name }) => name === "Contents" || name === "CommonPrefixes")) {
        const fields = Object.fromEntries(childrenOf(entry).map(({ name, text }) => [name, text]));
        const { Key, Prefix = "", Size, LastModified = "" } = fields;
        const name = (Key ?? Prefix).slice(prefix.length);
        if (name) listed.push({ name, size: Number(Size), modifiedAt: Date.parse(LastModified) });
      }
      const next = page.find(({ name }) => name === "NextContinuationToken")?.text;
      if (!next) return listed;
      query["continuation-token"] = next;
    }
  }

  private retried<T>(action: (isRetry: boolean) => Promise<T>): Promise<T> {
    return withRetries(action, (error) => error instanceof Transient);
  }

  /** Throws unless the request has succeeded, its object is missing, or its condition does not hold. */
  private async send(method: string, name: string | undefined, sending: Sending = {}): Promise<Answer> {
    const path = name === undefined ? [] : (this.prefix + name).split("/");
    const query = Object.entries(sending.query ?? {}).map((pair) => pair.map(encodeURIComponent).join("="));
    const address = `${this.endpoint}/${[this.name, ...path].map(encodeURIComponent).join("/")}`;
    const url = query.length > 0 ? `${address}?${query.join("&")}` : address;
    const answer = await this.limit(() => this.exchange(method, url, sending)).catch((error: unknown) => {
      const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
      const message = `cannot reach the store ${this.location} at ${this.endpoint}: ${reason}`;
      throw new (error instanceof ProxyError ? Error : Transient)(message, { cause: error });
    });
    const { status, body } = answer;
    if (status < 300 || status === CONDITION_FAILED) return answer;
    const code = /<Code>(\w+)<\/Code>/.exec(body.toString())?.[1] ?? "";
    if (status === MISSING && name !== undefined && code !== "NoSuchBucket") return answer;
    const message = `the store ${this.location} answered ${status} ${code}`.trim();
    throw status >= 500 || TRY_AGAIN.has(status) ? new Transient(message) : new Error(message);
  }

  private async exchange(method: string, url: string, { headers, body }: Sending): Promise<Answer> {
    const signed = await new AwsV4Signer({ ...this.signing, method, url, headers }).sign();
    const response = await request({
      url: signed.url,
      method,
      headers: { ...Object.fromEntries(signed.headers), "accept-encoding": "identity" },
      body,
      signal: AbortSignal.timeout(DEADLINE_MS),
      env: this.env,
    });
    return { ...response, body: await buffer(response.body) };
  }
}

class Transient extends Error {}

function childrenOf(element: XmlElement | null): XmlElement[] {
  return element?.children.filter((child) => child instanceof XmlElement) ?? [];
}
