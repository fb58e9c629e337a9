import { join } from "node:path";
import type { ToolSpec } from "../../core/index.js";
import type { Mount } from "../../sandbox/mounts.js";
import { localStore } from "../../storage/folder.js";
import { localDirOf } from "../../storage/store.js";
import type { Toolbox, ToolboxOptions } from "../../tools/toolbox.js";
import type { ChatBundle, ChatOptions } from "./options.js";

/** A chatbot's tools: those that all conversations share, and those that each has to itself. */
export class ChatTools {
  private readonly shared: Toolbox | undefined;
  private sharedSpecs: Promise<readonly ToolSpec[]> | undefined;

  constructor(
    private readonly bundle: ChatBundle,
    private readonly options: ChatOptions,
    private readonly notify: (message: string) => void,
  ) {
    this.shared = bundle.openShared?.(this.optionsFor());
  }

  async checkReady(names: readonly string[]): Promise<void> {
    const sharedNames = (await this.listShared()).map(({ name }) => name);
    const own = this.bundle.openToolbox?.(this.optionsFor());
    try {
      await own?.checkReady(names.filter((name) => !sharedNames.includes(name)));
    } finally {
      await own?.close();
    }
    await this.shared?.checkReady(names);
  }

  /** For one turn. Closing it leaves the shared tools running. */
  open(workspace: string, tmp: string, mounts?: readonly Mount[]): Toolbox | undefined {
    const { shared } = this;
    const own = this.bundle.openToolbox?.({ ...this.optionsFor(workspace), tmp, mounts });
    if (!shared) return own;
    return {
      needsNoWorkspace: own ? own.needsNoWorkspace : true,
      checkReady: async () => {},
      list: async () => [...((await own?.list()) ?? []), ...(await this.listShared())],
      call: async (request, signal, caller) => {
        const isShared = !own || (await this.listShared()).some(({ name }) => name === request.name);
        return await (isShared ? shared : own).call(request, signal, caller);
      },
      close: async () => await own?.close(),
    };
  }

  async close(): Promise<void> {
    await this.shared?.close();
  }

  private listShared(): Promise<readonly ToolSpec[]> {
    return (this.sharedSpecs ??= this.shared?.list() ?? Promise.resolve([]));
  }

  private optionsFor(own?: string): ToolboxOptions {
    const { env, tools, store = localStore } = this.options;
    const folder = localDirOf(store, this.options.folder);
    const workspace = own ?? join(folder, "workspace");
    const hidden = store.localFolder === undefined ? [] : [store.localFolder, store.location];
    const secrets = [...(tools?.secrets ?? []), ...hidden];
    const cacheFolder = join(folder, "index");
    return { allowNetwork: false, ...tools, secrets, workspace, env, cacheFolder, notify: this.notify };
  }
}
