/**
 * A task marks each state that first reads a value. When the user changes that value, the task goes back to the mark:
 * what its steps have set since is undone, and they run again, so no check or read-out is skipped. Calls that have acted
 * are not made again.
 */

import { Abandoned } from "../errors.js";
import { isSame } from "../values/compare.js";
import { lookUp, type Value } from "../values/value.js";
import type { Agent } from "./definition.js";
import type { Activation, Mark } from "./memory.js";
import { mentionsOf } from "./mentions.js";
import { DEFAULT_REPLIES } from "./prompts.js";
import { TurnScope } from "./scope.js";
import { Flow } from "./script.js";
import { hasTestsAhead, scriptOf, taskOf } from "./stack.js";
import type { Turn } from "./turn.js";

type Args = ReadonlyMap<string, Value>;

/** A mark keeps this many of the answers that followed it. The questions of later ones are asked again. */
const MAX_ANSWERS = 50;

/** The scope of one run of a state. It notes what the state reads and sets. */
export class StateScope extends TurnScope {
  readonly reads = new Map<string, Value>();
  private readonly before: Map<string, Value>;
  private readonly labels = new Map<string, Mark["undo"][number][2]>();
  private readonly task: Activation[];
  private readonly mark: Mark;
  private readonly calls: Activation["calls"];

  constructor(private readonly owner: Turn) {
    super(owner);
    const { memory, progress, text } = owner;
    this.task = owner.nestedBase === undefined ? taskOf(owner) : [];
    this.before = new Map(memory.args);
    for (const [cell, label] of memory.labels?.cells ?? []) this.labels.set(cell, label);
    this.calls = this.task[0]?.calls;
    const stack = this.task.map(({ agent, state, subflows }) => ({ agent, state, subflows }));
    const holds = [...progress.intentResults];
    this.mark = { stack, message: text, holds, used: [], undo: [], calls: [], answers: [] };
  }

  override get(reference: string): Value {
    const value = super.get(reference);
    this.reads.set(this.owner.registry.cellOf(reference), value);
    return value;
  }

  /** What a call that has acted sets is never undone, since the call is not made again. */
  async calling<T>(call: () => Promise<T>): Promise<T> {
    const { args, stack } = this.owner.memory;
    const [before, calls] = [new Map(args), stack.at(-1)?.calls];
    const result = await call();
    if (stack.at(-1)?.calls !== calls)
      for (const cell of changedCells(before, args)) this.before.set(cell, args.get(cell) ?? null);
    return result;
  }

  /** Call it when the state has ended. */
  commit(): void {
    const [first] = this.task;
    if (!first) return;
    const { scope, memory } = this.owner;
    const isCurrent = ([cell, value]: Mark["used"][number]): boolean => isSame(scope.get(cell), value);
    const earlier = (first.marks ?? []).map((mark) => ({ ...mark, used: mark.used.filter(isCurrent) }));
    const known = new Set(earlier.flatMap(({ used }) => used.map(([cell]) => cell)));
    const used = [...this.reads].filter((read) => isCurrent(read) && !known.has(read[0]));
    const calls = (first.calls ?? []).filter((call) => !this.calls?.includes(call));
    const changes = changedCells(this.before, memory.args).map(
      (cell) => [cell, this.before.get(cell) ?? null, this.labels.get(cell) ?? {}] as const,
    );
    first.marks = [...earlier, { ...this.mark, used, calls }]
      .filter((mark) => mark.used.length > 0)
      .map((mark) => ({
        ...mark,
        undo: [...mark.undo, ...changes.filter(([cell]) => !mark.undo.some(([other]) => other === cell))],
      }));
  }
}

export function changedCells(before: Args, after: Args): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter(
    (cell) => !isSame(before.get(cell) ?? null, after.get(cell) ?? null),
  );
}

/** Keeps a value that the user gave, so that the same question need not be asked again after a correction. */
export function noteAnswer(turn: Turn, question: readonly string[], isValue: boolean): void {
  const [first] = taskOf(turn);
  if (!first?.marks) return;
  const answer = { question, message: isValue ? turn.text : null };
  first.marks = first.marks.map((mark) => ({
    ...mark,
    answers: [...mark.answers, answer].slice(0, MAX_ANSWERS),
  }));
}

/** After a correction, gives a question that is word for word the same its earlier answer. A yes or no is never reused. */
export function replayAnswer(turn: Turn): boolean {
  const { progress } = turn;
  if (!progress.replay) return false;
  const { question } = progress;
  const [answer, ...rest] = progress.replay.answers;
  if (answer?.message == null || !question.every((line) => answer.question.includes(line))) {
    endReplay(turn);
    return false;
  }
  turn.retractReplies(turn.replies.length - question.length);
  progress.replay = { ...progress.replay, answers: rest };
  progress.question = [];
  turn.text = answer.message;
  noteAnswer(turn, answer.question, true);
  return true;
}

export function endReplay(turn: Turn): void {
  const { progress } = turn;
  if (!progress.replay) return;
  turn.text = progress.replay.message;
  progress.replay = undefined;
  progress.intentResults.clear();
}

/**
 * Goes back to the first state that read a value which has changed. `before` has the args without the user's changes.
 * It is `blocked` if a call that acted was given the old value.
 */
export function goBack(turn: Turn, before: Args): "rewound" | "blocked" | "unused" {
  const { memory, scope } = turn;
  const task = taskOf(turn);
  const [marks, top] = [task[0]?.marks, task.at(-1)];
  const changed = changedCells(before, memory.args);
  // There are no marks after a change to the program, so any value may have been used.
  if (!marks || !top) return changed.some((cell) => before.has(cell)) ? "blocked" : "unused";

  // Filling in an arg that was found unset is what a question asks for, unless that asks for a yes or no.
  const confirms = hasTestsAhead(turn.registry, top);
  const isStale = ([cell, value]: Mark["used"][number]): boolean =>
    !isSame(scope.get(cell), value) && (value !== null || confirms || !changed.includes(cell));
  const mark = marks.find(({ used }) => used.some(isStale));
  if (!mark) return "unused";
  const old = mentionsOf(marks.flatMap(({ used }) => used.filter(isStale).map(([, value]) => value)));
  const hasActed = mark.calls.some((call) => (call.arguments ?? "").search(old) >= 0);
  if (hasActed || (changed.length > 0 && !useTries(turn, top))) return "blocked";
  rewind(turn, task, mark);
  return "rewound";
}

/** Takes back the user's changes, and says so. */
export function refuse(turn: Turn, before: Args): void {
  for (const cell of changedCells(before, turn.memory.args)) turn.scope.set(cell, before.get(cell) ?? null);
  turn.say(DEFAULT_REPLIES.tooLate);
}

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

/** A correction counts against the `tries` that follow the question, or it would give unlimited guesses at a code. */
function useTries({ registry }: Turn, activation: Activation): boolean {
  const { limits = {} } = scriptOf(registry.agent(activation.agent)) ?? {};
  const ahead = Object.entries(lookUp(limits, activation.state ?? "") ?? {});
  const counts = new Map(activation.tries);
  if (ahead.some(([counter, limit]) => (counts.get(counter) ?? 0) >= limit)) return false;
  for (const [counter] of ahead) counts.set(counter, (counts.get(counter) ?? 0) + 1);
  activation.tries = [...counts];
  return true;
}

function rewind(turn: Turn, task: readonly Activation[], mark: Mark): void {
  const { memory, progress, scope } = turn;
  const stack = mark.stack.map((position): Activation => {
    const { tries = [], calls = [], skips = [] } = task.find(({ agent }) => agent === position.agent) ?? {};
    return { ...position, tries, calls, skips, isWaiting: false };
  });
  const [first] = stack;
  const marks = task[0]?.marks ?? [];
  if (first) {
    first.skips = [...(first.skips ?? []), ...mark.calls];
    // The steps note their calls and answers again as they run.
    first.marks = marks.slice(0, marks.indexOf(mark)).map((each) => ({
      ...each,
      calls: each.calls.slice(0, each.calls.length - mark.calls.length),
      answers: each.answers.slice(0, each.answers.length - mark.answers.length),
    }));
  }
  memory.stack.splice(-task.length, task.length, ...stack);
  for (const [cell, value, label] of mark.undo) if (!memory.given.has(cell)) scope.set(cell, value, label);
  progress.replay = { message: turn.text, answers: mark.answers };
  progress.isConsumed = true;
  progress.intentResults.clear();
  for (const [wording, holds] of mark.holds) progress.intentResults.set(wording, holds);
  turn.text = mark.message;
}
