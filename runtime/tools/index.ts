/** `spexc/runtime/tools`: the built-in tools. */

import { builtInTools } from "./built-in.js";
import { FAMILIES } from "./families.js";
import { installed } from "./installed.js";
import type { OpenToolbox } from "./toolbox.js";

export { builtInTools, installed };
export type * from "./toolbox.js";

/** Every family, for a host that runs from the installed package. A bundle lists its own. */
export const openToolbox: OpenToolbox = (options) =>
  builtInTools(Object.fromEntries(Object.keys(FAMILIES).map((name) => [name, installed(name)])))(options);
