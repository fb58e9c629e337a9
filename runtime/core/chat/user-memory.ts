/** The args that a chatbot keeps for each verified user, across conversations. */

import { perform } from "../frame.js";
import { isMap, lookUp, type Value, type ValueMap } from "../values/value.js";
import { json } from "./ask.js";
import { MEMORY_TOOLS } from "./definition.js";
import type { Turn } from "./turn.js";

/** Reads the user's memory into the args. Returns a function that stores what the turn has changed since. */
export async function recall(turn: Turn): Promise<() => Promise<void>> {
  const { memory, registry, scope } = turn;
  const cells = memory.user === null ? [] : [...registry.remembered];
  if (cells.length === 0) return async () => {};
  const stored = await call(turn, MEMORY_TOOLS.read, { cells });
  const entryOf = (cell: string): ValueMap => {
    const entry = isMap(stored) ? lookUp(stored, cell) : undefined;
    return isMap(entry) ? entry : {};
  };
  for (const cell of cells) {
    const { value = null, untrusted, private: secret } = entryOf(cell);
    // What was said before the user was known is kept. After that, a value that is gone was erased.
    if (value === null && !memory.recalled.includes(cell)) continue;
    scope.setIfFits(cell, value, {
      ...(typeof untrusted === "string" && { untrusted }),
      ...(typeof secret === "string" && { private: secret }),
    });
  }
  memory.recalled = cells;
  return async () => {
    const changed = cells.flatMap((cell): [string, Value][] => {
      const value = turn.memory.args.get(cell) ?? null;
      if (json(value) === json(entryOf(cell)["value"] ?? null)) return [];
      const { untrusted = null, private: secret = null } = turn.labels?.of([cell]) ?? {};
      return [[cell, value === null ? null : { value, untrusted, private: secret }]];
    });
    if (changed.length > 0) await call(turn, MEMORY_TOOLS.write, { entries: Object.fromEntries(changed) });
  };
}

async function call(turn: Turn, name: string, values: ValueMap): Promise<Value> {
  const request = { name, arguments: { user: turn.memory.user, ...values } };
  const result = await turn.step("tool", "remember", (context) => perform(context, "tool", "1", request));
  if ("error" in result) throw new Error(`the user's memory could not be reached: ${result.error}`);
  return result.value;
}
