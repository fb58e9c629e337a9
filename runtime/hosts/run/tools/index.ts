import { existsSync, mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { COPIES } from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import type { Setup } from "../../../journal/entries.js";
import type { History } from "../../../journal/history.js";
import { readRunIfAny } from "../../../journal/reader.js";
import type { Secrets } from "../../../journal/secrets.js";
import { Snapshots } from "../../../journal/snapshots.js";
import { copyFiles } from "../../../journal/versions.js";
import { keyFilesIn } from "../../../sandbox/key-files.js";
import { localStore } from "../../../storage/folder.js";
import type { Toolbox } from "../../../tools/toolbox.js";
import type { RunFiles } from "../../files/run-files.js";
import type { MakeToolHandler } from "../effects/index.js";
import { ToolHandler } from "../effects/tool.js";
import { PRIVATE, workspaceOf } from "../folder.js";
import { checkMounts } from "../mounts.js";
import type { RunOptions } from "../options.js";
import { withMaskedSecrets } from "./masking.js";
import { SandboxTmp } from "./sandbox-tmp.js";
import { WorkspaceRecord } from "./workspace-record.js";

/** The part of a run that only tools need. A bundle with no tools leaves it out. */
interface RunTools {
  readonly toolbox: Toolbox | undefined;
  checkReady(names: readonly string[], replayed: Setup | undefined): Promise<void>;
  /** A workspace that was lost, as when only the journal and its files were copied, is rebuilt. */
  openWorkspace(history: History, replayed: History | undefined): Promise<MakeToolHandler>;
}

export async function openRunTools(
  options: RunOptions,
  setup: Setup,
  own: History | undefined,
  env: Env,
  secrets: Secrets,
  runFiles: RunFiles | undefined,
  warn: (message: string) => void,
): Promise<RunTools> {
  const { store = localStore, runDir, privatePaths = [] } = options;
  const workspace = workspaceOf(runDir, setup);
  const keyFiles = setup.workspace === undefined ? [] : keyFilesOf(workspace, own);
  const tmp = new SandboxTmp(store, runDir);
  let isOpen = false;
  const opened = options.offline
    ? undefined
    : await options.openTools?.(env, workspace, setup.mounts, { keyFiles, warn, tmp: tmp.folder });
  const toolbox =
    opened && withMaskedSecrets(runFiles?.extend(opened, workspace) ?? opened, secrets, env, setup.runId);
  const close = async (): Promise<void> => {
    await toolbox?.close();
    if (isOpen) await tmp.close(async () => (await readRunIfAny(store, runDir, env))?.end?.status === "done");
  };
  return {
    toolbox: toolbox && { ...toolbox, close },
    async checkReady(names, replayed) {
      if (toolbox) checkMounts(setup, replayed, options);
      await toolbox?.checkReady(names);
    },
    async openWorkspace({ files }, replayed) {
      const source = own ? own.setup.replay : options.replay;
      if (source && replayed) await copyFiles(replayed.files.flat(), source.runDir, store, localStore);
      // Before the workspace is made: if this fails, the next process must not find an empty one.
      await copyFiles(files.flat(), runDir, store, localStore);
      const isMissing = !existsSync(workspace);
      mkdirSync(workspace, { recursive: true, mode: PRIVATE });
      const skipped = [...privatePaths, ...keyFiles, join(workspace, COPIES)];
      const snapshots = new Snapshots(workspace, runDir, files, skipped, store);
      if (isMissing && !(await snapshots.restore(snapshots.files))) {
        rmdirSync(workspace);
        throw new Error(
          `the workspace ${workspace} is missing, and the run's copies of its files are incomplete`,
        );
      }
      if (own && toolbox) await tmp.open();
      isOpen = true;
      return (run, paid, tools) => new ToolHandler(run, paid, tools, new WorkspaceRecord(run, snapshots));
    },
  };
}

/** The key files in a workspace of the user's. Those that the run's own tools wrote stay visible. */
function keyFilesOf(workspace: string, own: History | undefined): string[] {
  const changes = (own?.entries ?? []).flatMap((entry) => (entry.kind === "tool" && entry.files) || []);
  const written = new Set(changes.map(([path]) => join(workspace, path)));
  return keyFilesIn(workspace).filter((path) => !written.has(path));
}
