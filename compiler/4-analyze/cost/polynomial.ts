/** A count that depends on a run's inputs. Each key is a product of their names, sorted, and "" is the constant term. */
export type Polynomial = ReadonlyMap<string, bigint>;

const TIMES = " × ";

export function constant(value: number): Polynomial {
  return new Map(value > 0 ? [["", BigInt(Math.ceil(value))]] : []);
}

export function unknown(name: string): Polynomial {
  return new Map([[name, 1n]]);
}

export function plus(a: Polynomial, b: Polynomial): Polynomial {
  return combine(a, b, (x, y) => x + y);
}

/** At least as large as either, for all inputs. */
export function larger(a: Polynomial, b: Polynomial): Polynomial {
  return combine(a, b, (x, y) => (x > y ? x : y));
}

export function times(a: Polynomial, b: Polynomial): Polynomial {
  const terms = [...a].flatMap(([left, x]) =>
    [...b].map(([right, y]): Polynomial => new Map([[productOf(left, right), x * y]])),
  );
  return terms.reduce(plus, constant(0));
}

/** Nothing if it depends on an input. */
export function valueOf(polynomial: Polynomial): bigint | undefined {
  return [...polynomial.keys()].every((term) => term === "") ? (polynomial.get("") ?? 0n) : undefined;
}

/** Each term as its factor and the names that it multiplies. */
export function termsOf(polynomial: Polynomial): [factor: bigint, names: string[]][] {
  return [...polynomial].map(([term, factor]) => [factor, term === "" ? [] : term.split(TIMES)]);
}

export function showPolynomial(polynomial: Polynomial): string {
  const terms = [...polynomial]
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([term, factor]) => (term === "" ? `${factor}` : factor === 1n ? term : factor + TIMES + term));
  return terms.join(" + ") || "0";
}

function combine(a: Polynomial, b: Polynomial, operation: (x: bigint, y: bigint) => bigint): Polynomial {
  return new Map(
    [...a.keys(), ...b.keys()].map((term) => [term, operation(a.get(term) ?? 0n, b.get(term) ?? 0n)]),
  );
}

function productOf(left: string, right: string): string {
  return [...left.split(TIMES), ...right.split(TIMES)]
    .filter((name) => name !== "")
    .toSorted()
    .join(TIMES);
}
