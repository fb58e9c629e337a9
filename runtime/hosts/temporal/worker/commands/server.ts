import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { messageOf } from "../../../../core/index.js";
import { replyName } from "../../run-request.js";
import type { RelocatableCall } from "../../protocol.js";
import { Mirror } from "../../store/mirror.js";
import type { Payloads } from "../../store/payloads.js";
import type { BlobStore } from "../../../../storage/store.js";
import { removeScratch } from "../scratch.js";
import { WorkspaceCopy, type OpenTools } from "./workspace-copy.js";
import { NotRelocatableError } from "./not-relocatable.js";
import type { CommandPayload, CommandReply } from "./payloads.js";
import { VersionReader } from "./versions.js";

const KEPT_IDLE_MS = 60_000;

/**
 * Runs one run's commands on a worker. It keeps its workspace copies for a while, so the next command copies only
 * changes.
 */
export class CommandServer {
  private readonly runDir = mkdtempSync(join(tmpdir(), "spexc-commands-"));
  private readonly mirror: Mirror;
  private readonly versions: VersionReader;
  private readonly idle: WorkspaceCopy[] = [];
  /** Copies are made one at a time, so commands that take less time than copying share a few of them. */
  private readonly inTurn = pLimit(1);
  private running = 0;
  private expiry: NodeJS.Timeout | undefined;

  constructor(
    store: BlobStore,
    private readonly payloads: Payloads,
    private readonly openTools: OpenTools,
    private readonly onClose: () => void,
  ) {
    this.mirror = new Mirror(store, this.runDir);
    this.versions = new VersionReader(payloads);
  }

  async serve({ id, request }: RelocatableCall, signal: AbortSignal): Promise<void> {
    clearTimeout(this.expiry);
    this.running += 1;
    try {
      if (await this.payloads.find(replyName(id))) return;
      // After any failure here, the owner can still make the call.
      const reply = await this.run(request, signal).catch((error: unknown): CommandReply => {
        signal.throwIfAborted();
        const prefix = error instanceof NotRelocatableError ? "" : "a worker failed: ";
        return { homebound: prefix + messageOf(error) };
      });
      await this.payloads.sendAs(replyName(id), reply);
    } finally {
      this.running -= 1;
      if (this.running === 0) this.expiry = setTimeout(() => void this.close(), KEPT_IDLE_MS).unref();
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.expiry);
    this.onClose();
    await Promise.all(this.idle.splice(0).map((copy) => copy.close()));
    await removeScratch(this.runDir);
  }

  private async run(request: string, signal: AbortSignal): Promise<CommandReply> {
    const command = await this.payloads.fetch<CommandPayload>(request);
    const workspace = await this.versions.entriesOf(command.workspace);
    const copy = await this.inTurn(async () => {
      signal.throwIfAborted();
      const taken = this.idle.pop() ?? new WorkspaceCopy(this.runDir, this.mirror, this.openTools);
      await taken.syncTo(workspace).catch(discarding(taken));
      return taken;
    });
    const reply = await copy.run(command, signal).catch(discarding(copy));
    this.idle.push(copy);
    const result = "result" in reply ? reply.result : { value: null };
    if (this.payloads.secrets.areIn("error" in result ? result.error : result.value))
      throw new NotRelocatableError("one printed a secret");
    return reply;
  }
}

function discarding(copy: WorkspaceCopy): (error: unknown) => Promise<never> {
  return async (error) => {
    await copy.close();
    throw error;
  };
}
