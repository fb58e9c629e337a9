import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { getDefaultEnvironment } from "@modelcontextprotocol/sdk/client/stdio.js";
import { deserializeMessage, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import spawn from "cross-spawn";
import { exactJson } from "../../../core/index.js";
import { atExit } from "../../../sandbox/at-exit.js";
import { withBareIntegers } from "./wire.js";

const HAS_GROUPS = process.platform !== "win32";
/** How long a server is given after the end of its input, and again after SIGTERM. */
const GRACE_MS = 1000;
const LONGEST_MESSAGE = 10 * 2 ** 20;
const LOG_LINES = 8;
const LOG_LINE_LENGTH = 500;

export interface Program {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string;
}

/**
 * MCP over a program's standard input and output. The SDK's transport ends only the process that it started, and the
 * server behind an `npx` or a script would outlive that and keep the run waiting. This one ends the process group.
 */
export class ProcessTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  private child?: ChildProcess;
  private ended: Promise<unknown> = Promise.resolve();
  private cause?: string;
  private readonly log: string[] = [];
  /** Bytes since the end of the last line. */
  private unread = 0;

  /** `mask` is applied to a line of the log before it is cut short, which could leave half a secret. */
  constructor(
    private readonly program: Program,
    private readonly mask: (text: string) => string,
  ) {}

  /** Why the server is gone, with the last of what it wrote. Nothing while it runs. */
  get epitaph(): string | undefined {
    const ending = this.log.length > 0 ? ", after writing:" : "";
    return this.cause && [`the server ${this.cause}${ending}`, ...this.log].join("\n  ");
  }

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.program;
    const child = spawn(command, args, {
      cwd,
      env: { ...getDefaultEnvironment(), ...env },
      detached: HAS_GROUPS,
      windowsHide: true,
    });
    await once(child, "spawn");
    this.child = child;
    const kill = (): void => this.signal("SIGKILL");
    const forgetExit = atExit(kill);
    child.on("error", () => {}).on("exit", kill);
    this.ended = new Promise<void>((resolve) =>
      child.on("close", (status, signal) => {
        forgetExit();
        this.cause ??= signal ? `was ended by ${signal}` : `exited with the status ${status}`;
        this.onclose?.();
        resolve();
      }),
    );
    child.stdin?.on("error", () => {});
    child.stdout?.on("data", (chunk: Buffer) => this.count(chunk));
    if (child.stdout) createInterface(child.stdout).on("line", (line) => this.read(line));
    if (child.stderr) createInterface(child.stderr).on("line", (line) => this.remember(line));
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.child?.stdin?.write(withBareIntegers(serializeMessage(message)));
  }

  async close(): Promise<void> {
    const { child } = this;
    child?.stdin?.end();
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      if (await Promise.race([this.ended.then(() => true), sleep(GRACE_MS, false, { ref: false })])) return;
      this.signal(signal);
    }
    // A daemon that the server started may still hold these.
    child?.stdout?.destroy();
    child?.stderr?.destroy();
    await this.ended;
  }

  private read(line: string): void {
    this.unread = 0;
    let message: JSONRPCMessage;
    try {
      message = deserializeMessage(exactJson(line));
    } catch {
      // Many servers print a banner among their messages.
      return;
    }
    this.onmessage?.(message);
  }

  private count(chunk: Buffer): void {
    if ((this.unread += chunk.length) <= LONGEST_MESSAGE) return;
    this.cause ??= "sent a message of over 10 MB";
    this.signal("SIGKILL");
  }

  private remember(line: string): void {
    if (line.trim() === "" || /^\s+at /.test(line)) return;
    if (this.log.push(this.mask(line).slice(0, LOG_LINE_LENGTH)) > LOG_LINES) this.log.shift();
  }

  private signal(signal: NodeJS.Signals): void {
    const pid = this.child?.pid;
    try {
      if (pid !== undefined) process.kill(HAS_GROUPS ? -pid : pid, signal);
    } catch {
      // Nothing of it is left.
    }
  }
}
