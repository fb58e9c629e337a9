import type { MapKey, Value } from "../../../../runtime/core/index.js";
import type { Span } from "../../../1-parse/source.js";
import type { Variable } from "../../../3-ir/expression.js";
import { join, type Type } from "../../../3-ir/types.js";
import { ALWAYS, bounded, combined, mayHold, not, test, type Formula } from "./formulas.js";
import { isSame, possibleOf, unionOver, type Possible } from "./possible-types.js";

/** What is known about a variable at one point. A variable that no path has set has no fact. */
export interface Fact {
  readonly type: Type;
  readonly constant?: Value;
  /** Only the items of a literal list decide branches, since a reader of the file can follow those too. */
  readonly isLoopItem?: boolean;
  /** It changes whenever the value may have, so a condition that reads the same versions has the same answer. */
  readonly version: number;
  readonly cases: readonly Case[];
}

/** What a fact says of all paths together. */
type Summary = Omit<Fact, "cases">;

/** What the variable is on some of the paths, with the conditions of those. With a `gap` it is unset. */
export interface Case {
  readonly possible: Possible;
  readonly gap?: Gap;
  readonly when: Formula;
}

export interface Gap {
  /**
   * `excluded` is a path that the conditions around the read rule out. `certain-loop` is a loop that the values at its
   * start show to have a first round.
   */
  readonly kind: "excluded" | "certain-loop" | "empty-loop" | "branch" | "start";
  readonly span: Span;
  /** Completes "It is unset ...". */
  readonly when: string;
}

/** One way into a join. It has no state if it cannot be taken. */
export interface Path {
  readonly state: State | undefined;
  /** Why a variable that this path lacks is unset. */
  readonly gap: Gap;
}

const SEVERITY = ["excluded", "certain-loop", "empty-loop", "branch", "start"];
const MAX_CASES = 8;
const MAX_CONDITIONS = 64;
let versions = 0;

export function factOf(type: Type, possible: Possible = possibleOf(type)): Fact {
  return { type, version: (versions += 1), cases: [{ possible, when: ALWAYS }] };
}

export function withGap(fact: Fact, gap: Gap): Fact {
  return { ...fact, cases: [...fact.cases, { possible: [], gap, when: ALWAYS }] };
}

/** The name of a variable's present value in a formula. */
export function subjectOf(fact: Summary | undefined): string {
  return `#${fact?.version ?? (versions += 1)}`;
}

export class State extends Map<Variable, Fact> {
  /** What holds on every path to this point, oldest first. */
  conditions: readonly Formula[] = [];

  copy(): State {
    const copy = new State(this);
    copy.conditions = this.conditions;
    return copy;
  }

  assume(formula: Formula, truth: boolean): void {
    const known = bounded(truth ? formula : not(formula));
    if (known !== ALWAYS) this.conditions = [...this.conditions.slice(-MAX_CONDITIONS), known];
  }

  filter(variable: Variable, filter: (possible: Possible) => Possible): void {
    const fact = this.get(variable);
    if (!fact) return;
    const cases = fact.cases.map((each) => ({ ...each, possible: filter(each.possible) }));
    this.set(variable, { ...fact, cases });
  }

  /** What the variable may be here, and the worst way for it to be unset. */
  lookUp({ cases }: Fact): { possible: Possible; gap?: Gap } {
    const open = cases.length === 1 ? cases : cases.filter(({ when }) => mayHold(when, this.conditions));
    const excluded = cases.find(({ gap }) => gap)?.gap;
    return {
      possible: unionOver(open, ({ possible }) => possible),
      gap: open.map(({ gap }) => gap).reduce(worse, excluded && { ...excluded, kind: "excluded" }),
    };
  }
}

export function worse(a: Gap | undefined, b: Gap | undefined): Gap | undefined {
  return a && b ? (SEVERITY.indexOf(b.kind) > SEVERITY.indexOf(a.kind) ? b : a) : (a ?? b);
}

export function merge(paths: readonly Path[]): State | undefined {
  const taken = paths.flatMap(({ state, gap }) => (state ? [{ state, gap }] : []));
  const [first, second] = taken;
  if (!first || !second) return first?.state;
  const shared = first.state.conditions.filter((each) =>
    taken.every(({ state }) => state.conditions.includes(each)),
  );
  const ways = taken.map((path) => ({
    ...path,
    own: path.state.conditions.filter((each) => !shared.includes(each)),
  }));

  const joined = new Map<Variable, Summary>();
  const addDiffering = (fact: Fact, variable: Variable): void => {
    if (joined.has(variable) || taken.every(({ state }) => state.get(variable) === fact)) return;
    joined.set(
      variable,
      taken.flatMap(({ state }): Summary | [] => state.get(variable) ?? []).reduce(summarized),
    );
  };
  for (const { state } of taken) state.forEach(addDiffering);

  // A flag that is set along with a variable tells later which path was taken.
  const whens = ways.map(({ state, own }) => {
    const flags = [...joined].flatMap(([variable, fact]) =>
      constantTest(fact, state.get(variable)?.constant),
    );
    return combined("and", [...own, ...flags.slice(0, MAX_CASES)]);
  });
  for (const [variable, fact] of joined) {
    const cases = ways.flatMap(({ state, gap }, index) => {
      const known = state.get(variable)?.cases ?? [{ possible: [], gap, when: ALWAYS }];
      const when = whens[index] ?? ALWAYS;
      return known.map((each) => ({
        ...each,
        when: combined("and", each.when === ALWAYS ? [when] : [each.when, when]),
      }));
    });
    // Of two equally bad gaps, the earlier in the file is the one to name.
    const older = new Set(
      taken.flatMap(({ state }) => state.get(variable)?.cases.map(({ gap }) => gap) ?? []),
    );
    cases.sort((a, b) => Number(older.has(b.gap)) - Number(older.has(a.gap)));
    const isSetOnAll = taken.every(({ state }) => state.has(variable));
    first.state.set(variable, {
      ...(isSetOnAll ? fact : factOf(fact.type)),
      version: fact.version,
      cases: grouped(cases),
    });
  }
  first.state.conditions = shared;
  // Where some path has left, the choice between the others says something too.
  if (taken.length < paths.length || ways.some(({ own }) => own.length > 1))
    first.state.assume(
      combined(
        "or",
        ways.map(({ own }) => combined("and", own)),
      ),
      true,
    );
  return first.state;
}

export function either(a: Fact, b: Fact): Fact {
  return { ...summarized(a, b), cases: grouped([...a.cases, ...b.cases]) };
}

function summarized(a: Summary, b: Summary): Summary {
  const agree = a.constant === b.constant;
  return {
    type: join(a.type, b.type),
    constant: agree ? a.constant : undefined,
    isLoopItem: agree && a.isLoopItem && b.isLoopItem,
    version: a.version === b.version ? a.version : (versions += 1),
  };
}

export function constantTest(fact: Summary, constant: Value | undefined): Formula[] {
  if (constant === undefined || (typeof constant === "object" && constant !== null)) return [];
  const holds = (value: MapKey): boolean => value === constant;
  return [test({ subject: subjectOf(fact), samples: () => [constant], holds })];
}

/** Makes one case of those that differ only in their conditions. */
function grouped(cases: readonly Case[]): Case[] {
  const isAlike = (a: Case, b: Case): boolean =>
    cases.length > MAX_CASES
      ? a.gap?.kind === b.gap?.kind
      : a.gap === b.gap && isSame(a.possible, b.possible);
  const firsts = cases.filter((each, index) => cases.findIndex((other) => isAlike(each, other)) === index);
  return firsts.map((first) => {
    const group = cases.filter((each) => isAlike(first, each));
    const whens = firsts.length === 1 ? [ALWAYS] : group.map(({ when }) => when);
    return {
      possible: unionOver(group, ({ possible }) => possible),
      gap: first.gap,
      when: bounded(combined("or", whens)),
    };
  });
}

export function loopItemsIn(state: State): (variable: Variable) => Value | undefined {
  return (variable) => (state.get(variable)?.isLoopItem ? state.get(variable)?.constant : undefined);
}

export function branchGap({ span }: { readonly span: Span }, when: string): Gap {
  return { kind: "branch", span, when };
}
