import type { Client } from "@temporalio/client";
import { asMap, obtain, type Workflow } from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import { Secrets } from "../../../journal/secrets.js";
import { unpackValue } from "../../../journal/values.js";
import type { Model } from "../../../model/model.js";
import { scriptedModel } from "../../../model/scripted.js";
import { servedModel } from "../../../model/served.js";
import type { Mount } from "../../../sandbox/mounts.js";
import type { Flags } from "../../cli/flags.js";
import type { Progress } from "../../cli/progress.js";
import { mountsIn, toolOptions, withImage } from "../../cli/tool-setup.js";
import type { Bundle } from "../../setup/bundle.js";
import { loadEnv } from "../../setup/environment.js";
import type { Order } from "../order.js";
import { Parcels } from "../store/parcels.js";
import { within, type BlobStore } from "../../../storage/store.js";
import type { OpenTools } from "./commands/bench.js";
import { Confinement } from "./commands/confinement.js";
import { CommandServer } from "./commands/server.js";

export interface Program {
  /** The YAML file. */
  readonly source: string;
  readonly workflow: Workflow;
  readonly bundle: Bundle;
  readonly hash: string;
}

/** What a worker has for one of its programs. Keys, sandboxes and mounts are the worker's, never the caller's. */
export class Site {
  readonly secrets: Secrets;
  readonly flags: Flags;
  private readonly env: Env;
  private readonly commands = new Map<string, CommandServer>();
  private served: Model | undefined;

  constructor(
    readonly program: Program,
    flags: Flags,
    readonly store: BlobStore,
    readonly client: Client,
  ) {
    this.flags = { ...flags, source: program.source };
    this.env = loadEnv(program.source, "");
    this.secrets = new Secrets(this.env, program.workflow.definition.keys);
  }

  parcelsOf(run: string): Parcels {
    return new Parcels(within(this.store, run), this.secrets);
  }

  /** Runs share the served model, and so its knowledge of rate limits. */
  modelFor({ replies }: Order): Model {
    return replies
      ? scriptedModel(asMap(unpackValue(replies.script)))
      : (this.served ??= servedModel(this.env));
  }

  /** Nothing for a program that can use no tool. */
  openTools(
    runId: string,
    progress: Pick<Progress, "say">,
    workspace: string,
    mounts?: readonly Mount[],
    warn?: (message: string) => void,
  ): Confinement | undefined {
    const { flags, program, store } = this;
    if (!program.bundle.openToolbox) return undefined;
    const options = toolOptions(
      withImage(program.bundle, flags),
      flags,
      loadEnv(program.source, runId),
      progress,
      workspace,
      mounts,
    );
    // A mount may hold the store, in which tools could change a journal.
    const toolbox = program.bundle.openToolbox({
      ...options,
      warn,
      secrets: [...(options.secrets ?? []), store.location],
    });
    return new Confinement(toolbox, options);
  }

  commandsOf(run: string, { runId }: Order): CommandServer {
    const openTools: OpenTools = (workspace) => {
      // The home has said all there is to say about the tools.
      const tools = this.openTools(runId, { say: () => {} }, workspace, mountsIn(this.flags));
      if (!tools) throw new Error("the program has no tools");
      return tools;
    };
    const forget = (): void => void this.commands.delete(run);
    return obtain(
      this.commands,
      run,
      () => new CommandServer(within(this.store, run), this.parcelsOf(run), openTools, forget),
    );
  }

  async close(): Promise<void> {
    await Promise.all([...this.commands.values()].map((server) => server.close()));
  }
}
