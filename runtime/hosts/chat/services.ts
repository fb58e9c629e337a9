/** What the engine asks of its host in a turn. Each is a tool, so that the journal records it. */

import { createHmac, hash, randomUUID } from "node:crypto";
import { join } from "node:path";
import {
  asList,
  asMap,
  HAND_OVER_TOOL,
  MEMORY_TOOLS,
  messageOf,
  resolve,
  show,
  type ChatbotDefinition,
  type ToolSpec,
  type Value,
  type ValueMap,
} from "../../core/index.js";
import type { Store } from "../../storage/store.js";
import type { Toolbox } from "../../tools/toolbox.js";
import { environmentOf } from "../run/variables.js";
import type { ChatOptions } from "./options.js";

const WEBHOOK_TIMEOUT_MS = 10_000;

interface Service {
  readonly effects?: Pick<ToolSpec, "readOnly" | "idempotent">;
  call(values: ValueMap): Promise<Value>;
}

/** Holds a key for each arg that is remembered, so that two conversations of one user lose none of each other's changes. */
export function memoryFolder(folder: string, user: Value | undefined): string {
  return join(folder, "users", digestOf(user));
}

/** Adds the services that the chatbot uses to its own tools. */
export function withServices(
  own: Toolbox | undefined,
  definition: ChatbotDefinition,
  store: Store,
  options: ChatOptions,
): Toolbox | undefined {
  const services = new Map<string, Service>();
  if (definition.agents.some(({ remembers }) => remembers)) {
    const keyOf = (user: Value | undefined, cell: Value): string =>
      join(memoryFolder(options.folder, user), digestOf(cell));
    services.set(MEMORY_TOOLS.read, {
      effects: { readOnly: true, idempotent: true },
      async call({ user, cells = [] }) {
        const load = async (cell: Value): Promise<[string, Value]> => [
          show(cell),
          JSON.parse(String((await store.load(keyOf(user, cell))) ?? null)),
        ];
        return Object.fromEntries(await Promise.all(asList(cells).map(load)));
      },
    });
    services.set(MEMORY_TOOLS.write, {
      effects: { idempotent: true },
      async call({ user, entries = {} }) {
        for (const [cell, entry] of Object.entries(asMap(entries))) {
          const key = keyOf(user, cell);
          await (entry === null ? store.remove(key) : store.put(key, JSON.stringify(entry)));
        }
        return null;
      },
    });
  }
  const webhook = definition.handOver?.webhook;
  if (webhook)
    services.set(HAND_OVER_TOOL, {
      call: (notice) => post(resolve(webhook, environmentOf(options.env)), notice, options.fetch),
    });
  if (services.size === 0) return own;
  const specs = [...services].map(([name, { effects }]) => ({
    name,
    description: "",
    parameters: {},
    onlyWhenNamed: true,
    ...effects,
  }));
  return {
    needsNoWorkspace: own ? own.needsNoWorkspace : true,
    checkReady: async () => {},
    list: async () => [...((await own?.list()) ?? []), ...specs],
    call: async (request, signal, caller) =>
      (await services
        .get(request.name)
        ?.call(request.arguments)
        .then(
          (value) => ({ value }),
          (error: unknown) => ({ error: messageOf(error) }),
        )) ??
      (await own?.call(request, signal, caller)) ?? { error: `there is no function ${request.name}` },
    close: async () => await own?.close(),
  };
}

/** With a secret, it is signed as Standard Webhooks says. */
async function post(
  { url, secret }: { url: string; secret?: string },
  notice: ValueMap,
  send: typeof fetch = fetch,
): Promise<null> {
  const [id, timestamp, body] = [randomUUID(), String(Math.floor(Date.now() / 1000)), JSON.stringify(notice)];
  const key = secret && Buffer.from(secret.replace(/^whsec_/, ""), "base64");
  const signature = key && createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  const response = await send(url, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": timestamp,
      ...(signature && { "webhook-signature": `v1,${signature}` }),
    },
    body,
    redirect: "error",
    signal: AbortSignal.timeout(WEBHOOK_TIMEOUT_MS),
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered with the status ${response.status}`);
  return null;
}

function digestOf(name: Value | undefined): string {
  return hash("sha256", JSON.stringify(name));
}
