import { dirname } from "node:path";
import { resolve } from "../../runtime/core/index.js";
import { mountsIn } from "../../runtime/hosts/cli/tool-setup.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import type { RunOptions } from "../../runtime/hosts/run/index.js";
import { privatePathsOf } from "../../runtime/hosts/setup/private-paths.js";
import { keyFilesIn } from "../../runtime/sandbox/key-files.js";
import { realPathOf, type Mount } from "../../runtime/sandbox/mounts.js";
import type { SandboxOptions } from "../../runtime/sandbox/sandbox.js";
import { settingsOf } from "../../runtime/sandbox/settings.js";
import { contentsOf, serviceAddressesIn } from "./fingerprints.js";
import { SCORER_FOLDER } from "./scorers/command.js";
import type { Subject } from "./setting.js";

/** What the workflow's tools and the scorer's command may each reach. */
export interface Access {
  readonly mounts: readonly Mount[];
  /** Hidden from the workflow, even inside a mount. */
  readonly privatePaths: readonly string[];
  /** Changes when what the workflow may reach does. */
  readonly summary: unknown;
  readonly forCommands: Omit<SandboxOptions, "workspace">;
  toolsIn(image: string | undefined): RunOptions["openTools"];
}

/** `answerPaths` are the files that could reveal the expected answers. */
export function accessFor(subject: Subject, answerPaths: readonly string[]): Access {
  const { workflow, bundle, flags, file, folder, env, environment, notify } = subject;
  const { sandbox: config = {} } = resolve(workflow.definition.config ?? {}, environment);
  if (config.container)
    throw new UsageError("items cannot share config.sandbox.container. Name an image instead");
  const { mount = [], scorerMount = [], image = config.image, allowNetwork = false, allowHost } = flags;
  const all = mountsIn({ mount: [...mount, ...scorerMount] });
  const mounts = all.slice(0, mount.length);
  const revealing = [...answerPaths, folder, ...all.slice(mount.length).map(({ source }) => source)];
  checkMounts(all, mounts, revealing);
  const secrets = privatePathsOf(file);
  const privatePaths = [...secrets, ...revealing];
  return {
    mounts,
    privatePaths,
    summary: bundle.openToolbox && [
      mounts,
      contentsOf(mounts, privatePaths),
      serviceAddressesIn(env),
      flags.sandbox,
      flags.image,
      allowNetwork,
      allowHost,
    ],
    forCommands: {
      ...settingsOf({ ...config, image }),
      env,
      mounts: all,
      secrets: [...secrets, folder, ...mounts.flatMap(({ source }) => keyFilesIn(source))],
      allowNetwork,
      notify,
    },
    toolsIn:
      (own) =>
      (runEnv, workspace, runMounts, { tmp }) =>
        bundle.openToolbox?.({
          workspace,
          tmp,
          env: runEnv,
          mounts: runMounts,
          sandbox: flags.sandbox,
          sandboxConfig: { ...config, image: own ?? image },
          secrets: privatePaths,
          allowNetwork,
          allowedHosts: allowHost,
          sourceFolder: dirname(file),
          notify,
        }),
  };
}

function checkMounts(all: readonly Mount[], shown: readonly Mount[], revealing: readonly string[]): void {
  for (const { source, name, isWritable } of all) {
    if (isWritable)
      throw new UsageError(
        `${source} cannot be mounted with :rw, since one item could then change another's score`,
      );
    if (name === SCORER_FOLDER)
      throw new UsageError(`the name ${name} is the scorer's. Give the mount another, as in PATH:NAME`);
  }
  // Inside a mounted folder such a path is hidden, but not when it is the mount itself.
  const exposed = revealing.find((path) => shown.some(({ source }) => source === realPathOf(path)));
  if (exposed) throw new UsageError(`--mount ${exposed} would show the workflow the expected answers`);
}
