/** A test's clock, and the events that it sends. */

import { readFields } from "../../../compiler/1-parse/fields.js";
import type { Span } from "../../../compiler/1-parse/source.js";
import { itemsOf, type YamlNode, type YamlScalar } from "../../../compiler/1-parse/yaml.js";
import type { Program } from "../../../compiler/3-ir/workflow.js";
import { eventsOf } from "../../../compiler/4-analyze/analyses/events.js";
import type { Report } from "../../../compiler/diagnostics/diagnostic.js";
import {
  DURATION_EXAMPLES,
  isIsoDate,
  MOMENT_EXAMPLES,
  momentIn,
  waitSecondsIn,
} from "../../../runtime/core/index.js";
import { checkEvent, EventRefused, type SentEvent } from "../../../runtime/hosts/waits/inbox.js";
import type { Reading } from "../reading.js";
import { EVENT } from "../schema.js";
import { valueOf } from "../values.js";

export interface TestEvent extends SentEvent {
  readonly span: Span;
  /** Seconds from the start of the run. */
  readonly after: number;
}

export function readEvents({ program, report }: Reading<Program>, node: YamlNode | undefined): TestEvent[] {
  return itemsOf(node).flatMap((item) => {
    const { span } = item;
    const { name, payload, after } = readFields(item, EVENT, { name: "an event", span }, report);
    if (!name) return [];
    const event = {
      span,
      name: name.text,
      payload: payload ? valueOf(payload) : {},
      after: readSeconds(after, report) ?? 0,
    };
    try {
      checkEvent(eventsOf(program), event);
    } catch (error) {
      if (!(error instanceof EventRefused)) throw error;
      const place = error.reason === "unknown" ? name : (payload ?? item);
      report("test-invalid", place.span, `This would be refused: ${error.message}.`);
    }
    return event;
  });
}

export function readSeconds(node: YamlScalar | undefined, report: Report): number | undefined {
  const seconds = node && waitSecondsIn(node.text);
  if (node && seconds === undefined) report("test-invalid", node.span, `This must be ${DURATION_EXAMPLES}.`);
  return seconds;
}

/** A datetime. A date stands for its start in UTC. */
export function readStart(node: YamlScalar | undefined, report: Report): string | undefined {
  const moment = node && momentIn(node.text);
  if (node && !moment) report("test-invalid", node.span, `This must be ${MOMENT_EXAMPLES}.`);
  return moment && isIsoDate(moment) ? `${moment}T00:00:00Z` : moment;
}
