import { mkdtempSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { asMap } from "../../../../core/index.js";
import { packValue, unpackValue, withValue } from "../../../../journal/values.js";
import type { Mirror } from "../../store/mirror.js";
import { removeScratch } from "../scratch.js";
import type { Confinement } from "./confinement.js";
import { NotRelocatableError } from "./not-relocatable.js";
import type { CommandPayload, CommandReply } from "./payloads.js";
import { editsBetween, Tree, type Entries } from "./tree.js";

/** Copying blocks the event loop, so it pauses between batches to let heartbeats out. */
const EDITS_AT_ONCE = 100;

export type OpenTools = (workspace: string) => Confinement;

/** A copy of a run's workspace with its own sandbox, for one command at a time. It must not be reused after an error. */
export class WorkspaceCopy {
  private readonly folder: string;
  private readonly tree: Tree;
  private readonly tools: Confinement;

  constructor(
    runDir: string,
    private readonly mirror: Mirror,
    openTools: OpenTools,
  ) {
    this.folder = realpathSync(mkdtempSync(join(runDir, "workspace-")));
    this.tree = new Tree(this.folder, runDir);
    this.tools = openTools(this.folder);
  }

  async run(command: CommandPayload, signal: AbortSignal): Promise<CommandReply> {
    const { tools, tree } = this;
    if ((await tools.describe(command.tool)) !== command.confinement)
      throw new NotRelocatableError("the workers differ in their sandboxes or mounts");
    tree.scan();
    const result = await tools.call(
      { name: command.tool, arguments: asMap(unpackValue(command.arguments)) },
      signal,
      { step: { id: "", kind: "tool" }, fullOutput: command.isWhole },
    );
    signal.throwIfAborted();
    // Throws if the command left files outside the workspace, since they would be lost.
    await tools.describe(command.tool);
    const edits = tree.scan();
    await this.mirror.pushFiles(JSON.stringify(edits));
    return { result: withValue(result, packValue), edits };
  }

  async close(): Promise<void> {
    await this.tools.toolbox.close().catch(() => {});
    await removeScratch(this.folder);
  }

  async syncTo(workspace: Entries): Promise<void> {
    const edits = editsBetween(this.tree.entries, workspace);
    await this.mirror.pullFiles(JSON.stringify(edits));
    for (let start = 0; start < edits.length; start += EDITS_AT_ONCE) {
      this.tree.apply(edits.slice(start, start + EDITS_AT_ONCE));
      await nextTurn();
    }
  }
}
