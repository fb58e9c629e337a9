import { basename, dirname, parse } from "node:path";
import { UsageError } from "../exit.js";
import type { Flags } from "./flags.js";

const INEFFECTIVE = [
  ["plan-revision-max-steps", "there is no plan revision"],
  ["mcp-url", "the built-in tools need no server. List other servers under `mcp_servers`"],
  ["mcp-timeout", "there is no tool server to wait for"],
] as const;

/** Translates AgentSPEX's remaining flags, and warns about those that have no effect. */
export function translateFlags(flags: Flags, program: string, warn: (message: string) => void): Flags {
  if (flags.mode === "loop")
    throw new UsageError("--mode loop is not supported: it started a chat agent, not a workflow");
  const file = flags["workflow-file"];
  if (file !== undefined && parse(file).name !== parse(program).name)
    throw new UsageError(`this is ${basename(program)}. To run another workflow: spexc run ${file}`);
  for (const [name, reason] of INEFFECTIVE)
    if (flags[name] !== undefined) warn(`--${name.replaceAll("-", "_")} has no effect: ${reason}`);
  const named = flags["checkpoint-path"] ?? flags["trace-path"];
  if (named === undefined) return flags;
  const runDir = flags["run-dir"] ?? dirname(named);
  warn(`the journal in ${runDir} is both the checkpoint and the trace, so ${named} is not written`);
  return { ...flags, "run-dir": runDir };
}
