import { once } from "node:events";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import { WORKSPACE } from "../../core/index.js";
import { BASE_ENV, type Command, type Process } from "../sandbox.js";
import { hijack } from "./engine.js";

const KILLED = 137;
const KILL_MS = 10_000;
const POLL_MS = 10;

/**
 * Docker cannot kill an exec, so that is done from inside. `sweep PID` kills all that the wrapper PID started:
 * what is in its session, and what left the session but carries its mark. All are stopped first, or a shell might
 * live long enough to print that its child was killed.
 */
const SWEEP = `sweep() {
  while
    marked=$(grep -lszx "SPEXC_PROCESS=$1" /proc/[0-9]*/environ) found=
    for process in /proc/[0-9]*; do
      read -r stat <"$process/stat" || continue
      set -- "$1" \${stat##*) }
      [ "$process" != "/proc/$1" ] && [ "$2" != Z ] || continue
      case $marked in *"$process/environ"*) ;; *) [ "$5" = "$1" ] || continue ;; esac
      kill -STOP "\${process#/proc/}" && found="$found \${process#/proc/}"
    done
    [ "$found" ]
  do kill -9 $found; done
} 2>/dev/null`;

/**
 * Its first line of output is its process id. It says nothing else of its own, such as "Killed".
 * It ends the input by its length, since ending the stream would on Windows cut off the output too.
 */
const wrapper = (inputBytes: number | undefined): string => `${SWEEP}
echo $$
exec 9>&2 2>/dev/null
${inputBytes === undefined ? "" : `head -c ${inputBytes} | `}(export SPEXC_PROCESS=$$; exec 2>&9 9>&-; exec "$@")
code=$?
sweep $$
exit $code`;

/** `onUnkillable` is called if the process cannot be killed from inside. */
export async function startExec(
  container: Docker.Container,
  { argv, env, inputBytes }: Command,
  onUnkillable: () => Promise<void>,
): Promise<Process> {
  const exec = await container.exec({
    Cmd: ["sh", "-c", wrapper(inputBytes), "sh", ...argv],
    Env: Object.entries({ ...BASE_ENV, ...env }).map((pair) => pair.join("=")),
    WorkingDir: WORKSPACE,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
  });
  const socket = await hijack((given) => exec.start(given));
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  container.modem.demuxStream(socket, stdout, stderr);
  // `demuxStream` never ends its outputs.
  const ended = new Promise((resolve) =>
    socket.on("end", resolve).on("close", resolve).on("error", resolve),
  ).then(() => {
    socket.destroy();
    for (const output of [stdout, stderr]) output.end();
  });
  const pid = await firstLine(stdout, ended);
  if (!/^\d+$/.test(pid)) {
    socket.destroy();
    throw new Error(`Docker cannot run sh in the container: ${pid}${stderr.read() ?? ""}`.trim());
  }

  let hasEnded = false;
  const code = ended.then(() => exitCodeOf(exec, () => hasEnded)).finally(() => (hasEnded = true));
  const drained = Promise.all([stdout, stderr].map((stream) => once(stream, "close")));
  const sweep = async (): Promise<boolean> => {
    const killer = await container.exec({ Cmd: ["sh", "-c", `${SWEEP}\nsweep ${pid}`] });
    (await killer.start({ Detach: true })).resume();
    return await Promise.race([code.then(() => true), sleep(KILL_MS / 10, false, { ref: false })]);
  };
  const stdin = new PassThrough();
  stdin.pipe(socket, { end: inputBytes === undefined });
  return {
    stdin,
    stdout,
    stderr,
    exited: drained.then(() => code),
    async kill() {
      for (let tries = 0; tries < 10; tries += 1) if (hasEnded || (await sweep().catch(() => false))) break;
      if (!hasEnded) await onUnkillable();
      hasEnded = true;
      for (const stream of [socket, stdout, stderr]) stream.destroy();
    },
  };
}

async function firstLine(stream: PassThrough, ended: Promise<void>): Promise<string> {
  let line = "";
  for (let hasEnded = false; ;) {
    const byte: Buffer | null = stream.read(1);
    if (byte?.toString() === "\n" || (!byte && hasEnded)) return line;
    if (byte) line += byte.toString();
    else hasEnded = await Promise.race([once(stream, "readable").then(() => false), ended.then(() => true)]);
  }
}

/** The engine learns the code a moment after the output ends. A container that is gone has killed its processes. */
async function exitCodeOf(exec: Docker.Exec, isAbandoned: () => boolean): Promise<number> {
  for (; !isAbandoned(); await sleep(POLL_MS)) {
    const state = await exec.inspect().catch(() => undefined);
    if (!state?.Running) return state?.ExitCode ?? KILLED;
  }
  return KILLED;
}
