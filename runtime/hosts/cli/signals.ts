import { timerMs } from "../../core/index.js";
import { UsageError } from "../exit.js";
import { uptime } from "../run/clock.js";

const SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 };
/** `npm` and shells pass on a Ctrl-C that the process has had from the terminal already. */
const ECHO_MS = 300;
/** Kubernetes and ECS kill a process 30 seconds after SIGTERM. */
const GRACE_SECONDS = 25;

export interface Stop {
  readonly signal: AbortSignal;
  /** Ends the calls in flight: after SIGTERM once the grace period is over, and after any other signal at once. */
  readonly deadline: AbortSignal;
  readonly exitCode: () => number;
}

/** How long calls in flight have to finish. */
export function graceSeconds(): number {
  const grace = Number(process.env["SPEXC_GRACE_SECONDS"] || GRACE_SECONDS);
  if (!(grace >= 0)) throw new UsageError("SPEXC_GRACE_SECONDS must be a number of seconds");
  return grace;
}

/** The first signal asks the run to stop, and a second ends the process at once. The journal is safe either way. */
export function stopOnSignals(onStop: () => void): Stop {
  const grace = graceSeconds();
  const [controller, deadline] = [new AbortController(), new AbortController()];
  let first = { code: 0, at: 0 };
  for (const [name, number] of Object.entries(SIGNALS))
    process.on(name, () => {
      if (controller.signal.aborted) return void (uptime() - first.at > ECHO_MS && process.exit(first.code));
      first = { code: 128 + number, at: uptime() };
      if (name === "SIGTERM") setTimeout(() => deadline.abort(), timerMs(grace)).unref();
      else deadline.abort();
      onStop();
      controller.abort();
    });
  return { signal: controller.signal, deadline: deadline.signal, exitCode: () => first.code };
}
