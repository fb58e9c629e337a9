import {
  DURATION_EXAMPLES,
  MOMENT_EXAMPLES,
  momentIn,
  show,
  waitSecondsIn,
  type Value,
} from "../../../runtime/core/index.js";
import { constantOf } from "../../3-ir/constant.js";
import type { Expression } from "../../3-ir/expression.js";
import type { Step } from "../../3-ir/step.js";
import { isCollection } from "../../3-ir/types.js";
import { canSuspend, modulesOf, stepsIn } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import { reached } from "../../support/graphs.js";
import { isWait } from "../analyses/events.js";
import { expectKind, expectType, presentType, reportWrongType } from "./expect.js";
import type { Subject } from "./subject.js";

/** The times, names and defaults of the steps that wait make sense. */
export function checkWaits(subject: Subject): void {
  for (const step of subject.steps) {
    if (canSuspend(step) && step.timeout) checkNoWaitInside(subject, step, step.timeout);
    if (step.kind !== "wait" && step.kind !== "input") continue;
    if (step.limit) checkDuration(subject, step.limit);
    if (step.kind === "input") {
      if (step.default && step.output) expectType(subject, step.default, step.output.type, "The default");
    } else if (step.for === "duration") checkDuration(subject, step.value);
    else if (step.for === "moment") checkMoment(subject, step.value);
    else if (constantOf(step.value) === "")
      subject.report("value-invalid", step.value.span, "An event's name cannot be empty.");
  }
}

function checkDuration(subject: Subject, value: Expression): void {
  const constant = constantOf(value);
  if (constant === undefined) {
    const type = presentType(subject.flow.typing, value);
    if (isCollection(type) || /^(date|datetime|boolean|file)$/.test(type.kind))
      reportWrongType(subject, value, "a length of time");
  } else if (waitSecondsIn(constant) === undefined)
    subject.report(
      "value-invalid",
      value.span,
      `This must be ${DURATION_EXAMPLES}, but it is \`${show(constant)}\`.`,
      {
        help: helpFor(constant),
      },
    );
}

function checkMoment(subject: Subject, value: Expression): void {
  const constant = constantOf(value);
  if (constant === undefined) expectKind(subject, value, "date");
  else if (momentIn(constant) === undefined)
    subject.report(
      "value-invalid",
      value.span,
      `\`until\` must be ${MOMENT_EXAMPLES}, but it is \`${show(constant)}\`.`,
      {
        help: helpFor(constant),
      },
    );
}

function helpFor(written: Value): string | undefined {
  if (momentIn(written) !== undefined) return "To wait for a moment, write `wait: { until: ... }`.";
  if (waitSecondsIn(written) !== undefined) return `For a length of time, write \`wait: ${show(written)}\`.`;
  return /^\p{L}/u.test(show(written))
    ? 'Compute it with `let`, and write the variable as a placeholder, as in `"{{due}}"`.'
    : undefined;
}

/** A try's time limit starts again in each process, so it would hold or not by whether the run happened to pause. */
function checkNoWaitInside({ report }: Subject, step: Step, timeout: Expression): void {
  const usedBy = (steps: readonly Step[]): Workflow[] => steps.flatMap(modulesOf).map(({ module }) => module);
  const modules = reached(usedBy([step]), ({ body }) => usedBy(stepsIn(body)));
  const wait = [...modules].flatMap(({ body }) => stepsIn(body)).find(isWait);
  if (wait)
    report("value-invalid", timeout.span, "This `timeout` cannot limit a module that waits.", {
      help: "Put a `timeout` on the steps in the module.",
      related: [{ span: wait.span, message: "it waits here" }],
    });
}
