import type { Agent, Chatbot } from "../../../3-ir/chatbot/index.js";
import type { Report } from "../../../diagnostics/diagnostic.js";
import type { Cells } from "../cells.js";

/** What a check of a chatbot is given. */
export interface Subject {
  readonly chatbot: Chatbot;
  readonly agents: readonly Agent[];
  /** Those that had an error when they were read. Steps of theirs may be missing, so little is concluded from them. */
  readonly damaged: ReadonlySet<Agent>;
  /** No error was found in reading it. */
  readonly isWhole: boolean;
  readonly cells: Cells;
  readonly report: Report;
}
