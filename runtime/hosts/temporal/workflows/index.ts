/** The Temporal workflows. They contain no program code, so changing a program never breaks the replay of a history. */

export { spexcChild } from "./children.js";
export { spexcRun } from "./run.js";
