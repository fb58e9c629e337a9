import { mkdirSync } from "node:fs";
import { builtInTools } from "../../runtime/tools/built-in.js";
import { FAMILIES } from "../../runtime/tools/families.js";
import { NO_ENGINE } from "./processes.js";
import { project } from "./project.js";

export const SOURCE_FAMILIES = Object.fromEntries(
  Object.keys(FAMILIES).map((name) => [name, () => import(`../../runtime/tools/families/${name}.ts`)]),
);

/** The built-in tools, from source, on a project whose `workspace/` holds these files. `context` is vitest's. */
export function toolbox(context, files: Record<string, string | Buffer> = {}, options = {}) {
  const folder = project(context);
  mkdirSync(folder.path("workspace"));
  for (const [name, text] of Object.entries(files)) folder.write(`workspace/${name}`, text);
  const notices = [];
  const tools = builtInTools({
    families: SOURCE_FAMILIES,
    sandboxes: () => import("../../runtime/sandbox/index.js"),
  })({
    workspace: folder.path("workspace"),
    allowNetwork: false,
    notify: (message) => notices.push(message),
    ...options,
    env: { PATH: process.env.PATH, ...NO_ENGINE, ...options["env"] },
  });
  context.onTestFinished(() => tools.close());
  const call = (name, given = {}, signal?) =>
    tools.call({ name, arguments: given }, signal, { step: { id: "1", kind: "task" } });
  return {
    tools,
    folder,
    notices,
    call,
    read: (name) => folder.read(`workspace/${name}`),
    /** The value of a call that must succeed. */
    value: async (name, given = {}) => {
      const result = await call(name, given);
      if ("error" in result) throw new Error(`${name} failed: ${result.error}`);
      return result.value;
    },
    /** The message of a call that must fail. */
    error: async (name, given = {}) => {
      const result = await call(name, given);
      if (!("error" in result)) throw new Error(`${name} gave ${JSON.stringify(result.value)}`);
      return result.error;
    },
  };
}
