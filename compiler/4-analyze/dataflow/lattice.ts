/** How an analysis combines what it knows of several paths. */
export interface Lattice<State> {
  /** A state that holds on each of the paths. `isPartial` says that some other path to this point is never taken. */
  join(states: readonly [State, ...State[]], isPartial?: boolean): State;
  equals(a: State, b: State): boolean;
}
