import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { openSandbox } from "../sandbox/index.js";
import { Paths } from "../sandbox/paths.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { Workspace } from "../sandbox/workspace.js";
import type { Context } from "./define.js";
import type { ToolboxOptions } from "./toolbox.js";

export interface OpenContext extends Context {
  /** The host folder that is the workspace. */
  readonly folder: string;
  close(): Promise<void>;
}

export async function openContext(options: ToolboxOptions): Promise<OpenContext> {
  const { mounts = [], secrets = [] } = options;
  const folder = realPathOf(resolve(options.workspace));
  const opened = new Map<unknown, Promise<unknown>>();
  const closers: (() => void | Promise<void>)[] = [];
  let sandbox: Promise<Sandbox> | undefined;
  const context: OpenContext = {
    options,
    folder,
    workspace: new Workspace(new Paths(folder, mounts, secrets)),
    sandbox: () =>
      (sandbox ??= openSandbox(options.sandbox, {
        ...options,
        workspace: folder,
        mounts,
        secrets,
        memoryBytes: 4 * 2 ** 30,
        processes: 1024,
      })),
    once<T>(open: (context: Context) => Promise<T>) {
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- A value is kept under the function that made it.
      const value = (opened.get(open) as Promise<T> | undefined) ?? open(context);
      opened.set(open, value);
      value.catch(() => opened.delete(open));
      return value;
    },
    onClose: (close) => void closers.push(close),
    async close() {
      await Promise.allSettled(closers.splice(0).map(async (close) => close()));
      await (await sandbox?.catch(() => undefined))?.close();
    },
  };
  return context;
}

/** The run's folder may not exist yet. */
function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));
}
