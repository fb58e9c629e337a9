/** What a host needs to know about the child runs of `isolated` calls. */

import type { Host, ValueMap } from "../../core/index.js";
import type { Suspension } from "../suspension.js";
import type { SharedSlots } from "./slots.js";

/** One round of a child, which lasts until the child ends or suspends. `runChild` does it, on any machine. */
export type Child = {
  /** No other round of the run has it. */
  readonly id: string;
  /** The parent's. */
  readonly runDir: string;
  /** The child's, within the parent's. */
  readonly folder: string;
  readonly round: number;
};

/** What the run of a child has from its parent, beside its options. */
export interface Parent {
  /** Its spans hold the child's. Absent in another process. */
  readonly host?: Host;
  readonly slots?: SharedSlots;
  /** Fills the child's workspace with the files that the parent's had at the call. */
  copyWorkspace(workspace: string): Promise<void>;
  /** The event's payload, or null once the time is up. Until the parent has that, it pauses the branch. */
  sleep(suspension: Suspension, line: number, schema: ValueMap | undefined): string | null;
}
