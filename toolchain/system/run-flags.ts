import type { Flags } from "../../runtime/hosts/cli/flags.js";
import type { SandboxKind } from "../../runtime/sandbox/sandbox.js";

/** The flags of `eval`, `serve` and `worker` that mean the same as a bundle's. */
export interface RunFlags extends Pick<Flags, "mount" | "image" | "replies" | "temperature"> {
  readonly sandbox?: SandboxKind;
  readonly allowNetwork?: boolean;
  readonly allowHost?: string[];
  readonly budgetUsd?: string;
  readonly budgetTokens?: string;
  readonly budgetCalls?: string;
}

/** The flags under a bundle's names, so that the same code reads them. */
export function asBundleFlags(flags: RunFlags): Flags {
  return Object.fromEntries(Object.entries(flags).map(([name, value]) => [kebabCase(name), value]));
}

export function kebabCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
