import { messageOf } from "../core/index.js";
import { openBubblewrap } from "./bubblewrap.js";
import { openHost } from "./none.js";
import type { Sandbox, SandboxKind, SandboxOptions } from "./sandbox.js";

const OPENERS: Record<SandboxKind, (options: SandboxOptions) => Promise<Sandbox>> = {
  bubblewrap: openBubblewrap,
  docker: () => Promise.reject(new Error("Docker is not supported")),
  none: openHost,
};

/** The sandbox of this kind, or else the best one that works. The host is never a fallback. */
export async function openSandbox(kind: SandboxKind | undefined, options: SandboxOptions): Promise<Sandbox> {
  const reasons: string[] = [];
  for (const candidate of kind ? [kind] : (["bubblewrap", "docker"] as const)) {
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
