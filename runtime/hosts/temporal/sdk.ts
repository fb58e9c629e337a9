import { createRequire } from "node:module";
import type * as client from "@temporalio/client";
import type * as envconfig from "@temporalio/envconfig";
import type * as worker from "@temporalio/worker";
import { messageOf } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { definedIn } from "../setup/environment.js";
import { HOW_TO_GET_SDK, findPeer } from "./peers.js";

interface Peers {
  "@temporalio/client": typeof client;
  "@temporalio/envconfig": typeof envconfig;
  "@temporalio/worker": typeof worker;
}

export function loadPeer<Name extends keyof Peers>(name: Name): Peers[Name] {
  const path = findPeer(name);
  if (!path) throw new Error(`Temporal needs ${name}, which is not installed. ${HOW_TO_GET_SDK}`);
  return createRequire(path)(path);
}

/** Connects with Temporal's own `TEMPORAL_*` variables and profiles, which set the namespace, key and certificate. */
export async function connect<Connection>(
  address: string,
  env: Env,
  open: (options: envconfig.ClientConnectConfig["connectionOptions"]) => Promise<Connection>,
): Promise<{ connection: Connection; namespace?: string }> {
  const { connectionOptions, namespace } = loadPeer("@temporalio/envconfig").loadClientConnectConfig({
    overrideEnvVars: definedIn(env),
  });
  try {
    return { connection: await open({ ...connectionOptions, address }), namespace };
  } catch (error) {
    throw new Error(`cannot reach Temporal at ${address}: ${messageOf(error)}`, { cause: error });
  }
}

/** Undefined if there is no such workflow, or it has closed. */
export function unlessNotFound(error: unknown): undefined {
  if (!(error instanceof Error && error.name === "WorkflowNotFoundError")) throw error;
}
