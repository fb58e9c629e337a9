import { conflict, type Unit } from "./units.js";

/** Units in order, where a list of plans runs at the same time. */
export type Plan = readonly (Unit | readonly Plan[])[];

/** Nests sequences and concurrent groups so that each unit waits for those that it conflicts with, and for few others. */
export function arrange(units: readonly Unit[]): Plan {
  const before = new Map<Unit, Set<Unit>>();
  for (const [index, unit] of units.entries()) {
    const earlier = new Set<Unit>();
    for (const other of units.slice(0, index).toReversed()) {
      if (!earlier.has(other) && conflict(other, unit))
        for (const each of [other, ...(before.get(other) ?? [])]) earlier.add(each);
    }
    before.set(unit, earlier);
  }
  const follows = (later: Unit, earlier: Unit): boolean => before.get(later)?.has(earlier) === true;
  return plan(units, follows);
}

type Follows = (later: Unit, earlier: Unit) => boolean;

function plan(units: readonly Unit[], follows: Follows): Plan {
  const waiting = units.filter(({ waits }) => waits);
  if (waiting.every((unit, index) => index === 0 || follows(unit, waiting[index - 1] ?? unit))) return units;

  // A computation that depends on no waiting step goes first, so that it does not connect two branches.
  const ready = units.filter((unit) => !unit.waits && !waiting.some((other) => follows(unit, other)));
  if (ready.length > 0) return [...ready, ...plan(without(units, ready), follows)];

  const groups = connectedGroups(units, follows);
  if (groups.length > 1) return [groups.map((group) => plan(group, follows))];

  const stages = stagesOf(units, follows);
  if (stages.length > 1) return stages.flatMap((stage) => plan(stage, follows));

  const last = units.filter((unit) => !unit.waits && !waiting.some((other) => follows(other, unit)));
  if (last.length > 0) return [...plan(without(units, last), follows), ...last];

  // The graph is not series-parallel, so the units that can start at once run before the rest.
  const first = units.filter((unit) => !units.some((other) => follows(unit, other)));
  return [...plan(first, follows), ...plan(without(units, first), follows)];
}

function connectedGroups(units: readonly Unit[], follows: Follows): Unit[][] {
  let groups: Unit[][] = [];
  for (const unit of units) {
    const joined = groups.filter((group) => group.some((other) => follows(unit, other)));
    const members = new Set([...joined.flat(), unit]);
    groups = [
      ...groups.filter((group) => !joined.includes(group)),
      units.filter((each) => members.has(each)),
    ];
  }
  const position = ([first]: readonly Unit[]): number => (first ? units.indexOf(first) : 0);
  return groups.toSorted((a, b) => position(a) - position(b));
}

/** Cuts the sequence wherever all that comes after follows all that came before. */
function stagesOf(units: readonly Unit[], follows: Follows): Unit[][] {
  const stages: Unit[][] = [];
  let end = units.length;
  let firstUnrelated = end;
  for (const [index, unit] of [...units.entries()].toReversed()) {
    firstUnrelated = Math.min(
      firstUnrelated,
      units.findIndex((other) => other === unit || !follows(unit, other)),
    );
    if (firstUnrelated < index) continue;
    stages.unshift(units.slice(index, end));
    end = index;
  }
  return stages;
}

function without(units: readonly Unit[], removed: readonly Unit[]): Unit[] {
  return units.filter((unit) => !removed.includes(unit));
}
