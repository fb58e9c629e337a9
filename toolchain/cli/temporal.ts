import type { WorkerFlags } from "./flags/worker.js";
import { loadCommand } from "./import.js";

/** Spelt out, because the types of `commands/temporal.ts` need the Temporal SDK, and this file must not. */
export interface TemporalCommands {
  runCommand(this: void, file: string, flags: readonly string[]): Promise<void>;
  workerCommand(this: void, paths: readonly string[], flags: WorkerFlags): Promise<void>;
}

export function temporalCommands(): Promise<TemporalCommands> {
  return loadCommand("temporal");
}
