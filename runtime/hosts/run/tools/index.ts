import { existsSync, mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { COPIES } from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import type { Setup } from "../../../journal/entries.js";
import type { History } from "../../../journal/history.js";
import { readRunIfAny } from "../../../journal/reader.js";
import type { Secrets } from "../../../journal/secrets.js";
import { Snapshots } from "../../../journal/snapshots.js";
import { fetchFiles } from "../../../journal/versions.js";
import { keyFilesIn } from "../../../sandbox/key-files.js";
import { localStore } from "../../../storage/folder.js";
import type { Toolbox } from "../../../tools/toolbox.js";
import type { RunFiles } from "../../files/run-files.js";
import type { MakeToolHandler } from "../effects/index.js";
import { ToolHandler } from "../effects/tool.js";
import {
  incompleteFiles,
  localDirIn,
  makeRunFolder,
  makeWorkspace,
  PRIVATE,
  workspaceOf,
} from "../folder.js";
import { checkMounts } from "../mounts.js";
import type { RunOptions } from "../options.js";
import { withMaskedSecrets } from "./masking.js";
import { SandboxTmp } from "./sandbox-tmp.js";
import { SharedWorkspace } from "./shared-workspace.js";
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
  const localDir = localDirIn(options);
  const workspace = workspaceOf(localDir, setup);
  const keyFiles = setup.workspace === undefined ? [] : keyFilesOf(workspace, own);
  if (store.localFolder !== undefined) keyFiles.push(store.localFolder, store.location);
  const skipped = [...privatePaths, ...keyFiles, join(workspace, COPIES)];
  const tmp = new SandboxTmp(store, runDir);
  let isOpen = false;
  let closeWorkspace: (() => void) | undefined;
  const opened = options.offline
    ? undefined
    : await options.openTools?.(env, workspace, setup.mounts, { keyFiles, warn, tmp: tmp.folder });
  const toolbox =
    opened && withMaskedSecrets(runFiles?.extend(opened, workspace) ?? opened, secrets, env, setup.runId);
  const close = async (): Promise<void> => {
    await toolbox?.close();
    closeWorkspace?.();
    if (isOpen) await tmp.close(async () => (await readRunIfAny(store, runDir, env))?.end?.status === "done");
  };
  return {
    toolbox: toolbox && { ...toolbox, close },
    async checkReady(names, replayed) {
      if (toolbox) checkMounts(setup, replayed, options);
      await toolbox?.checkReady(names);
    },
    async openWorkspace(history, replayed) {
      const { files } = history;
      const source = own ? own.setup.replay : options.replay;
      const old = replayed?.files.flat() ?? [];
      if (source) await fetchFiles(old, store, source.runDir);
      // Before the workspace is made: if this fails, the next process must not find an empty one.
      await fetchFiles(files.flat(), store, runDir);
      const snapshots = new Snapshots(workspace, runDir, files, skipped, store);
      const isMissing = !existsSync(workspace);
      const usesFiles = opened && (runFiles || !opened.needsNoWorkspace);
      const hasFiles = old.length + snapshots.files.length > 0;
      if (store.localFolder === undefined && (opened || hasFiles)) {
        mkdirSync(workspace, { recursive: true, mode: PRIVATE });
        if (isMissing && !(await snapshots.restore(snapshots.files))) {
          rmdirSync(workspace);
          throw incompleteFiles(workspace);
        }
      } else if (store.localFolder !== undefined && (usesFiles || !isMissing || hasFiles)) {
        const shared = new SharedWorkspace(store, runDir, setup, skipped);
        makeRunFolder(localDir);
        mkdirSync(workspace, { recursive: true, mode: PRIVATE });
        await shared.open(history, snapshots.hash, !own);
        if (files.length === 0) makeWorkspace(localDir, setup);
        closeWorkspace = () => shared.close(snapshots.hash);
      }
      if (!globalThis.SPEXC_NO_CHILDREN && files.length === 0 && existsSync(workspace))
        await options.parent?.copyWorkspace(workspace);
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
