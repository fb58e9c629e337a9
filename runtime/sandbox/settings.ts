import type { SandboxConfig } from "../core/index.js";

const BYTES_IN: Readonly<Record<string, number>> = { m: 2 ** 20, g: 2 ** 30 };

/** A size as `config.sandbox.memory` takes it: `512m`, `2g`, `1.5 GB`. */
export const MEMORY_SIZE = /^([1-9]\d*(?:\.\d+)?) ?([mMgG])(?:i?[bB])?$/;

export interface Settings extends Pick<SandboxConfig, "image" | "container"> {
  readonly memoryBytes: number;
  readonly processes: number;
  /** The longest that one command may run. */
  readonly seconds: number;
}

/** Fills in the defaults, and checks again what the checker could not, since a value may come from the environment. */
export function settingsOf({
  image,
  container,
  memory = "4g",
  processes = 1024,
  timeout = 600,
}: SandboxConfig = {}): Settings {
  const [, amount, unit = ""] = MEMORY_SIZE.exec(memory) ?? [];
  const bytes = BYTES_IN[unit.toLowerCase()];
  if (!bytes)
    throw new Error(`config.sandbox.memory must be a size such as 512m or 2g, but it is "${memory}"`);
  for (const [name, value] of Object.entries({ processes, timeout }))
    if (!Number.isInteger(value) || value < 1)
      throw new Error(`config.sandbox.${name} must be a whole number from 1 up, but it is ${value}`);
  return {
    image: image || undefined,
    container: container || undefined,
    memoryBytes: Math.ceil(Number(amount) * bytes),
    processes,
    seconds: timeout,
  };
}
