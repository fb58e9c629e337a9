import { dirname } from "node:path";
import { messageOf } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { parseMounts, type Mount } from "../../sandbox/mounts.js";
import { SANDBOX_KINDS } from "../../sandbox/sandbox.js";
import type { ToolboxOptions } from "../../tools/toolbox.js";
import { UsageError } from "../exit.js";
import { sandboxConfigOf, type Bundle } from "../setup/bundle.js";
import { privatePathsOf } from "../setup/private-paths.js";
import { choiceFlag, type Flags } from "./flags.js";

/** The options of a run's tools that the flags decide. `hidden` lists more paths that tools must not see. */
export function toolOptions(
  bundle: Bundle,
  flags: Flags,
  env: Env,
  hidden: readonly string[],
): Omit<ToolboxOptions, "workspace" | "notify"> {
  const { image } = flags;
  const config = sandboxConfigOf(bundle, env);
  return {
    env,
    sandbox: choiceFlag(flags, "sandbox", SANDBOX_KINDS),
    sandboxConfig: image === undefined ? config : { ...config, image },
    secrets: [...privatePathsIn(flags), ...hidden],
    allowNetwork: flags["allow-network"] === true,
    allowedHosts: flags["allow-host"],
    sourceFolder: dirname(flags.source ?? ""),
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
