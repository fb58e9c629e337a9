/** `spexc/runtime/tools/custom/servers`: the tools of a program's `mcp_servers`. */

import { Interruption, show, toJson, type ToolResult, type ValueMap } from "../../../core/index.js";
import { startOf } from "../../../sandbox/clipped.js";
import {
  startWith,
  warn,
  type Caller,
  type Content,
  type OpenToolbox,
  type ToolboxOptions,
} from "../../toolbox.js";
import type { LockedServer, ServerTool } from "../definitions.js";
import { extend, type ToolSource } from "../extend.js";
import { resultProblems } from "../validate.js";
import { Connection } from "./connection.js";
import { describeDrift, driftBetween, type Drift } from "./drift.js";
import { SignInLost } from "./oauth.js";
import type { Binary } from "./reply.js";
import { bareInteger } from "./wire.js";

const EXCERPT_LENGTH = 2000;
const ADVICE = "Run `spexc lock`, review what it changes, and build again.";

export function withServers(servers: readonly LockedServer[], base?: OpenToolbox): OpenToolbox {
  return (options) =>
    extend(
      base?.(options),
      servers.map((server) => new ServerTools(server, options)),
    );
}

/** A model is offered the tools as they were locked, so a server cannot change a request without the author's review. */
class ServerTools implements ToolSource<ServerTool> {
  readonly tools: readonly ServerTool[];
  readonly longInteger = bareInteger;
  private readonly connection: Connection;
  private drift: Promise<readonly Drift[]> | undefined;

  constructor(
    private readonly server: LockedServer,
    private readonly options: ToolboxOptions,
  ) {
    this.tools = server.tools;
    this.connection = new Connection(server, options);
  }

  async start(named: readonly ServerTool[]): Promise<void> {
    await (this.drift ??= this.compare(named));
  }

  async call(tool: ServerTool, given: ValueMap, signal?: AbortSignal, caller?: Caller): Promise<ToolResult> {
    const { spec, locked, returns } = tool;
    const drift = await (this.drift ??= this.compare([]));
    const broken = drift.find((each) => each.breaks && each.tool === locked.name);
    if (broken) return { error: `not run: since the lock file was written, the tool ${broken.change}` };

    const files = caller?.files;
    const { value, isError, images, binaries } = await this.connection
      .call(locked, files?.onHost(given) ?? given, signal)
      .catch((error: unknown) => {
        // A model would answer without its tool, and the run would count as done.
        if (!(error instanceof SignInLost) || caller?.step.kind === "tool") throw error;
        throw new Interruption(
          `the MCP server \`${this.server.name}\` has refused \`${spec.name}\`, which did nothing and is safe to repeat: ${error.message}`,
        );
      });
    const { maxResultLength } = this.server;
    if (isError) return { error: startOf(show(value), maxResultLength) || "the server gave no reason" };
    const text = typeof value === "string" ? value : toJson(value, { ensureAscii: false });
    if (text.length > maxResultLength) {
      const excerpt = startOf(text, Math.min(EXCERPT_LENGTH, maxResultLength));
      return {
        error: `the tool ran, but its result has ${text.length} characters, and the server's \`max_result_length\` is ${maxResultLength}. It starts: ${excerpt}`,
        outcome: "done",
      };
    }
    // The tool has already run, so its result is kept. Emitted code checks each part of it where that is used.
    const problems = resultProblems(returns, value);
    if (problems)
      warn(this.options, `the result of \`${spec.name}\` does not fit its output schema: ${problems}`);
    // A model sees the images as they are, and a result with a declared type keeps to it.
    if (files && caller.fullOutput && binaries.length > 0 && !returns) {
      const kept = binaries.map((binary, index) =>
        files.keep(contentOf(binary, `${spec.name}-${index + 1}`)),
      );
      return { value: { text, files: await Promise.all(kept) } };
    }
    return images.length > 0 ? { value, images } : { value };
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private async compare(named: readonly ServerTool[]): Promise<Drift[]> {
    const start = startWith(this.options);
    const reliedOn = this.tools.filter(({ unsafeStarts }) =>
      unsafeStarts?.some((all) => all.every((name) => start[name])),
    );
    const drift = driftBetween(
      this.tools.map(({ locked }) => locked),
      (await this.connection.listTools()).tools,
      reliedOn.map(({ locked }) => locked.name),
    );
    const report = `the MCP server \`${this.server.name}\` no longer matches its lock file:${describeDrift(drift)}\n${ADVICE}`;
    if (drift.some(({ tool, breaks }) => breaks && named.some(({ locked }) => locked.name === tool)))
      throw new Error(report);
    if (drift.length > 0) warn(this.options, report);
    return drift;
  }
}

function contentOf({ uri, mimeType: type, data }: Binary, fallback: string): Content {
  const name = /[^/]+\.\w+$/.exec(uri)?.[0] ?? `${fallback}.${/\w+$/.exec(type)?.[0] ?? "bin"}`;
  return { name, type, bytes: Buffer.from(data, "base64") };
}
