import { setTimeout as sleep } from "node:timers/promises";
import { AwsClient } from "aws4fetch";
import { messageOf } from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import { fetchIn } from "../../../model/fetch.js";
import { ProxyError } from "../../../model/proxy.js";
import type { BlobStore } from "../../../storage/store.js";
import { UsageError } from "../../exit.js";

const DEADLINE_MS = 120_000;
const MAX_TRIES = 7;
const TAKEN = 412;
/** Another write of the same name is in progress, and may still fail. */
const CONFLICT = 409;
const THROTTLED = 429;

/** `s3://BUCKET/PREFIX`, configured by the usual `AWS_*` variables. */
export function s3Store(location: string, env: Env): BlobStore {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  const [bucket, ...prefix] = location.slice("s3://".length).split("/").filter(Boolean);
  if (!bucket) throw new UsageError(`the store ${location} names no bucket. Write s3://BUCKET/PREFIX`);
  if (!accessKeyId || !secretAccessKey)
    throw new UsageError(`the store ${location} needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY`);
  const region = env["AWS_REGION"] || env["AWS_DEFAULT_REGION"] || "us-east-1";
  const endpoint =
    env["AWS_ENDPOINT_URL_S3"] || env["AWS_ENDPOINT_URL"] || `https://s3.${region}.amazonaws.com`;
  const sessionToken = env["AWS_SESSION_TOKEN"];
  const client = new AwsClient({ accessKeyId, secretAccessKey, sessionToken, region, service: "s3" });

  const send = async (name: string, init: RequestInit): Promise<{ status: number; body: Buffer }> => {
    const path = [bucket, ...prefix, ...name.split("/")].map(encodeURIComponent).join("/");
    const url = `${endpoint.replace(/\/$/, "")}/${path}`;
    for (let tries = 1; ; tries += 1) {
      try {
        const response = await fetchIn(env)(await client.sign(url, init), {
          signal: AbortSignal.timeout(DEADLINE_MS),
        });
        const answer = { status: response.status, body: Buffer.from(await response.arrayBuffer()) };
        const isTransient = answer.status >= 500 || [CONFLICT, THROTTLED].includes(answer.status);
        if (!isTransient || tries === MAX_TRIES) return answer;
      } catch (error) {
        const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
        if (tries === MAX_TRIES || error instanceof ProxyError)
          throw new Error(`cannot reach the store ${location} at ${endpoint}: ${reason}`, { cause: error });
      }
      await sleep(100 * 2 ** tries);
    }
  };
  const refusal = (status: number, body: Buffer): Error =>
    new Error(`the store ${location} answered ${status} ${codeIn(body) ?? ""}`.trim());

  return {
    location,
    async load(name) {
      const { status, body } = await send(name, { method: "GET" });
      if (status === 200) return body;
      if (status === 404 && codeIn(body) !== "NoSuchBucket") return undefined;
      throw refusal(status, body);
    },
    async create(name, bytes) {
      const headers = { "if-none-match": "*" };
      const { status, body } = await send(name, { method: "PUT", body: bytes, headers });
      if (status === 200 || status === TAKEN) return status === 200;
      throw refusal(status, body);
    },
  };
}

function codeIn(body: Buffer): string | undefined {
  return /<Code>(\w+)<\/Code>/.exec(body.toString())?.[1];
}
