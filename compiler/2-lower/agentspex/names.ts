import type { Variable } from "../../3-ir/expression.js";

/**
 * A file's one flat table of variables. A name may be read above the step that sets it, so a file in which some name
 * was not found is lowered a second time, by a table that knows what the first one learnt.
 */
export class Names {
  private readonly variables = new Map<string, Variable>();
  private readonly assigned = new Set<string>();
  private readonly takenAsUnassigned = new Set<string>();
  private hasMissed = false;
  private count = 0;
  /** Variables that nothing but `increment` sets, which start at 0. */
  readonly counters = new Set<string>();

  /** The written starts of computed names that were reported as wrong. */
  readonly lostPrefixes = new Set<string>();

  constructor(private readonly earlier?: Names) {}

  /** Whether an answer that this table returned could turn out wrong, or better explained, in a second pass. */
  get needsSecondPass(): boolean {
    return (
      !this.earlier && (this.hasMissed || [...this.takenAsUnassigned].some((name) => this.assigned.has(name)))
    );
  }

  get all(): string[] {
    return [...new Set([...this.variables.keys(), ...(this.earlier?.assigned ?? [])])];
  }

  /** A variable that no name reaches. */
  fresh(name: string, role: Variable["role"]): Variable {
    return { name, role, index: this.count++ };
  }

  declare(name: string, role: Variable["role"] = "named"): Variable {
    const variable = this.variables.get(name) ?? this.fresh(name, role);
    this.variables.set(name, variable);
    return variable;
  }

  /** Declares a variable that a step sets. */
  assign(name: string): Variable {
    this.assigned.add(name);
    return this.declare(name);
  }

  countFromZero(name: string): Variable {
    this.counters.add(name);
    return this.declare(name);
  }

  find(name: string): Variable | undefined {
    if (this.earlier?.assigned.has(name) || this.variables.has(name)) return this.declare(name);
    if (this.earlier?.counters.has(name)) return this.countFromZero(name);
    this.hasMissed = true;
    return undefined;
  }

  /** Whether a `save_as` that could not be read may have been meant to set this name. */
  mayBeLost(name: string): boolean {
    return [...(this.earlier ?? this).lostPrefixes].some((prefix) => name.startsWith(prefix));
  }

  /** As `find`, for a name that most files do not have. */
  findRare(name: string): Variable | undefined {
    return this.variables.has(name) || this.isAssigned(name) ? this.declare(name) : undefined;
  }

  /** Whether any step sets the variable. */
  isAssigned(name: string): boolean {
    const isAssigned = (this.earlier ?? this).assigned.has(name);
    if (!isAssigned) this.takenAsUnassigned.add(name);
    return isAssigned;
  }
}
