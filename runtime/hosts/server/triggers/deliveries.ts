/** Starts a run for each signed delivery to a workflow's webhook. */

import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { Hono, type Context } from "hono";
import type { ValueMap } from "../../../core/index.js";
import type { Store } from "../../../storage/store.js";
import { UsageError } from "../../exit.js";
import { KeyedQueue } from "../../keyed-queue.js";
import { parseBody, Problem } from "../http.js";
import { runIdOf, type Runs } from "../runs/index.js";
import type { Log, ServedWorkflow } from "../served.js";
import { problemWithSignature, SCHEMES, type Delivery, type Scheme, type Webhook } from "./signatures.js";

/** Services send a delivery again for up to three days, and it must still start no second run. */
const RECEIPT_MS = 7 * 86_400_000;
const RECEIPTS = "deliveries";

type Receiver = Webhook & { readonly key: Buffer };

export class Deliveries {
  private readonly receivers = new Map<string, readonly Receiver[]>();
  /** By receipt, so that of two deliveries at once the second finds the first one's receipt. */
  private readonly starts = new KeyedQueue();

  /** Throws a `UsageError` if a secret is missing. */
  constructor(
    private readonly runs: Runs,
    private readonly options: { readonly store: Store; readonly folder: string; readonly log: Log },
  ) {
    for (const served of runs.workflows.values())
      this.receivers.set(
        served.name,
        served.webhooks.map((webhook) => ({ ...webhook, key: keyOf(webhook, served) })),
      );
  }

  /** It needs no token, since each request is signed. */
  get routes(): Hono {
    const app = new Hono();
    app.post("/workflows/:name/webhook", async (context) => {
      const name = context.req.param("name");
      const body = Buffer.from(await context.req.arrayBuffer());
      const delivery = { body, header: (header: string) => context.req.header(header) };
      const receiver = this.verify(name, delivery);
      return await this.accept(context, name, receiver, delivery).catch((error: unknown) => {
        // The sender is a service, so nobody may ever read the answer.
        if (error instanceof Problem)
          this.options.log(`warning: a signed delivery to ${name} is refused`, {
            program: name,
            detail: error.message,
          });
        throw error;
      });
    });
    return app;
  }

  private verify(name: string, delivery: Delivery): Receiver {
    const problems = new Set<string>();
    for (const receiver of this.receivers.get(name) ?? []) {
      const problem = problemWithSignature(SCHEMES[receiver.signature], receiver.key, delivery);
      if (problem === undefined) return receiver;
      problems.add(problem);
    }
    if (problems.size === 0) throw new Problem(404, "there is no such webhook here");
    throw new Problem(403, [...problems].join(", and "));
  }

  private async accept(
    context: Context,
    name: string,
    { signature, input }: Receiver,
    delivery: Delivery,
  ): Promise<Response> {
    const { runs, options } = this;
    const scheme = SCHEMES[signature];
    if (!isUtf8(delivery.body)) throw new Problem(422, "the body is not UTF-8");
    const text = scheme.unwrap?.(delivery.body.toString()) ?? delivery.body.toString();
    const payload = parseBody(text);
    if (scheme.isPing?.(payload)) return context.body(null, 204);
    const isText =
      input !== undefined && runs.workflows.get(name)?.inputs.properties[input]?.["type"] === "string";
    const inputs = input === undefined ? {} : { [input]: isText ? text : payload };

    // No header can hold a line break, so this is no caller's idempotency key.
    const key = `${signature}\n${scheme.idOf(delivery, payload)}`;
    // It outlives the run, which may be deleted before the delivery comes again.
    const receipt = join(options.folder, RECEIPTS, runIdOf(name, key));
    const { id, isNew } = await this.starts.add(receipt, async () => {
      const known = await options.store.load(receipt);
      if (known) return { id: known.toString(), isNew: false };
      const started = await this.start(name, inputs, key, scheme);
      await options.store.put(receipt, started.id);
      return started;
    });
    return context.json({ id }, isNew ? 201 : 200);
  }

  /** A delivery that has no receipt may have a run: after a crash, or once the receipt has expired. */
  private async start(
    name: string,
    inputs: ValueMap,
    first: string,
    scheme: Scheme,
  ): ReturnType<Runs["start"]> {
    for (let key = first; ; key = `${first}\n${runIdOf(name, key)}`) {
      const run = await this.runs.find(runIdOf(name, key));
      if (!run) return await this.runs.start(name, { inputs, key });
      if (!scheme.idMayRecur || !hasExpired(Date.parse(run.createdAt))) return { id: run.id, isNew: false };
    }
  }
}

export async function removeOldReceipts(
  { store, folder }: { readonly store: Store; readonly folder: string },
  signal: AbortSignal,
): Promise<void> {
  for (const name of await store.list(join(folder, RECEIPTS))) {
    signal.throwIfAborted();
    const key = join(folder, RECEIPTS, name);
    if (hasExpired((await store.stat(key))?.modifiedAt ?? Infinity)) await store.remove(key);
  }
}

function hasExpired(time: number): boolean {
  return time <= Date.now() - RECEIPT_MS;
}

function keyOf({ signature, secret }: Webhook, { name, env }: ServedWorkflow): Buffer {
  const value = env("")[secret]?.trim();
  if (!value) throw new UsageError(`the webhook of ${name} needs its secret. Set ${secret}`);
  const key = SCHEMES[signature].keyOf(value);
  if (key.length === 0)
    throw new UsageError(`${secret}, the secret of the webhook of ${name}, must be whsec_ and then base64`);
  return key;
}
