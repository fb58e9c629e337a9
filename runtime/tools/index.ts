/** `spexc/runtime/tools`: the built-in tools. */

import { builtInTools, type BuiltInTools, type FamilyModule } from "./built-in.js";
import { FAMILIES } from "./families.js";
import { installed } from "./installed.js";
import type { ToolboxOptions } from "./toolbox.js";

export { builtInTools, installed };
export type * from "./toolbox.js";

/** Every family, for a host that runs from the installed package. A bundle lists its own. */
export function openToolbox(options: ToolboxOptions, only?: readonly string[]): BuiltInTools {
  const families = Object.fromEntries(
    Object.keys(FAMILIES).map((name) => [name, installed<FamilyModule>(name)]),
  );
  return builtInTools({ families, sandboxes: installed("sandboxes"), only })(options);
}
