import { renameSync } from "node:fs";

// What the file systems of Windows and macOS do differently.

const DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i;
const RENAME_TRIES = 8;

/** Windows refuses such a name, or treats it as a device, a stream of a file, or another file's short name. */
export function isSpecialOnWindows(name: string): boolean {
  return DEVICE.test(name) || /[<>:"|?*\p{Cc}]|[. ]$|^[^.]{1,6}~\d+(\.[^.]{1,3})?$/u.test(name);
}

/** The same for all the spellings that some file system takes for one name. */
export function folded(path: string): string {
  return path.toUpperCase().toLowerCase().normalize();
}

/** Windows cannot replace a file while a reader, such as a virus scanner, has it open. That is brief, so it is retried. */
export function renameOver(draft: string, path: string): void {
  for (let tries = 1; ; tries += 1) {
    try {
      return renameSync(draft, path);
    } catch (error) {
      const isHeld = process.platform === "win32" && /^Error: (EPERM|EACCES|EBUSY)/.test(String(error));
      if (!isHeld || tries === RENAME_TRIES) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2 ** tries * 4);
    }
  }
}
