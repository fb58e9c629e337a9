import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, ConnectOverCDPTransport } from "playwright-core";
import { Clipped } from "../../sandbox/clipped.js";
import { withExtraPipes, type Process } from "../../sandbox/sandbox.js";
import type { Context, Need } from "../define.js";
import { program } from "../needs.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const FLAGS = [
  "--headless",
  "--remote-debugging-pipe",
  "--no-first-run",
  "--no-startup-window",
  "--disable-gpu",
  "--disable-dev-shm-usage",
  "--disable-extensions",
  "--disable-breakpad",
  "--mute-audio",
  // Playwright loses track of a page that comes back from that cache.
  "--disable-back-forward-cache",
  // Even where the sandbox has a network, the browser reaches nothing by itself: no name or address resolves.
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--no-proxy-server",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy",
  "--disable-features=MediaRouter",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
/** Takes the browser's command, and gives it a profile that lasts as long as it does. */
const WITH_PROFILE =
  'profile=$(mktemp -d) || exit; "$@" --user-data-dir="$profile"; code=$?; rm -rf "$profile"; exit $code';

export const CHROMIUM: Need = {
  label: "a sandbox with Chromium",
  check: async (context) => void (await chromiumIn(context)),
};

/** Starts Chromium in the sandbox, and drives it over its standard streams. */
export async function launch(context: Context): Promise<Browser> {
  const sandbox = await context.sandbox();
  const [path, { chromium }] = await Promise.all([chromiumIn(context), import("playwright-core")]);
  // Chromium's own sandbox cannot start inside another, or as root. On the host it is the only one there is.
  const own = sandbox.kind === "none" && process.getuid?.() !== 0 ? [] : ["--no-sandbox"];
  const child = await sandbox.start({
    argv: withExtraPipes(["sh", "-c", WITH_PROFILE, "sh", path, ...FLAGS, ...own]),
  });
  const stderr = new Clipped({ limit: 500, head: 0, tail: 500 });
  child.stderr.setEncoding("utf8").on("data", (text: string) => stderr.add(text));
  try {
    const browser = await chromium.connectOverCDP(transportOver(child), { timeout: 60_000 });
    context.onClose(async () => {
      // At the end of its input it shuts down, and its profile is removed.
      child.stdin.end();
      await Promise.race([child.exited, sleep(3000, undefined, { ref: false })]);
    });
    return browser;
  } catch (cause) {
    await child.kill();
    throw new Error(`Chromium did not start: ${stderr.text.trim() || "it gave no reason"}`, { cause });
  }
}

async function chromiumIn(context: Context): Promise<string> {
  const sandbox = await context.sandbox();
  const { SPEXC_CHROMIUM: chosen } = context.options.env;
  for (const name of chosen ? [chosen] : NAMES) {
    const path = await sandbox.which(name);
    if (path) return path;
  }
  await program(chosen || "chromium", "chromium").check(context);
  return chosen || "chromium";
}

/** The DevTools protocol on a pipe is JSON messages, each ended by a zero byte. */
function transportOver(child: Process): ConnectOverCDPTransport {
  const transport: ConnectOverCDPTransport = {
    send: (message) => void child.stdin.write(`${JSON.stringify(message)}\0`),
    close: () => void child.kill(),
  };
  let unfinished = "";
  child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
    const [first = "", ...rest] = chunk.split("\0");
    const messages = [unfinished + first, ...rest];
    unfinished = messages.pop() ?? "";
    // Playwright expects one message's handlers to finish before the next arrives.
    for (const message of messages) setImmediate(() => transport.onmessage?.(JSON.parse(message)));
  });
  void child.exited.finally(() => setImmediate(() => transport.onclose?.()));
  return transport;
}
