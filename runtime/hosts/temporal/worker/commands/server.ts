import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { messageOf } from "../../../../core/index.js";
import { replyName } from "../../order.js";
import type { RoamingCall } from "../../protocol.js";
import { Mirror } from "../../store/mirror.js";
import type { Parcels } from "../../store/parcels.js";
import type { BlobStore } from "../../../../storage/store.js";
import { removeScratch } from "../scratch.js";
import { Bench, type OpenTools } from "./bench.js";
import { Homebound } from "./homebound.js";
import type { CommandParcel, CommandReply } from "./parcels.js";
import { VersionReader } from "./versions.js";

const KEPT_IDLE_MS = 60_000;

/** Runs one run's commands at a worker. It keeps its benches for a while, so the next command copies only what is new. */
export class CommandServer {
  private readonly runDir = mkdtempSync(join(tmpdir(), "spexc-commands-"));
  private readonly mirror: Mirror;
  private readonly versions: VersionReader;
  private readonly idle: Bench[] = [];
  /** Copies are made one at a time, so commands that are quicker than a copy share a few benches. */
  private readonly inTurn = pLimit(1);
  private running = 0;
  private expiry: NodeJS.Timeout | undefined;

  constructor(
    store: BlobStore,
    private readonly parcels: Parcels,
    private readonly openTools: OpenTools,
    private readonly onClose: () => void,
  ) {
    this.mirror = new Mirror(store, this.runDir);
    this.versions = new VersionReader(parcels);
  }

  async serve({ id, request }: RoamingCall, signal: AbortSignal): Promise<void> {
    clearTimeout(this.expiry);
    this.running += 1;
    try {
      if (await this.parcels.find(replyName(id))) return;
      // Whatever goes wrong here, the home can still make the call.
      const reply = await this.run(request, signal).catch((error: unknown): CommandReply => {
        signal.throwIfAborted();
        return {
          homebound: error instanceof Homebound ? error.message : `a worker failed: ${messageOf(error)}`,
        };
      });
      await this.parcels.sendAs(replyName(id), reply);
    } finally {
      this.running -= 1;
      if (this.running === 0) this.expiry = setTimeout(() => void this.close(), KEPT_IDLE_MS).unref();
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.expiry);
    this.onClose();
    await Promise.all(this.idle.splice(0).map((bench) => bench.close()));
    await removeScratch(this.runDir);
  }

  private async run(request: string, signal: AbortSignal): Promise<CommandReply> {
    const command = await this.parcels.fetch<CommandParcel>(request);
    const workspace = await this.versions.entriesOf(command.workspace);
    const bench = await this.inTurn(async () => {
      signal.throwIfAborted();
      const taken = this.idle.pop() ?? new Bench(this.runDir, this.mirror, this.openTools);
      await taken.become(workspace).catch(discarding(taken));
      return taken;
    });
    const reply = await bench.run(command, signal).catch(discarding(bench));
    this.idle.push(bench);
    const result = "result" in reply ? reply.result : { value: null };
    if (this.parcels.secrets.areIn("error" in result ? result.error : result.value))
      throw new Homebound("one printed a secret");
    return reply;
  }
}

function discarding(bench: Bench): (error: unknown) => Promise<never> {
  return async (error) => {
    await bench.close();
    throw error;
  };
}
