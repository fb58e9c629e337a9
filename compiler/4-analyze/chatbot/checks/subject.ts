import type { Start } from "../../../../runtime/core/index.js";
import type { Agent, Chatbot } from "../../../3-ir/chatbot/index.js";
import type { Report } from "../../../diagnostics/diagnostic.js";
import type { Cells } from "../cells.js";

/** What a check of a chatbot is given. */
export interface Subject {
  readonly chatbot: Chatbot;
  readonly agents: readonly Agent[];
  /** The agents that had an error in lowering. Their steps may be incomplete, so most checks skip them. */
  readonly withErrors: ReadonlySet<Agent>;
  /** Lowering found no error in the file. */
  readonly hasNoErrors: boolean;
  readonly cells: Cells;
  readonly start: Start;
  readonly report: Report;
}
