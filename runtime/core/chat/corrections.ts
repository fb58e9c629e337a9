/**
 * A task marks each state that first reads a value. When the user changes that value, the task goes back to the mark:
 * what its steps have set since is undone, and they run again, so no check or read-out is skipped. Calls that have acted
 * are not made again.
 */

import type { Label } from "../labels/label.js";
import { isSame } from "../values/compare.js";
import { lookUp, type Value } from "../values/value.js";
import type { Activation, Mark } from "./memory.js";
import { mentionsOf } from "./mentions.js";
import { DEFAULT_REPLIES } from "./prompts.js";
import { isSecret } from "./redaction.js";
import { TurnScope } from "./scope.js";
import { freshActivation, hasTestsAhead, scriptOf, taskOf, type Next } from "./stack.js";
import type { Turn } from "./turn.js";

export type Args = ReadonlyMap<string, Value>;

/** A mark keeps this many of the answers that followed it. The questions of later ones are asked again. */
const MAX_ANSWERS = 50;

/** The scope of one run of a state. It notes what the state reads and sets. */
export class StateScope extends TurnScope {
  readonly reads = new Map<string, Value>();
  /** The only argument of the latest call, if that failed. */
  refused: Value = null;
  /** Whether the steps have cleared the arg that held it, to ask for another value. */
  hasClearedRefused = false;
  private readonly initial: Args;
  /** The same, with what calls that have acted have set. */
  private readonly before: Map<string, Value>;
  private readonly labels = new Map<string, Mark["undo"][number][2]>();
  private readonly task: Activation[];
  private readonly mark: Mark;
  private readonly calls: Activation["calls"];

  constructor(private readonly owner: Turn) {
    super(owner);
    const { memory, progress, text } = owner;
    this.task = owner.nestedBase === undefined ? taskOf(owner) : [];
    this.initial = new Map(memory.args);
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

  override set(reference: string, given: Value, label?: Label): void {
    const { memory, registry } = this.owner;
    const cell = registry.cellOf(reference);
    if (given === null && memory.given.has(cell) && isSame(super.get(reference), this.refused)) {
      this.hasClearedRefused = true;
      // The user may ask about a refused value, so it stays in the transcript.
      if (!isSecret(cell)) memory.given.delete(cell);
    }
    super.set(reference, given, label);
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
    const { scope, memory, registry } = this.owner;
    const isAgents = (cell: string): boolean => !!registry.find(cell.slice(0, cell.lastIndexOf(".")));
    first.sets = [
      ...new Set([...(first.sets ?? []), ...changedCells(this.initial, memory.args).filter(isAgents)]),
    ];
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
 * The first state that read a value which has changed, and all such values. `before` has the args without the user's
 * changes.
 */
export function staleMark(turn: Turn, before: Args): { mark: Mark | undefined; old: Value[] } {
  const task = taskOf(turn);
  const [marks = [], top] = [task[0]?.marks, task.at(-1)];
  const changed = changedCells(before, turn.memory.args);
  // Filling in an arg that was found unset is what a question asks for, unless that asks for a yes or no.
  const confirms = top !== undefined && hasTestsAhead(turn.registry, top);
  const isStale = ([cell, value]: Mark["used"][number]): boolean =>
    !isSame(turn.scope.get(cell), value) && (value !== null || confirms || !changed.includes(cell));
  return {
    mark: marks.find(({ used }) => used.some(isStale)),
    old: marks.flatMap(({ used }) => used.filter(isStale).map(([, value]) => value)),
  };
}

/** Whether an arg that the steps had found unset has been filled in. */
export function fillsMissing(turn: Turn): boolean {
  const { marks = [] } = taskOf(turn)[0] ?? {};
  return marks.some(({ used }) =>
    used.some(([cell, value]) => value === null && turn.memory.given.has(cell)),
  );
}

/** Goes back to that state. It is `blocked` if a call that acted was given the old value. */
export function goBack(turn: Turn, before: Args): "rewound" | "blocked" | "unused" {
  const task = taskOf(turn);
  const top = task.at(-1);
  const changed = changedCells(before, turn.memory.args);
  // There are no marks after a change to the program, so any value may have been used.
  if (!task[0]?.marks || !top) return changed.some((cell) => before.has(cell)) ? "blocked" : "unused";
  const { mark, old } = staleMark(turn, before);
  if (!mark) return "unused";
  const hasActed = mark.calls.some((call) => (call.arguments ?? "").search(mentionsOf(old)) >= 0);
  if (hasActed || (changed.length > 0 && !useTries(turn, top))) return "blocked";
  rewind(turn, task, mark);
  return "rewound";
}

/** Whether something else, such as another conversation of the user's, has changed a value that the task has read. */
export function isOutdated(turn: Turn): boolean {
  return staleMark(turn, turn.memory.args).old.some((value) => value !== null);
}

/** Has an outdated task run its steps again, since its question no longer says what a yes would do. */
export function catchUp(turn: Turn): Next {
  return goBack(turn, turn.memory.args) === "rewound" ? "continue" : startAgain(turn);
}

/** The task keeps its args and its `tries`, and does not repeat its calls. */
export function startAgain(turn: Turn): Next {
  const { memory, progress, registry } = turn;
  const task = taskOf(turn);
  const fresh = task.slice(0, 1).map(({ agent: name, tries, calls = [], skips = [] }): Activation => {
    const agent = registry.agent(name);
    progress.extracted.set(name, {});
    return { ...freshActivation(agent, scriptOf(agent)), tries, skips: [...skips, ...calls] };
  });
  memory.stack.splice(-task.length, task.length, ...fresh);
  progress.isConsumed = true;
  return "continue";
}

/** Takes back the user's changes, and says so. */
export function refuse(turn: Turn, before: Args): void {
  for (const cell of changedCells(before, turn.memory.args)) turn.scope.set(cell, before.get(cell) ?? null);
  turn.say(DEFAULT_REPLIES.tooLate);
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
    const {
      tries = [],
      calls = [],
      skips = [],
      sets,
    } = task.find(({ agent }) => agent === position.agent) ?? {};
    return { ...position, tries, calls, skips, sets, isWaiting: false };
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
