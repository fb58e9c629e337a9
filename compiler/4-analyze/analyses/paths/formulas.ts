import { obtain, type MapKey } from "../../../../runtime/core/index.js";

/** What the conditions on a path say of the values that they test. `size` counts its tests. */
export type Formula = { readonly size: number } & (
  | { readonly kind: "and" | "or"; readonly parts: readonly Formula[] }
  | { readonly kind: "not"; readonly part: Formula }
  | ({ readonly kind: "test" } & Test)
);

export interface Test {
  /** The same for two tests only if they look at the same value. */
  readonly subject: string;
  /** A value from each class that the test tells apart. Few tests are ever solved, so these are made on demand. */
  samples(): readonly MapKey[];
  holds(value: MapKey): boolean;
}

/** Past these limits a path is taken to be possible, which can only cause a false positive. */
const MAX_SIZE = 64;
const MAX_TRIALS = 2000;

export const ALWAYS: Formula = { kind: "and", parts: [], size: 0 };

export function test(fields: Test): Formula {
  return { kind: "test", size: 1, ...fields };
}

export function not(part: Formula): Formula {
  return part.kind === "not" ? part.part : { kind: "not", part, size: part.size };
}

export function combined(kind: "and" | "or", parts: readonly Formula[]): Formula {
  const [only] = parts;
  if (only && parts.length === 1) return only;
  if (kind === "or" && parts.includes(ALWAYS)) return ALWAYS;
  return parts.length === 0 && kind === "and"
    ? ALWAYS
    : { kind, parts, size: parts.reduce((sum, { size }) => sum + size, 1) };
}

/** The formula, or a weaker one if it has grown too large. */
export function bounded(formula: Formula): Formula {
  return formula.size > MAX_SIZE ? ALWAYS : formula;
}

/** Whether the formula can hold together with those that are known to. */
export function mayHold(formula: Formula, known: readonly Formula[]): boolean {
  if (formula === ALWAYS) return true;
  const own = new Set(testsIn(formula).map(({ subject }) => subject));
  const related = known.filter((each) => testsIn(each).some(({ subject }) => own.has(subject)));
  if (related.length === 0) return true;
  const whole = combined("and", [...related, formula]);
  const samples = new Map<string, Set<MapKey>>();
  for (const each of testsIn(whole))
    for (const value of each.samples()) obtain(samples, each.subject, () => new Set()).add(value);

  const choices = [...samples];
  const chosen = new Map<string, MapKey>();
  let trials = 0;
  const search = (depth: number): boolean => {
    const outcome = (trials += 1) > MAX_TRIALS || outcomeOf(whole, chosen);
    const choice = choices[depth];
    if (outcome !== undefined || !choice) return outcome ?? true;
    const [subject, values] = choice;
    const isFound = [...values].some((value) => chosen.set(subject, value) && search(depth + 1));
    chosen.delete(subject);
    return isFound;
  };
  return search(0);
}

function testsIn(formula: Formula): Test[] {
  if (formula.kind === "test") return [formula];
  return formula.kind === "not" ? testsIn(formula.part) : formula.parts.flatMap(testsIn);
}

/** `undefined` while it depends on a subject that has no value yet. */
function outcomeOf(formula: Formula, chosen: ReadonlyMap<string, MapKey>): boolean | undefined {
  if (formula.kind === "test") {
    const value = chosen.get(formula.subject);
    return value === undefined ? undefined : formula.holds(value);
  }
  if (formula.kind === "not") {
    const outcome = outcomeOf(formula.part, chosen);
    return outcome === undefined ? undefined : !outcome;
  }
  const outcomes = formula.parts.map((part) => outcomeOf(part, chosen));
  const decisive = formula.kind === "or";
  return outcomes.includes(decisive) ? decisive : outcomes.includes(undefined) ? undefined : !decisive;
}
