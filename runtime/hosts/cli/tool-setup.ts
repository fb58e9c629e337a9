import { dirname } from "node:path";
import { messageOf, resolve } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { parseMounts, type Mount } from "../../sandbox/mounts.js";
import { SANDBOX_KINDS } from "../../sandbox/sandbox.js";
import type { ToolboxOptions } from "../../tools/toolbox.js";
import { UsageError } from "../exit.js";
import { sandboxConfigOf, type Bundle } from "../setup/bundle.js";
import { privatePathsOf } from "../setup/private-paths.js";
import { choiceFlag, type Flags } from "./flags.js";
import type { Progress } from "./progress.js";

/** How the command line sets up a run's tools. */
export function toolOptions(
  bundle: Bundle,
  flags: Flags,
  env: Env,
  progress: Pick<Progress, "say">,
  workspace: string,
  mounts: readonly Mount[] | undefined,
): ToolboxOptions {
  return {
    workspace,
    env,
    sandbox: choiceFlag(flags, "sandbox", SANDBOX_KINDS),
    sandboxConfig: sandboxConfigOf(bundle, env),
    mounts,
    secrets: privatePathsIn(flags),
    allowNetwork: flags["allow-network"] === true,
    allowedHosts: flags["allow-host"],
    sourceFolder: dirname(flags.source ?? ""),
    notify: (message) => progress.say(message),
  };
}

/** `--image` overrides `config.sandbox.image`. */
export function withImage(bundle: Bundle, { image }: Flags): Bundle {
  if (image === undefined) return bundle;
  return {
    ...bundle,
    config: (run) => ({ sandbox: { ...resolve(bundle.config ?? {}, run).sandbox, image } }),
  };
}

export function mountsIn({ mount = [] }: Flags): Mount[] {
  try {
    return parseMounts(mount);
  } catch (error) {
    throw new UsageError(`--mount: ${messageOf(error)}`);
  }
}

export function privatePathsIn({ source = process.argv[1], replay, "run-dir": runDir }: Flags): string[] {
  return privatePathsOf(source, runDir, replay);
}
