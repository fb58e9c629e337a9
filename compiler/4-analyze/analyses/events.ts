import type { EventType } from "../../../runtime/core/index.js";
import { definitionsFor, jsonSchemaOf } from "../../3-ir/json-schema.js";
import type { Step } from "../../3-ir/step.js";
import { eventPatternOf } from "../../3-ir/steps/wait.js";
import { stepsIn } from "../../3-ir/walk.js";
import type { Program } from "../../3-ir/workflow.js";

/** Whether the step has a deadline or waits for an event, either of which may outlast the process. */
export function isWait(step: Step): boolean {
  return step.kind === "wait" || (step.kind === "input" && step.limit !== undefined);
}

export function hasWaits({ workflows }: Program): boolean {
  return workflows.some(({ body }) => stepsIn(body).some(isWait));
}

/** The events that a program waits for, in any of its files. */
export function eventsOf({ workflows }: Program): EventType[] {
  const events = workflows
    .flatMap(({ body }) => stepsIn(body))
    .flatMap((step): EventType[] => {
      if (step.kind !== "wait" || step.for !== "event") return [];
      const [name, type] = [eventPatternOf(step.value), step.output?.type];
      return [type ? { name, schema: { ...jsonSchemaOf(type), ...definitionsFor([type]) } } : { name }];
    });
  return [...new Map(events.map((event) => [JSON.stringify(event), event])).values()];
}
