import { messageOf } from "../core/index.js";
import { openBubblewrap } from "./bubblewrap.js";
import { openHost } from "./none.js";
import type { Sandbox, SandboxKind, SandboxOptions } from "./sandbox.js";

const OPENERS: Record<SandboxKind, (options: SandboxOptions) => Promise<Sandbox>> = {
  bubblewrap: openBubblewrap,
  docker: async (options) => (await import("./docker/index.js")).openDocker(options),
  none: openHost,
};

/**
 * The sandbox of this kind, or else the best one that works: bubblewrap starts far sooner, but only Docker has images.
 * The host is never a fallback.
 */
export async function openSandbox(kind: SandboxKind | undefined, options: SandboxOptions): Promise<Sandbox> {
  const asksForDocker = Boolean(options.image ?? options.container);
  if (asksForDocker && kind !== undefined && kind !== "docker")
    options.notify(`With --sandbox ${kind}, the image or container of config.sandbox is not used`);
  const only = kind ?? (asksForDocker ? "docker" : undefined);
  const reasons: string[] = [];
  for (const candidate of only ? [only] : (["bubblewrap", "docker"] as const)) {
    try {
      return await OPENERS[candidate](options);
    } catch (error) {
      reasons.push(messageOf(error));
    }
  }
  throw new Error(
    `there is no sandbox: ${reasons.join(", and ")}. \`--sandbox none\` runs the model's code on this machine, unconfined`,
  );
}
