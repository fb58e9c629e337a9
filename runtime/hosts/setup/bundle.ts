import { resolve, type Definition, type SandboxConfig } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import type { OpenToolbox } from "../../tools/toolbox.js";
import { environmentOf } from "../run/variables.js";

/** What the compiler puts into a bundle beside the workflow. */
export interface Bundle {
  readonly bundleUrl: string;
  /** Present only if the program can use a tool. */
  readonly openToolbox?: OpenToolbox;
  /** The entry file's, if it sets up the sandbox. */
  readonly config?: Definition["config"];
}

export function sandboxConfigOf(
  { config = {} }: Pick<Bundle, "config">,
  env: Env,
): SandboxConfig | undefined {
  return resolve(config, environmentOf(env)).sandbox;
}
