import type { Client } from "@temporalio/client";
import { asMap, obtain, type Workflow } from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import { Secrets } from "../../../journal/secrets.js";
import { unpackValue } from "../../../journal/values.js";
import type { Model } from "../../../model/model.js";
import { scriptedModel } from "../../../model/scripted.js";
import { servedModel } from "../../../model/served.js";
import type { ToolboxOptions } from "../../../tools/toolbox.js";
import type { Flags } from "../../cli/flags.js";
import { mountsIn, toolOptions } from "../../cli/tool-setup.js";
import type { Bundle } from "../../setup/bundle.js";
import { loadEnv } from "../../setup/environment.js";
import type { RunRequest } from "../run-request.js";
import { Payloads } from "../store/payloads.js";
import { within, type BlobStore } from "../../../storage/store.js";
import type { OpenTools } from "./commands/workspace-copy.js";
import { Confinement } from "./commands/confinement.js";
import { CommandServer } from "./commands/server.js";

export interface Program {
  /** The YAML file. */
  readonly source: string;
  readonly workflow: Workflow;
  readonly bundle: Bundle;
  readonly hash: string;
}

/** One program on a worker. Keys, sandboxes and mounts are the worker's, never the caller's. */
export class WorkerProgram {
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

  payloadsOf(run: string): Payloads {
    return new Payloads(within(this.store, run), this.secrets);
  }

  /** Runs share the served model, and so its knowledge of rate limits. */
  modelFor({ replies }: RunRequest): Model {
    return replies
      ? scriptedModel(asMap(unpackValue(replies.script)))
      : (this.served ??= servedModel(this.env));
  }

  /** Undefined if the program uses no tools. */
  openTools(
    runId: string,
    own: Pick<ToolboxOptions, "workspace" | "mounts" | "notify" | "warn">,
  ): Confinement | undefined {
    const { bundle, source } = this.program;
    if (!bundle.openToolbox) return undefined;
    // A mount may hold the store, in which tools could change a journal.
    const options = {
      ...toolOptions(bundle, this.flags, loadEnv(source, runId), [this.store.location]),
      ...own,
    };
    return new Confinement(bundle.openToolbox(options), options);
  }

  commandsOf(run: string, { runId }: RunRequest): CommandServer {
    const openTools: OpenTools = (workspace) => {
      // The owner has already reported the tools' notices.
      const tools = this.openTools(runId, { workspace, mounts: mountsIn(this.flags), notify: () => {} });
      if (!tools) throw new Error("the program has no tools");
      return tools;
    };
    const forget = (): void => void this.commands.delete(run);
    const store = within(this.store, run);
    return obtain(
      this.commands,
      run,
      () => new CommandServer(store, this.payloadsOf(run), openTools, forget),
    );
  }

  async close(): Promise<void> {
    await Promise.all([...this.commands.values()].map((server) => server.close()));
  }
}
