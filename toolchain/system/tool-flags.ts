import type { SandboxKind } from "../../runtime/sandbox/sandbox.js";

/** Where tools run, and what they may reach. */
export interface ToolFlags {
  readonly sandbox?: SandboxKind;
  readonly mount?: string[];
  readonly allowNetwork?: boolean;
  readonly allowHost?: string[];
}
