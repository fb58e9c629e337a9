/** The kernel holds each lock, and drops it when its owner dies. No file can go stale, and nothing has to expire. */

import { once } from "node:events";
import { closeSync, constants, openSync, statSync } from "node:fs";
import { connect, createServer } from "node:net";
import { hasCode } from "../core/index.js";
import type { Lease } from "./store.js";

const USES_SOCKET = process.platform === "linux" || process.platform === "win32";
/** On macOS and the BSDs, `open` can take an exclusive lock. */
const O_EXLOCK = 0x20;

/** Undefined if the folder is locked already. */
export async function lockFolder(path: string): Promise<Lease | undefined> {
  try {
    if (!USES_SOCKET) return lockByOpening(path);
    const server = createServer((socket) => socket.destroy()).unref();
    await once(server.listen({ path: socketName(path), exclusive: true }), "listening");
    // The socket is named by the folder's inode. Holding the folder open keeps a new folder from reusing that inode.
    const folder = process.platform === "linux" ? openSync(path, "r") : undefined;
    return {
      async release() {
        if (server.listening && folder !== undefined) closeSync(folder);
        server.close();
      },
    };
  } catch (error) {
    if (hasCode(error, "EADDRINUSE", "EAGAIN")) return undefined;
    throw error;
  }
}

export async function isLocked(path: string): Promise<boolean> {
  if (!USES_SOCKET) {
    const lease = await lockFolder(path);
    await lease?.release();
    return !lease;
  }
  const socket = connect(socketName(path));
  return await once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

function lockByOpening(path: string): Lease {
  const folder = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | O_EXLOCK);
  return { release: async () => closeSync(folder) };
}

/** The same by whatever path the folder is reached. */
function socketName(path: string): string {
  const { dev, ino } = statSync(path, { bigint: true });
  const name = `spexc-run-${dev}-${ino}`;
  // Versions of Node differ in how they pad an abstract name, unless it fills the address.
  return process.platform === "win32" ? `\\\\.\\pipe\\${name}` : `\0${name}`.padEnd(107, "-");
}
