import { execute } from "../../../../sandbox/execute.js";
import type { Sandbox } from "../../../../sandbox/sandbox.js";
import { FAMILIES, type FamilyEntry } from "../../../../tools/families.js";
import type { Toolbox, ToolboxOptions } from "../../../../tools/toolbox.js";
import { NotRelocatableError } from "./not-relocatable.js";

const FAMILY_OF = new Map<string, FamilyEntry>(
  Object.values(FAMILIES).flatMap((family) => family.tools.map((name) => [name, family])),
);

/** /tmp is also the home folder, where programs leave caches and empty folders for settings that no later call needs. */
const FIND_LEFTOVERS =
  "find /tmp /dev/shm -mindepth 1 -name .cache -prune -o ( ! -type d -o ! -path */.* ) -print";
const FIND_SECONDS = 60;

/** A built-in tool whose work is done in the sandbox, by processes that end with the call. */
export function isCommand(tool: string): boolean {
  const family = FAMILY_OF.get(tool);
  return family?.usesSandbox === true && !family.keepsProcesses;
}

/** Tracks a toolbox's calls, to know whether its next command could touch anything but the workspace. */
export class Confinement {
  /** A function or an MCP server of the program's may keep a file open from its start, and a merge replaces files. */
  hasOwnTools = false;
  private processes = 0;
  private leftovers: Promise<boolean> | undefined;

  constructor(
    readonly toolbox: Toolbox,
    readonly options: ToolboxOptions,
  ) {}

  /** A host lists the tools before its first call. */
  readonly list: Toolbox["list"] = async () => {
    const specs = await this.toolbox.list();
    this.hasOwnTools = specs.some(({ name }) => !FAMILY_OF.has(name));
    return specs;
  };

  readonly call: Toolbox["call"] = async (request, ...rest) => {
    const family = FAMILY_OF.get(request.name);
    if (family?.usesSandbox) this.processes += 1;
    try {
      return await this.toolbox.call(request, ...rest);
    } finally {
      if (isCommand(request.name)) this.processes -= 1;
      if (family?.usesSandbox) this.leftovers = undefined;
    }
  };

  /** Describes the sandbox, so that two workers can compare theirs. Throws `NotRelocatableError` if the tool cannot move. */
  async describe(tool: string): Promise<string> {
    const { allowNetwork, mounts = [], sandboxConfig = {} } = this.options;
    if (allowNetwork) throw new NotRelocatableError("they may reach the network");
    if (mounts.some(({ isWritable }) => isWritable))
      throw new NotRelocatableError("they may write to a mount");
    if (sandboxConfig.container) throw new NotRelocatableError("they run in a container of yours");
    const sandbox = await this.toolbox.sandboxOf?.(tool);
    if (!sandbox) throw new NotRelocatableError(`${tool} cannot work on every worker`);
    if (sandbox.kind === "none") throw new NotRelocatableError("they have no sandbox");
    this.checkIdle();
    if (await (this.leftovers ??= hasLeftovers(sandbox)))
      throw new NotRelocatableError("they keep files in /tmp");
    return JSON.stringify([sandbox.kind, sandboxConfig, mounts.map(({ name, source }) => [name, source])]);
  }

  /** A running process could lose its writes to a file that is replaced, or swap a folder for a link meanwhile. */
  checkIdle(): void {
    if (this.processes > 0)
      throw new NotRelocatableError("a terminal, a browser or another command is running");
  }
}

async function hasLeftovers(sandbox: Sandbox): Promise<boolean> {
  const { stdout, code } = await execute(sandbox, { argv: FIND_LEFTOVERS.split(" "), seconds: FIND_SECONDS });
  if (code === 127) throw new NotRelocatableError("the sandbox has no `find`");
  return code !== 0 || stdout.text !== "";
}
