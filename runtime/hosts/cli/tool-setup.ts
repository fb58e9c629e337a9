import { dirname } from "node:path";
import type { Toolbox } from "../../tools/toolbox.js";
import type { Bundle } from "./bundle.js";
import type { Env } from "./environment.js";
import { choiceFlag, type Flags } from "./flags.js";
import type { Progress } from "./progress.js";

/** The run's tools, as the command line sets them up. Nothing for a program that can use none. */
export function openTools(
  bundle: Bundle,
  flags: Flags,
  env: Env,
  progress: Progress,
  workspace: string,
): Toolbox | undefined {
  return bundle.openToolbox?.({
    workspace,
    env,
    sandbox: choiceFlag(flags, "sandbox", ["docker", "bubblewrap", "none"]),
    allowNetwork: flags["allow-network"] === true,
    sourceFolder: dirname(flags.source ?? ""),
    notify: (message) => progress.say(message),
  });
}
