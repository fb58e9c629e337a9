import type { Liveness } from "../analyses/liveness.js";
import type { Step } from "../../3-ir/step.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import type { Flow } from "../analyses/paths/index.js";
import type { Analysis } from "../index.js";

/** What a check of one file is given. */
export interface Subject {
  readonly workflow: Workflow;
  /** All of its steps, at any depth. */
  readonly steps: readonly Step[];
  readonly flow: Flow;
  readonly liveness: Liveness;
  readonly policies: Analysis["policies"];
  readonly report: Report;
}
