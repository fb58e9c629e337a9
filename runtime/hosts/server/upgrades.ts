/** How `spexc runs upgrade` reaches a server: through the store that both can read, so it needs no address or token. */

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/index.js";
import type { Store } from "../../storage/store.js";
import { UsageError } from "../exit.js";
import { pass } from "../waits/time.js";
import { isReplicated } from "./ownership.js";
import type { Log } from "./served.js";

const SERVER_POLL_MS = 1000;
const CLIENT_POLL_MS = 100;
/** Replicas hold no lease, so they are known to be up only once one takes the request. */
const REPLICA_PATIENCE_MS = 15_000;

export interface UpgradeRequest {
  /** Runs, and the senders of conversations. All that are on an earlier program, if absent. */
  readonly ids?: readonly string[];
  /** Only say what would be done. */
  readonly isDryRun?: boolean;
}

export interface Upgrade {
  readonly kind: "run" | "conversation";
  readonly id: string;
  readonly program: string;
  /** Why it stays on its program. Absent if it has moved. */
  readonly reason?: string;
}

type Report = { upgrades: Upgrade[] } | { error: string };

/** Waits until the server that uses the folder has answered. */
export async function requestUpgrade(
  store: Store,
  folder: string,
  request: UpgradeRequest,
): Promise<Upgrade[]> {
  const key = join(folder, "upgrades", randomUUID());
  try {
    const patience = (await isReplicated(store, folder)) ? Date.now() + REPLICA_PATIENCE_MS : 0;
    const isServed = async (): Promise<boolean> =>
      Date.now() < patience ||
      (patience > 0 ? Boolean(await store.stat(join(key, "taken"))) : await store.isLeased(folder));
    for (; await isServed(); await sleep(CLIENT_POLL_MS)) {
      // A server that starts removes the requests that it finds, since their senders may have gone.
      if (!(await store.stat(join(key, "request"))))
        await store.put(join(key, "request"), JSON.stringify(request));
      const bytes = await store.load(join(key, "report"));
      if (!bytes) continue;
      const report: Report = JSON.parse(bytes.toString());
      if ("error" in report) throw new Error(report.error);
      return report.upgrades;
    }
    throw new UsageError(
      `no server is using ${folder}. Start \`spexc serve\` with the new programs first, or name its --data-dir`,
    );
  } finally {
    for (const each of [join(key, "request"), key]) await store.remove(each);
  }
}

/** Answers requests, one at a time, until the signal fires. */
export async function answerUpgrades(
  { store, folder, log }: { store: Store; folder: string; log: Log },
  upgrade: (request: UpgradeRequest) => Promise<Upgrade[]>,
  signal: AbortSignal,
): Promise<void> {
  const requests = join(folder, "upgrades");
  const warn = (error: unknown): void => log(`warning: an upgrade cannot be answered: ${messageOf(error)}`);
  const answerAll = async (): Promise<void> => {
    for (const name of await store.list(requests)) {
      const request = await store.load(join(requests, name, "request"));
      if (!request || !(await store.create(join(requests, name, "taken"), ""))) continue;
      const report: Report = await upgrade(JSON.parse(request.toString())).then(
        (upgrades) => ({ upgrades }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      await store.put(join(requests, name, "report"), JSON.stringify(report));
    }
  };
  await store.remove(requests).catch(warn);
  for (; !signal.aborted; await pass(SERVER_POLL_MS, signal, false)) await answerAll().catch(warn);
}
