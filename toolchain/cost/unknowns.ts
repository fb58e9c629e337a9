import { oneLine } from "../../runtime/hosts/display.js";
import { Formula } from "./formula.js";

/** What an estimate assumes where nothing says better. Sizes are in tokens. */
export const ASSUMED = {
  items: 10,
  text: 1000,
  reply: 500,
  /** A number, a boolean or one of a few words. */
  word: 5,
  turns: 3,
  result: 1000,
  recursiveCalls: 5,
} as const;

/** Values by the names of unknowns. */
export type Values = ReadonlyMap<string, number>;

export const ORIGINS = ["given", "recorded", "assumed"] as const;
export type Origin = (typeof ORIGINS)[number];

/** The quantities that only a run can tell, each with the value at which the estimate is made. */
export class Unknowns {
  private readonly minor = new Set<string>();

  constructor(
    private readonly given: Values,
    readonly recorded: Map<string, number> = new Map(),
    private readonly assumed: Map<string, number> = new Map(),
  ) {}

  /** The same unknowns, at the values that they would have if none were given. */
  withoutGiven(): Unknowns {
    return new Unknowns(new Map(), this.recorded, this.assumed);
  }

  /** The first assumption about a name stays. */
  declare(written: string, assumed: number): Formula {
    const name = oneLine(written);
    if (!this.assumed.has(name)) this.assumed.set(name, assumed);
    return Formula.unknown(name);
  }

  /** One whose assumed value has no effect, as a factor of 1 has none. It is shown only with another value. */
  declareMinor(written: string, assumed: number): Formula {
    this.minor.add(oneLine(written));
    return this.declare(written, assumed);
  }

  /** Without the minor unknowns that have their assumed values. */
  simplified({ terms }: Formula): Formula {
    const factorOf = (name: string): Formula | number =>
      this.minor.has(name) && this.valueOf(name) === this.assumed.get(name)
        ? this.valueOf(name)
        : Formula.unknown(name);
    return Formula.sum(
      terms.map(({ factor, names }) =>
        names.reduce((product, name) => product.times(factorOf(name)), Formula.of(factor)),
      ),
    );
  }

  get names(): string[] {
    return [...this.assumed.keys()];
  }

  readonly valueOf = (name: string): number =>
    this.given.get(name) ?? this.recorded.get(name) ?? this.assumed.get(name) ?? 0;

  originOf(name: string): Origin {
    return this.given.has(name) ? "given" : this.recorded.has(name) ? "recorded" : "assumed";
  }

  at(formula: Formula): number {
    return formula.at(this.valueOf);
  }
}
