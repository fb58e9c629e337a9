import { resolve, type Definition } from "../../core/index.js";
import type { FunctionTool, LockedServer } from "../../tools/custom/definitions.js";
import { withModules } from "../../tools/custom/functions/modules.js";
import { openToolbox } from "../../tools/index.js";
import type { OpenToolbox } from "../../tools/toolbox.js";
import type { Options } from "./options.js";

interface OwnTools {
  readonly servers?: readonly LockedServer[];
  readonly functions?: readonly FunctionTool[];
}

/** The tools that the program's bundle would hold, from the installed package. Nothing if it uses none. */
export async function toolboxFor(
  definition: Definition,
  { functions: modules = [] }: Options,
): Promise<OpenToolbox | undefined> {
  // The core cannot name these types, but the compiler has written the data from them.
  const { servers = [], functions = [] }: OwnTools = definition.ownTools?.() ?? {};
  const own = [...servers.flatMap(({ tools }) => tools), ...functions].map(({ spec }) => spec.name);
  // A program's tools do not depend on any variable.
  const { tools = [], anyTool } = resolve(definition.needs ?? {}, { env: () => "", optionalEnv: () => "" });
  const only = anyTool ? undefined : tools.filter((name) => !own.includes(name));

  let open: OpenToolbox | undefined =
    only?.length === 0 ? undefined : (options) => openToolbox(options, only);
  if (servers.length > 0)
    open = (await import("../../tools/custom/servers/index.js")).withServers(servers, open);
  return functions.length > 0 ? withModules(functions, modules, open) : open;
}
