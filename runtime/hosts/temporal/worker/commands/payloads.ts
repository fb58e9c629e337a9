import type { ToolResult, Value } from "../../../../core/index.js";
import type { Edits } from "./tree.js";

/** Its values are packed, here and in the reply. */
export interface CommandPayload {
  readonly tool: string;
  readonly arguments: Value;
  readonly isWhole?: boolean;
  /** The name of the payload that holds the workspace's version. */
  readonly workspace: string;
  readonly confinement: string;
}

export type CommandReply =
  | { readonly result: ToolResult; readonly edits: Edits }
  /** Why the owner must make the call itself. */
  | { readonly homebound: string };
