import { hash } from "node:crypto";
import { posix } from "node:path";
import type { Clip } from "../../sandbox/clipped.js";
import { runCommand } from "../commands.js";
import type { Call, Family, Result } from "../define.js";
import { program } from "../needs.js";

const DEFAULT_SECONDS = 30;
const TIMEOUT = `In seconds (default ${DEFAULT_SECONDS})`;
const CLIP: Clip = { limit: 50_000, head: 20_000, tail: 20_000 };

export const tools: Family = {
  execute_python_code: {
    description: "Run Python code in the sandbox, in a new process, and get what it prints.",
    parameters: {
      timeout: TIMEOUT,
      parent: "The folder to run it in (default /workspace)",
      filename: "The name to save it under",
      save_to_file: "Keep the code as a file in that folder",
    },
    needs: [program("python3")],
    async run({ code, timeout, parent = ".", filename, save_to_file = filename !== undefined }, call) {
      const cwd = call.workspace.makeFolder(parent);
      if (!save_to_file) return await python(call, ["-"], { cwd, timeout, input: code });
      // A name from the code is the same in every run, and differs between branches.
      const name = filename ?? `script_${hash("sha256", code).slice(0, 8)}.py`;
      const { path } = call.workspace.write(posix.resolve(cwd, name), code);
      return { ...(await python(call, [path], { cwd, timeout })), file_path: path };
    },
  },

  execute_python_script: {
    description: "Run a Python file of the workspace in the sandbox, and get what it prints.",
    parameters: { timeout: TIMEOUT, cwd_path: "The folder to run it in (default /workspace)" },
    needs: [program("python3")],
    async run({ script_path, args = [], timeout, cwd_path }, call) {
      const path = call.workspace.resolve(script_path);
      if (call.workspace.kindOf(path) !== "file") throw new Error(`there is no file ${path}`);
      return await python(call, [path, ...args], { cwd: cwd_path, timeout });
    },
  },
};

async function python(
  call: Call,
  args: readonly string[],
  { timeout: seconds = DEFAULT_SECONDS, ...rest }: { cwd?: string; timeout?: number; input?: string },
): Promise<Result<"execute_python_code">> {
  const start = performance.now();
  const { stdout, stderr, code, problem, shown } = await runCommand(call, {
    argv: ["python3", ...args],
    seconds,
    clip: CLIP,
    ...rest,
  });
  return {
    stdout: shown(stdout.text),
    stderr: shown(stderr.text),
    return_code: code,
    // Whole seconds, so that the next request is the same when a quick script runs again.
    execution_time: Math.floor((performance.now() - start) / 1000),
    ...(problem && { error: `Python ${problem}` }),
  };
}
