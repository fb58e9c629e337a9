import type { Start, ToolSpec, ValueMap } from "../../core/index.js";

// What the compiler puts into a bundle about the tools that a program brings. None of it is secret.

export interface CustomTool {
  readonly spec: ToolSpec;
  /** A JSON Schema of the result. */
  readonly returns?: ValueMap;
}

export interface FunctionTool extends CustomTool {
  readonly exportName: string;
  /** What each of the function's parameters is given: one argument, the others as an object, or the abort signal. */
  readonly passing: readonly ({ readonly argument: string } | "arguments" | "signal")[];
}

export interface ServerTool extends CustomTool {
  readonly locked: LockedTool;
  /** If it is trusted only for lack of `openWorldHint`: with all that one of these lists, its text would have an unguarded flow. */
  readonly unsafeStarts?: readonly (readonly (keyof Start)[])[];
}

/** A server's tool as the lock file records it, under the protocol's own field names. */
export type LockedTool = {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: ValueMap;
  readonly outputSchema?: ValueMap;
  readonly readOnlyHint?: boolean;
  readonly idempotentHint?: boolean;
  readonly openWorldHint?: boolean;
};

/** Text whose `${NAME}`s are filled in when the server is reached. */
export type Setting = readonly (string | { readonly name: string; readonly fallback?: Setting })[];

export type Address =
  | {
      readonly kind: "stdio";
      readonly command: Setting;
      readonly args: readonly Setting[];
      readonly env: Readonly<Record<string, Setting>>;
      /** The folder of the file that declares the server, seen from the entry file's. */
      readonly folder: string;
      readonly cwd?: Setting;
    }
  | HttpAddress;

export interface HttpAddress {
  readonly kind: "http";
  readonly url: Setting;
  readonly headers: Readonly<Record<string, Setting>>;
  readonly oauth?: OAuthClient;
}

export interface OAuthClient {
  readonly grant: "authorization_code" | "client_credentials";
  readonly clientId?: Setting;
  readonly clientSecret?: Setting;
  /** The only authorization server that may be sent the secret. */
  readonly issuer?: Setting;
  readonly scope?: string;
  readonly redirectPort?: number;
}

export interface Server {
  readonly name: string;
  readonly address: Address;
  /** The tools to take, by the server's names. All of them, if absent. */
  readonly only?: readonly string[];
  /** How long a call may go without a sign of progress. */
  readonly timeoutSeconds: number;
  /** How long a call may take, however much progress it reports. */
  readonly maxSeconds: number;
  readonly maxResultLength: number;
}

export interface LockedServer extends Server {
  readonly tools: readonly ServerTool[];
}

export function isDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((item) => isDeeperThan(item, depth - 1));
}
