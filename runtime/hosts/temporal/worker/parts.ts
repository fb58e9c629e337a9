import type { Mirror } from "../store/mirror.js";
import type { Parcels } from "../store/parcels.js";
import type { Line } from "./line.js";

/** What a run at its home lends to those that make its calls. */
export interface CallParts {
  readonly epoch: string;
  readonly runDir: string;
  readonly line: Line;
  readonly mirror: Mirror;
  readonly parcels: Parcels;
  /** Waits until the store has the journal. It comes before every call, so none starts from what could be lost. */
  readonly commit: () => Promise<void>;
  /** Throws what stops the run, and makes it move to another home. */
  readonly lose: (error: unknown) => never;
  /** Whether the run is being stopped only so that it can move. Its calls are then left to finish. */
  readonly isLeaving: () => boolean;
}
