import { obtain } from "../core/index.js";
import type * as sandboxes from "../sandbox/index.js";
import { keyFilesIn } from "../sandbox/key-files.js";
import { realPathOf } from "../sandbox/mounts.js";
import { Paths } from "../sandbox/paths.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { settingsOf } from "../sandbox/settings.js";
import { Workspace } from "../sandbox/workspace.js";
import type { Context } from "./define.js";
import type { ToolboxOptions } from "./toolbox.js";

export interface OpenContext extends Context {
  /** The host folder that is the workspace. */
  readonly folder: string;
  close(): Promise<void>;
}

export type LoadSandboxes = () => Promise<typeof sandboxes>;

export async function openContext(
  options: ToolboxOptions,
  loadSandboxes?: LoadSandboxes,
): Promise<OpenContext> {
  const { mounts = [] } = options;
  const secrets = [...(options.secrets ?? []), ...mounts.flatMap(({ source }) => keyFilesIn(source))];
  const settings = settingsOf(options.sandboxConfig);
  const workspace = realPathOf(options.workspace);
  let opening: Promise<Sandbox> | undefined;
  const open = async (): Promise<Sandbox> => {
    if (!loadSandboxes) throw new Error("this program was built without a sandbox");
    const { openSandbox } = await loadSandboxes();
    return await openSandbox(options.sandbox, { ...options, ...settings, workspace, mounts, secrets });
  };
  const sandbox = (): Promise<Sandbox> => (opening ??= open());
  // A container of the user's has a workspace already.
  const folder = settings.container ? (await sandbox()).workspace : workspace;
  const shared = new Map<unknown, unknown>();
  const closers: (() => void | Promise<void>)[] = [];
  return {
    options,
    folder,
    workspace: new Workspace(new Paths(folder, mounts, secrets)),
    commandSeconds: settings.seconds,
    sandbox,
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- A value is kept under the function that made it.
    once: <T>(make: (options: ToolboxOptions) => T) => obtain(shared, make, () => make(options)) as T,
    onClose: (close) => void closers.push(close),
    async close() {
      await Promise.allSettled(closers.splice(0).map(async (close) => close()));
      await (await opening?.catch(() => undefined))?.close();
    },
  };
}
