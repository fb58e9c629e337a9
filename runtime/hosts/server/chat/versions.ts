import pLimit from "p-limit";
import { messageOf } from "../../../core/index.js";
import type { Chat, ChatProgram } from "../../chat/index.js";
import type { Upgrade, UpgradeRequest } from "../upgrades.js";
import { UnloadableVersion, type Versions } from "../../versions.js";

const READS_AT_A_TIME = 8;

/** Follows the conversations that are on earlier versions of a chatbot, and removes each version that none is on. */
export class PinnedConversations {
  /** The version of each, by sender. */
  private readonly pinned = new Map<string, string>();
  /** Whether every conversation has been read, so that a version that is not in `pinned` is unused. */
  private isComplete = false;
  private found: Promise<void> | undefined;

  constructor(
    private readonly chat: Chat,
    private readonly versions: Versions<ChatProgram>,
    private readonly warn: (error: unknown) => void,
  ) {}

  /** Reads the conversations in the background. Each turn finds its own version, so none waits for this. */
  find(): void {
    if (this.versions.earlier.size === 0) return;
    this.found = (async () => {
      await pLimit(READS_AT_A_TIME).map(await this.chat.senders(), (sender) => this.check(sender));
      this.isComplete = true;
      await this.removeUnused();
    })().catch(this.warn);
  }

  afterTurn(sender: string): void {
    if (!this.pinned.has(sender)) return;
    this.check(sender)
      .then(() => this.removeUnused())
      .catch(this.warn);
  }

  async upgrade(program: string, { ids, isDryRun }: UpgradeRequest): Promise<Upgrade[]> {
    await this.found;
    const upgrades: Upgrade[] = [];
    for (const id of [...this.pinned.keys()].filter((sender) => ids?.includes(sender) ?? true)) {
      const reason = await this.chat.upgrade(id, isDryRun).catch(messageOf);
      upgrades.push({ kind: "conversation", id, program, reason });
      if (reason === undefined) await this.check(id);
    }
    await this.removeUnused();
    return upgrades;
  }

  private async check(sender: string): Promise<void> {
    const hash = await this.chat.earlierVersionOf(sender).catch((error: unknown) => {
      if (error instanceof UnloadableVersion) return error.hash;
      throw error;
    });
    if (hash === undefined) this.pinned.delete(sender);
    else this.pinned.set(sender, hash);
  }

  private async removeUnused(): Promise<void> {
    if (!this.isComplete) return;
    for (const hash of await this.versions.keepOnly(new Set(this.pinned.values())))
      await this.chat.retire(hash);
  }
}
