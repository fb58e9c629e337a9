/** Setting a flag voids the code cache of Node's own modules, which a short run needs more. */
const CALLS_BEFORE_TUNING = 50;

let calls = 0;

/**
 * Node 20 optimizes a function much sooner than later versions do. For code that runs once per model call, that takes
 * a quarter of the process's CPU time and saves less. So a run with many calls raises the threshold.
 */
export function noteModelCall(): void {
  if ((calls += 1) === CALLS_BEFORE_TUNING && process.version.startsWith("v20."))
    process.getBuiltinModule("node:v8").setFlagsFromString("--interrupt-budget=1000000");
}
