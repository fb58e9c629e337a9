import type { Clip } from "../../sandbox/clipped.js";
import { runCommand } from "../commands.js";
import type { Call, Family } from "../define.js";
import { program } from "../needs.js";

const CLIP: Clip = { limit: 10_000, head: 3000, tail: 4000 };
/** The command comes on standard input, since an argument's length is limited. */
const BASH = ["bash", "--norc", "-c", 'eval "$(cat)"'];

export const tools: Family = {
  shell_run: {
    description:
      "Run a bash command in the sandbox, and get its output and exit code. Each call has a new shell, and its background processes end with it. Files in /workspace and /tmp stay.",
    parameters: {
      text: "The command",
      conda_env: "A conda environment to run it in",
      cwd: "Default /workspace",
    },
    needs: [program("bash")],
    async run({ text, conda_env, cwd }, call) {
      const argv = conda_env ? [...(await condaRun(call)), "-n", conda_env, ...BASH] : BASH;
      const { stdout, stderr, code, problem, shown } = await runCommand(call, {
        argv,
        cwd,
        input: text,
        clip: CLIP,
      });
      const output = stdout.add(stderr);
      return {
        output: shown(output.text),
        returncode: code,
        ...(problem && { error: `the command ${problem}` }),
        ...(output.isCut && { warning: "the output was long, so its middle is left out" }),
      };
    },
  },
};

async function condaRun(call: Call): Promise<string[]> {
  const sandbox = await call.sandbox();
  const micromamba = await sandbox.which("micromamba");
  if (micromamba) return [micromamba, "run"];
  const conda = (await sandbox.which("conda")) ?? (await sandbox.which("/opt/miniconda3/bin/conda"));
  if (!conda) throw new Error("conda_env is set, but the sandbox has neither micromamba nor conda");
  return [conda, "run", "--no-capture-output"];
}
