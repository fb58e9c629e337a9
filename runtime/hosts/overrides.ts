import type { Overrides } from "../core/index.js";
import { UsageError } from "./exit.js";

const NAMES = [
  "model",
  "apiBase",
  "temperature",
  "maxTokensPerStep",
  "maxToolCallsPerStep",
  "contextThreshold",
  "batch",
] as const satisfies readonly (keyof Overrides)[];

/** An application's code may have no types. */
export function checkOverrides(overrides: Overrides = {}): void {
  const other = Object.keys(overrides).find((name) => !NAMES.some((each) => each === name));
  if (other !== undefined)
    throw new UsageError(
      `\`overrides\` cannot set \`${other}\`. It takes only ${NAMES.join(", ")}. Put any other setting in the program's \`config\`, where it is checked, and build again`,
    );
}
