import type { CustomTools } from "../../3-ir/custom-tools.js";

/** Where the launcher finds the bundled functions. */
export const FUNCTIONS_MODULE = "/.functions.ts";

export interface Launch {
  readonly imports: readonly string[];
  /** The code of the run's `OpenToolbox`, if the program uses any tool. */
  readonly toolbox?: string;
  /** Goes before the statement that runs the workflow. */
  readonly guard: string;
}

/** What the launcher adds for the program's own tools. `builtIn` is the code of the toolbox that they extend. */
export function launchWithCustomTools({ servers, files }: CustomTools, builtIn: string | undefined): Launch {
  const imports: string[] = [];
  let toolbox = builtIn;
  if (servers.length > 0) {
    imports.push('import { withServers } from "spexc/runtime/tools/custom/servers";');
    toolbox = `withServers(${data(servers.map(({ server }) => server))}, ${toolbox})`;
  }
  if (files.length === 0) return { imports, toolbox, guard: "" };
  imports.push(
    'import { isFunctionThread, serveFunctions, withFunctions } from "spexc/runtime/tools/custom/functions";',
  );
  return {
    imports,
    toolbox: `withFunctions(${data(files.flatMap(({ tools }) => tools))}, import.meta.url, ${toolbox})`,
    guard: `if (isFunctionThread) await serveFunctions(() => import(".${FUNCTIONS_MODULE}")); else `,
  };
}

/** As an object literal, a key called `__proto__` would mean something else. */
export function data(value: unknown): string {
  return `JSON.parse(${JSON.stringify(JSON.stringify(value))})`;
}
