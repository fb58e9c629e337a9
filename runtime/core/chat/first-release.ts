/** Reads the positions that spexc 0.1.0 stored. It stored no outline, and named states by label or by path. */

import type { Activation, Memory } from "./memory.js";
import type { StoredNames } from "./upgrade.js";

/** A step of an outline. Its `path` is such as `step_5_2_1`: the fifth step, its second branch, the first step there. */
interface Located {
  readonly summary: string;
  readonly index: number;
  readonly path: string;
  /** What runs after it. */
  next?: { readonly name: string };
}

/** If the script has changed its shape, a step is recognised only by the question before it or by what it calls. */
export function firstReleaseNames(
  activation: Activation,
  shape: string,
  summaries: readonly string[],
  { transcript }: Memory,
  callee: string | undefined,
): StoredNames {
  const steps = locate(summaries);
  const isUnchanged = activation.shape === shape;
  const lastReply = transcript.findLast(({ role }) => role === "bot");
  const isAsked = ({ index }: Located): boolean => {
    const [, question] = /^bot (.+)/s.exec(summaries[index - 1] ?? "") ?? [];
    return question !== undefined && lastReply?.role === "bot" && lastReply.text.startsWith(question);
  };
  return {
    state(name, subflow) {
      const isWaiting = activation.isWaiting && subflow === undefined;
      const call = subflow === undefined ? `call agent ${callee}` : `call subflow ${subflow}`;
      const candidates = steps
        .filter(({ summary }) => (isWaiting ? summary === "user" : /^call (agent|subflow) /.test(summary)))
        .filter(
          ({ path, next }) => !isUnchanged || isNamed(name, `${path}_done`) || isNamed(name, next?.name),
        );
      const recognised = candidates.filter((step) => (isWaiting ? isAsked(step) : step.summary === call));
      if (recognised.length === 1) return recognised[0]?.index;
      // Steps that lead to one place shared a state.
      const areAlike = isUnchanged && new Set(candidates.map(({ next }) => next)).size === 1;
      return areAlike ? (recognised[0] ?? candidates[0])?.index : undefined;
    },
    counter: (name) =>
      steps.find(
        ({ summary, path }) => isUnchanged && /^(next|if|elif) /.test(summary) && plain(path) === plain(name),
      )?.index,
  };
}

function locate(summaries: readonly string[]): Located[] {
  const steps: Located[] = [];
  let list = { path: "step", count: 0 };
  /** The open chains, each with the list that it is in and the last steps of its finished branches. */
  const chains: { path: string; count: number; outer: typeof list; last: Located[] }[] = [];
  let previous: Located[] = [];
  const arriveAt = (name: string): void => {
    const next = { name };
    for (const step of previous.splice(0)) step.next = next;
  };
  for (const [index, summary] of summaries.entries()) {
    const [, kind, name = ""] = /^(\w+) ?(.*)/s.exec(summary) ?? [];
    if (kind === "begin") {
      arriveAt(`${list.path}_end`);
      list = { path: name, count: 0 };
    } else if (kind === "end") {
      const { outer = list, last = [] } = chains.pop() ?? {};
      [list, previous] = [outer, [...previous, ...last]];
    } else if (kind !== "elif" && kind !== "else") {
      const path = `${list.path}_${++list.count}`;
      arriveAt(kind === "label" ? name : path);
      if (kind === "if") chains.push({ path, count: 0, outer: list, last: [] });
      else steps.push(...(previous = [{ summary, index, path }]));
    }
    const chain = chains.at(-1);
    if (chain && (kind === "if" || kind === "elif" || kind === "else")) {
      chain.last.push(...previous.splice(0));
      list = { path: `${chain.path}_${++chain.count}`, count: 0 };
      steps.push({ summary, index, path: list.path });
    }
  }
  arriveAt(`${list.path}_end`);
  return steps;
}

/** A stored name is an identifier, and ends in a number if another state already had that name. */
function isNamed(stored: string, name: string = ""): boolean {
  return [stored, stored.replace(/_\d+$/, "")].some((each) => plain(each) === plain(name));
}

function plain(name: string): string {
  return name.replace(/[^\p{L}\p{Nd}]/gu, "_").replace(/^_+|_+$/g, "");
}
