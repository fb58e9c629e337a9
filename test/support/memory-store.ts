import { join, sep } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Store } from "../../runtime/storage/store.js";

/** A store that behaves as a database would: every call takes time, and a log's lines are buffered until a flush. */
export function memoryStore(): Store {
  const values = new Map<string, { bytes: Buffer; modifiedAt: number }>();
  const leases = new Set<string>();
  const write = (key, bytes) => void values.set(key, { bytes: Buffer.from(bytes), modifiedAt: Date.now() });
  const below = (key) => [...values.keys()].filter((each) => each.startsWith(join(key, sep)));
  const slow =
    (action) =>
    async (key, ...rest) => {
      await nextTurn();
      const result = action(join(key), ...rest);
      await nextTurn();
      return result;
    };

  function openLog(key, size) {
    const check = () => {
      if (values.get(key).bytes.includes("\n", size)) throw new Error("another process has written to it");
    };
    check();
    const buffered: Uint8Array[] = [];
    return {
      append: (line) => void buffered.push(line),
      async flush() {
        await nextTurn();
        if (buffered.length === 0) return;
        check();
        write(key, Buffer.concat([values.get(key).bytes.subarray(0, size), ...buffered.splice(0)]));
        size = values.get(key).bytes.length;
      },
      async close() {},
    };
  }

  return {
    location: "memory",
    load: slow((key, from) => values.get(key)?.bytes.subarray(from)),
    stat: slow((key) => {
      const value = values.get(key);
      return value && { size: value.bytes.length, modifiedAt: value.modifiedAt };
    }),
    put: slow(write),
    create: slow((key, bytes) => !values.has(key) && (write(key, bytes), true)),
    remove: slow((key) => [key, ...below(key)].forEach((each) => values.delete(each))),
    list: slow((key) =>
      [...new Set(below(key).map((each) => each.slice(join(key, sep).length).split(sep)[0]))].toSorted(),
    ),
    openLog: slow(openLog),
    lease: slow((key) =>
      leases.has(key)
        ? undefined
        : (leases.add(key), { release: slow(() => void leases.delete(key)).bind(null, key) }),
    ),
    isLeased: slow((key) => leases.has(key)),
  };
}
