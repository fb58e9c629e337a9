import type { Mirror } from "../store/mirror.js";
import type { Payloads } from "../store/payloads.js";
import type { WorkflowSignals } from "./signals.js";

/** What a hosted run shares with the objects that make its calls. */
export interface CallParts {
  readonly epoch: string;
  readonly runDir: string;
  readonly signals: WorkflowSignals;
  readonly mirror: Mirror;
  readonly payloads: Payloads;
  /** Waits until the store has the journal. Every call waits for this, so none depends on a result that could be lost. */
  readonly commit: () => Promise<void>;
  /** Stops the run by throwing, and makes it move to another worker. */
  readonly lose: (error: unknown) => never;
  /** Whether the run is being stopped only so that it can move. Its calls are then left to finish. */
  readonly isLeaving: () => boolean;
}
