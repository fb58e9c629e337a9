/** `spexc/runtime/tools/custom/python`: the functions of a chatbot's `.py` files, in one process that all conversations share. */

import { spawn, type ChildProcessByStdio } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import pLimit from "p-limit";
import {
  messageOf,
  numberIn,
  timerMs,
  type ToolError,
  type ToolSpec,
  type Value,
} from "../../../core/index.js";
import { warn, type OpenToolbox, type ToolboxOptions } from "../../toolbox.js";
import { extend } from "../extend.js";
import { WORKER } from "./worker.js";

const DEFAULT_SECONDS = 60;
const MAX_ANSWER_LENGTH = 1_000_000;

export interface PythonFile {
  /** Seen from the program's folder. */
  readonly location: string;
  readonly text: string;
  readonly functions: readonly ToolSpec[];
}

/** `isData` marks text that stands for something else, such as a date, and so is no reply. */
type Answer = { returned: Value; printed: string; isData?: true } | ToolError;

export function withPython(files: readonly PythonFile[], base?: OpenToolbox): OpenToolbox {
  return (options) => {
    // Existing files expect one call at a time, on one thread.
    const serially = pLimit(1);
    let worker: Worker | undefined;
    const ready = async (): Promise<Worker> => {
      if (worker?.isAlive) return worker;
      if (worker) warn(options, "Python had stopped; loading its files again, without their earlier state");
      worker = new Worker(options);
      const answer = await worker.ask({ files });
      if (!("error" in answer)) return worker;
      worker.stop();
      throw new Error(`a Python file failed while it was loaded: ${answer.error}`);
    };
    return extend(base?.(options), [
      {
        tools: files.flatMap(({ functions }) =>
          functions.map((spec) => ({ spec: { ...spec, onlyWhenNamed: true } })),
        ),
        isUnchecked: true,
        start: async () => void (await serially(ready)),
        call: ({ spec: { name } }, given, signal) =>
          serially(async () => {
            signal?.throwIfAborted();
            const answer = await (await ready()).ask({ name, arguments: given });
            return "error" in answer ? answer : { value: answer };
          }),
        close: async () => worker?.stop(),
      },
    ]);
  };
}

class Worker {
  isAlive = true;
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;
  private readonly lines: AsyncIterator<string>;
  private readonly started: Promise<unknown>;
  private readonly seconds: number;

  constructor({ env, sourceFolder }: ToolboxOptions) {
    const python = env["SPEXC_PYTHON"] || (process.platform === "win32" ? "python" : "python3");
    this.seconds = numberIn(env["SPEXC_FUNCTION_TIMEOUT"] ?? null) || DEFAULT_SECONDS;
    this.child = spawn(python, ["-B", "-X", "utf8", "-c", WORKER], {
      env,
      cwd: sourceFolder,
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.child.on("exit", () => (this.isAlive = false)).stdin.on("error", () => {});
    this.lines = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
    this.started = once(this.child, "spawn").catch((error: unknown) => {
      this.isAlive = false;
      throw new Error(`Python cannot be started (${messageOf(error)}). Install it, or set SPEXC_PYTHON`);
    });
  }

  async ask(request: object): Promise<Answer> {
    await this.started;
    let hasTimedOut = false;
    const timer = setTimeout(() => ((hasTimedOut = true), this.stop()), timerMs(this.seconds));
    this.child.stdin.write(`${JSON.stringify(request)}\n`);
    const line = await this.lines.next().finally(() => clearTimeout(timer));
    if (!line.done)
      return line.value.length > MAX_ANSWER_LENGTH
        ? { error: `its result is longer than ${MAX_ANSWER_LENGTH} characters`, outcome: "done" }
        : JSON.parse(line.value);
    this.stop();
    return {
      error: hasTimedOut
        ? `it took more than ${this.seconds} s (SPEXC_FUNCTION_TIMEOUT), and may still have acted`
        : "Python stopped",
      outcome: "unknown",
    };
  }

  stop(): void {
    this.isAlive = false;
    this.child.kill("SIGKILL");
  }
}
