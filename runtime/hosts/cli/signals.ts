import { uptime } from "../run/clock.js";

const SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 };
/** `npm` and shells pass on a Ctrl-C that the process has had from the terminal already. */
const ECHO_MS = 300;

/** The first signal asks the run to stop, and a second ends the process at once. The journal is safe either way. */
export function stopOnSignals(onStop: () => void): { signal: AbortSignal; exitCode: () => number } {
  const controller = new AbortController();
  let first = { code: 0, at: 0 };
  for (const [name, number] of Object.entries(SIGNALS))
    process.on(name, () => {
      if (controller.signal.aborted) return void (uptime() - first.at > ECHO_MS && process.exit(first.code));
      first = { code: 128 + number, at: uptime() };
      onStop();
      controller.abort();
    });
  return { signal: controller.signal, exitCode: () => first.code };
}
