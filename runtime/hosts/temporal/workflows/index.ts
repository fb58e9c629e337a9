/** The Temporal workflows. They contain no program code, so changing a program never breaks the replay of a history. */

export { spexcRun } from "./run.js";
