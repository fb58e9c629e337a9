import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  ProtocolError,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../../core/index.js";
import type { ToolboxOptions } from "../../toolbox.js";
import type { Address, HttpAddress } from "../definitions.js";
import { withTokens } from "./oauth.js";
import { ProcessTransport } from "./process-transport.js";
import { asWritten, type SettingExpander } from "./settings.js";
import { exactFetch } from "./wire.js";

/** `npx` may have to download the server first, so a short `timeout` for calls does not apply to the start. */
export const START_MS = 120_000;
const TERMINATE_MS = 2000;
/** What a server answers to a handshake of another version of the protocol. */
const OTHER_PROTOCOL = [400, 404, 405];
/** The first version that has no `initialize`. */
const CURRENT_PROTOCOL = { mode: { pin: "2026-07-28" } };

/** One connection to a server, from its handshake to its end. */
export class Session {
  readonly client: Client;
  isLost = false;

  private constructor(
    private readonly transport: Transport,
    versionNegotiation?: typeof CURRENT_PROTOCOL,
  ) {
    this.client = new Client({ name: "spexc", version: "1" }, { versionNegotiation, logger: {} });
    // oxlint-disable-next-line unicorn/prefer-add-event-listener -- The client is no event target.
    this.client.onclose = () => void (this.isLost = true);
  }

  static async open(
    address: Address,
    variables: SettingExpander,
    { env, sourceFolder = "" }: Pick<ToolboxOptions, "env" | "sourceFolder">,
  ): Promise<Session> {
    if (address.kind === "stdio") return await Session.start(address, variables, sourceFolder);
    const url = urlOf(address, variables);
    const fetch = exactFetch(env);
    const options = {
      requestInit: { headers: variables.expandAll(address.headers) },
      ...(hasOwnKey(address) ? { fetch } : withTokens(fetch, url, address.oauth, variables, env)),
    };
    return await Session.negotiate(() => new StreamableHTTPClientTransport(url, options)).catch(
      (error: unknown) => {
        if (!OTHER_PROTOCOL.includes(statusOf(causeOf(error)))) throw error;
        return new Session(new SSEClientTransport(url, options)).connect().catch(() => Promise.reject(error));
      },
    );
  }

  /** The older handshake goes first, since some older servers exit or stay silent on a request that they do not know. */
  private static async negotiate(open: () => Transport): Promise<Session> {
    try {
      return await new Session(open()).connect();
    } catch (error) {
      const cause = causeOf(error);
      if (!(cause instanceof ProtocolError) && !OTHER_PROTOCOL.includes(statusOf(cause))) throw error;
      return await new Session(open(), CURRENT_PROTOCOL).connect().catch(() => Promise.reject(error));
    }
  }

  /** `home` is the entry file's folder. */
  private static async start(
    address: Address & { kind: "stdio" },
    variables: SettingExpander,
    home: string,
  ): Promise<Session> {
    // A bundle may run far from its sources, where a module's folder does not exist.
    const folder = [resolve(home, address.folder)].find((path) => existsSync(path)) ?? resolve(home);
    const cwd = resolve(folder, variables.expand(address.cwd ?? []));
    if (!existsSync(cwd)) throw new Error(`there is no folder ${cwd} to start it in`);
    const program = {
      command: variables.expand(address.command),
      // In `--token ${NAME}`, the argument before says what the value is.
      args: address.args.map((each, index) =>
        variables.expand(each, asWritten(address.args[index - 1] ?? []).match(/^-.*/)?.[0]),
      ),
      env: variables.expandAll(address.env),
      cwd,
    };
    const open = (): Transport => new ProcessTransport(program, (text) => variables.mask(text));
    return await Session.negotiate(open).catch((error: unknown) => {
      if (!/^spawn .* ENOENT/.test(messageOf(error))) throw error;
      throw new Error(`there is no program \`${asWritten(address.command)}\` on the PATH or in ${cwd}`);
    });
  }

  /** Marks the session as lost if the error says that the server has forgotten it, and so did nothing with the request. */
  expiresWith(error: unknown): boolean {
    const hasExpired = this.transport.sessionId !== undefined && statusOf(error) === 404;
    this.isLost ||= hasExpired;
    return hasExpired;
  }

  /** An error's message, with what else is known about its cause. */
  explain(error: unknown): string {
    if (statusOf(error) > 0)
      return `HTTP ${statusOf(error)}: ${messageOf(error).replace(/^.*?endpoint: /, "")}`;
    if (error instanceof AggregateError) return messageOf(error.errors[0]);
    return (this.transport instanceof ProcessTransport && this.transport.exitReport) || messageOf(error);
  }

  async close(): Promise<void> {
    if (this.transport instanceof StreamableHTTPClientTransport) {
      const terminated = this.transport.terminateSession().catch(() => {});
      await Promise.race([terminated, sleep(TERMINATE_MS, undefined, { ref: false })]);
    }
    await this.client.close();
  }

  private async connect(): Promise<this> {
    try {
      // The SDK's own time-out leaves out the opening of a legacy stream.
      const timeout = sleep(START_MS, undefined, { ref: false }).then(() => {
        throw new Error(`it did not answer within ${START_MS / 1000} s`);
      });
      await Promise.race([this.client.connect(this.transport, { timeout: 2 * START_MS }), timeout]);
      return this;
    } catch (error) {
      const message = this.explain(error);
      await this.close();
      throw new Error(message, { cause: error });
    }
  }
}

export function urlOf(address: HttpAddress, variables: SettingExpander): URL {
  const written = variables.expand(address.url);
  if (!/^https?:\/\//i.test(written) || !URL.canParse(written))
    throw new Error(`${asWritten(address.url)} is not an http or https URL`);
  return new URL(written);
}

export function hasOwnKey({ headers }: HttpAddress): boolean {
  return Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
}

function statusOf(error: unknown): number {
  return error instanceof SdkHttpError ? error.status : 0;
}

export function causeOf(error: unknown): unknown {
  return error instanceof Error ? error.cause : undefined;
}
