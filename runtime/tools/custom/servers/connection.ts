import { ProtocolError, SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import { LostResult, messageOf, timerMs, withinTime, type ValueMap } from "../../../core/index.js";
import { warn, type ToolboxOptions } from "../../toolbox.js";
import type { LockedTool, Server } from "../definitions.js";
import { callTool, listTools, type Listing } from "./listing.js";
import { isUnauthorized, SignInLost } from "./oauth.js";
import { readReply, type Reply } from "./reply.js";
import { causeOf, Session } from "./session.js";
import { SettingExpander } from "./settings.js";

const MAX_ERROR_LENGTH = 4000;

export type ConnectionOptions = Pick<ToolboxOptions, "env" | "sourceFolder" | "notify" | "warn">;

/** A server, reached when it is first needed and again if it is lost. Nothing that it returns or throws holds a secret. */
export class Connection {
  private readonly variables: SettingExpander;
  private session: Promise<Session> | undefined;
  /** Lost sessions stay until the end, since other calls on them may still be waiting for their own answer. */
  private readonly lost: Session[] = [];
  private isClosed = false;

  constructor(
    private readonly server: Server,
    private readonly options: ConnectionOptions,
  ) {
    this.variables = new SettingExpander(options.env);
  }

  /** The tools that the program takes from the server. */
  async listTools(): Promise<Listing> {
    const { name: server, only } = this.server;
    try {
      const { tools, notes } = await this.attempt(({ client }) => listTools(client));
      const taken = tools.filter(({ name }) => only?.includes(name) ?? true);
      return { tools: taken.map((tool) => this.variables.maskValue(tool, true)), notes };
    } catch (error) {
      throw new Error(`the MCP server \`${server}\` cannot be used: ${messageOf(error)}`, { cause: error });
    }
  }

  async call(tool: LockedTool, given: ValueMap, signal?: AbortSignal): Promise<Reply> {
    const { value, ...rest } = readReply(
      await this.request(tool, given, signal),
      tool.outputSchema !== undefined,
    );
    return { ...rest, value: this.variables.maskValue(value) };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const last = await this.session?.catch(() => undefined);
    await Promise.all([...this.lost, last].map(async (session) => await session?.close()));
  }

  private async request(tool: LockedTool, given: ValueMap, outer?: AbortSignal): Promise<ValueMap> {
    const { timeoutSeconds, maxSeconds } = this.server;
    const cancelled = (why: string): Error =>
      new Error(`the call ${why} and was cancelled; it may still have acted`);
    const tooLong = (): Error => cancelled(`took more than ${maxSeconds} s (the server's \`max_time\`)`);
    // Only a call with a listener asks the server for progress.
    const options = { timeout: timerMs(timeoutSeconds), resetTimeoutOnProgress: true, onprogress: () => {} };
    return await this.attempt(({ client }) =>
      // The SDK's `maxTotalTimeout` is checked only when progress comes, and does not cancel the call.
      withinTime(maxSeconds, tooLong, outer, (signal) =>
        callTool(client, tool, given, { ...options, signal }).catch((error: unknown) => {
          if (!(error instanceof SdkError) || error.code !== SdkErrorCode.RequestTimeout) throw error;
          throw cancelled(`was silent for ${timeoutSeconds} s (the server's \`timeout\`)`);
        }),
      ),
    );
  }

  /** A request is sent again only if the server said that it did nothing with it. */
  private async attempt<T>(request: (session: Session) => Promise<T>, mayRepeat: boolean = true): Promise<T> {
    let session: Session | undefined;
    try {
      session = await this.current();
      return await request(session);
    } catch (error) {
      if (mayRepeat && session?.expiresWith(error)) return await this.attempt(request, false);
      const message = this.variables
        .mask(session?.explain(error) ?? messageOf(error))
        .slice(0, MAX_ERROR_LENGTH);
      if (error instanceof SignInLost || causeOf(error) instanceof SignInLost) throw new SignInLost(message);
      const wasRefused = error instanceof ProtocolError || isUnauthorized(error);
      throw session && !wasRefused ? new LostResult(message) : new Error(message);
    }
  }

  /** Calls that find the session gone at the same time share one new one. */
  private current(): Promise<Session> {
    const open = async (): Promise<Session> => {
      if (this.isClosed) throw new Error("the run has ended");
      return await Session.open(this.server.address, this.variables, this.options);
    };
    const renew = (session: Session): Session | Promise<Session> => {
      if (!session.isLost) return session;
      const { name } = this.server;
      warn(this.options, `the MCP server \`${name}\` was lost; connecting again, without its earlier state`);
      this.lost.push(session);
      return open();
    };
    return (this.session = this.session?.then(renew, open) ?? open());
  }
}
