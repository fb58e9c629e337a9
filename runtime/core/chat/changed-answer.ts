/** An answer to a yes-or-no question may change a value too. The steps after the question are then tried on a copy. */

import { Abandoned } from "../errors.js";
import { lookUp } from "../values/value.js";
import { changedCells, StateScope, type Args } from "./corrections.js";
import type { Agent } from "./definition.js";
import { runStack } from "./driver.js";
import type { RecordedCall } from "./memory.js";
import { Flow } from "./script.js";
import { scriptOf, taskOf, type Next } from "./stack.js";
import type { Turn } from "./turn.js";

/** Whether the steps after the question see the change for themselves, and jump before they judge the answer or act. */
export async function noticesChange(turn: Turn, agent: Agent, before: Args): Promise<boolean> {
  const copy = turn.fork();
  const [script, activation] = [scriptOf(agent), copy.memory.stack.at(-1)];
  const state = lookUp(script?.states ?? {}, activation?.state ?? "");
  if (!script || !activation || !state) return false;
  const scope = new StateScope(copy);
  const stop = (): Promise<never> => Promise.reject(new Abandoned("the steps are only tried"));
  const flow = Object.assign(new Flow(copy, agent, script, activation, scope), { run: stop, holds: stop });
  try {
    const { kind } = await state(flow, scope);
    return kind === "next" && changedCells(before, turn.memory.args).some((cell) => scope.reads.has(cell));
  } catch (error) {
    if (error instanceof Abandoned) return false;
    throw error;
  }
}

/**
 * Lets the steps go on with a value that was not read out, as they do when it is one more item. `calls` were made with the
 * old value. Returns nothing, and changes nothing, if the steps would do something else, which is what was to be confirmed.
 */
export async function goOnWithoutActing(
  turn: Turn,
  calls: readonly RecordedCall[],
): Promise<Next | undefined> {
  const copy = turn.fork();
  const { memory, progress } = copy;
  Object.assign(memory.stack.at(-1) ?? {}, { isWaiting: false, question: undefined });
  progress.isConsumed = true;
  let repeats = false;
  copy.beforeSideEffect = async (action) => {
    repeats ||= calls.some(({ name }) => action.startsWith(`${name} `));
    if (!repeats) throw new Abandoned("the new value has not been read out");
    await turn.beforeSideEffect(action);
  };
  try {
    const next = await runStack(copy, memory.stack.length - taskOf(copy).length);
    if (!repeats && copy.memory.background.length > turn.memory.background.length) return undefined;
    turn.adopt(copy);
    return next;
  } catch (error) {
    if (error instanceof Abandoned && !repeats) return undefined;
    turn.adopt(copy);
    throw error;
  }
}
