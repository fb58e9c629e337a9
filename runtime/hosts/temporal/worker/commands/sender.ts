import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import type { StepInfo, ToolRequest, ToolResult } from "../../../../core/index.js";
import { packValue, unpackValue } from "../../../../journal/values.js";
import { replyName } from "../../order.js";
import { labelOf, type Dispatcher } from "../dispatcher.js";
import type { CallParts } from "../parts.js";
import { isCommand, type Confinement } from "./confinement.js";
import { Homebound } from "./homebound.js";
import { withValue, type CommandParcel, type CommandReply } from "./parcels.js";
import { Tree, type Edits } from "./tree.js";
import { Original, type Version } from "./versions.js";

/**
 * Has a large fan-out's commands run on any worker, each on a copy of the workspace. Such a command has no effect until
 * its edits are merged here, so one that is lost, or that clashes with another, can be made again.
 */
export class CommandSender {
  private readonly original: Original;
  /** The top-level steps whose commands have been found to need the home. */
  private readonly homebound = new Set<string>();
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly parts: CallParts,
    private readonly dispatcher: Dispatcher,
    private readonly home: Confinement,
  ) {
    this.original = new Original(new Tree(home.options.workspace, parts.runDir), parts.parcels, parts.mirror);
  }

  /** Gives nothing if the call is still to be made, at the home. */
  async offer(request: ToolRequest, caller: Caller, signal?: AbortSignal): Promise<ToolResult | undefined> {
    const { step } = caller;
    const [top = ""] = step.id.split(".");
    if (!isCommand(request.name) || !this.dispatcher.isInBranch(step) || this.homebound.has(top))
      return undefined;
    try {
      let result: ToolResult | undefined;
      while (!result) result = await this.send(request, caller, signal);
      return result;
    } catch (error) {
      // A home that is leaving cannot count on another worker, and must leave no call in doubt.
      if (signal?.aborted && this.parts.isLeaving()) return undefined;
      signal?.throwIfAborted();
      if (!(error instanceof Homebound)) return this.parts.lose(error);
      if (!this.homebound.has(top))
        this.home.options.notify(`The commands of step ${top} run on one worker, since ${error.message}.`);
      this.homebound.add(top);
      return undefined;
    }
  }

  /** Gives nothing if the command has to be sent again. */
  private async send(
    { name, arguments: given }: ToolRequest,
    { step, fullOutput }: Caller,
    signal?: AbortSignal,
  ): Promise<ToolResult | undefined> {
    const { parcels, mirror, commit } = this.parts;
    const { home, original } = this;
    if (parcels.secrets.areIn(given)) throw new Homebound("one holds a secret");
    const confinement = await home.describe(name);
    const [base] = await Promise.all([original.publish(), commit()]);
    const parcel: CommandParcel = {
      tool: name,
      arguments: packValue(given),
      isWhole: fullOutput,
      workspace: base.parcel,
      confinement,
    };
    const id = randomUUID();
    const call = {
      kind: "command",
      id,
      label: labelOf(step, name),
      request: await parcels.send(parcel),
    } as const;
    return await this.dispatcher.dispatch(call, step, signal, async () => {
      const reply = await parcels.fetch<CommandReply>(replyName(id));
      if ("homebound" in reply) throw new Homebound(reply.homebound);
      const { result, edits } = reply;
      if (edits.length > 0) {
        await mirror.pullFiles(JSON.stringify(edits));
        // A merge blocks the home, whose heartbeats must get out in between.
        if (!(await this.inTurn(() => nextTurn().then(() => this.merge(base, edits))))) return undefined;
      }
      return withValue(result, unpackValue);
    });
  }

  private merge(base: Version, edits: Edits): boolean {
    const { home, original } = this;
    home.checkAtRest();
    const shared = edits.find(([path, entry]) => entry?.state !== "folder" && original.has(path));
    if (shared && home.hasOwnTools) throw new Homebound(`a tool of yours may have ${shared[0]} open`);
    return original.merge(base, edits);
  }
}
