import { readFields } from "../../../compiler/1-parse/fields.js";
import type { Span } from "../../../compiler/1-parse/source.js";
import { entriesIn, type YamlNode, type YamlScalar } from "../../../compiler/1-parse/yaml.js";
import type { Value } from "../../../runtime/core/index.js";
import { countFailures, listFailures } from "../../../runtime/hosts/failed-items.js";
import type { ItemReport } from "../../../runtime/journal/index.js";
import { expecting, nameOf, readCallChecks, type Calls, type Check, type Failure } from "../checks.js";
import { readPartMatcher } from "../matcher.js";
import { bySelector, workspacePath, type Reading } from "../reading.js";
import { EXPECT } from "../schema.js";
import type { Visit } from "../selector.js";
import { valueOf } from "../values.js";
import { readSeconds } from "./events.js";

/** What a run did. */
export interface Observation extends Calls {
  readonly status: "done" | "failed" | "paused";
  readonly result: Value;
  /** Why it did not finish, or the pending questions. */
  readonly message: string;
  readonly failedItems: readonly ItemReport[];
  readonly failedStep?: Visit;
  /** The step that failed, in the source. */
  readonly failedAt?: Span;
  /** How far the clock has moved, in milliseconds. */
  readonly waited: number;
  readonly visits: readonly Visit[];
  /** The names of the steps with an effect, in program order. */
  readonly path: readonly string[];
  readFile(path: string): Promise<string | undefined>;
}

export type Expectation = (seen: Observation) => Promise<Failure[]>;

const ENDED = { done: "finished", failed: "failed", paused: "paused" } as const;

/** If a run ends with the wrong status, only that is reported, since the other failures follow from it. */
export function readExpectations(reading: Reading, node: YamlNode | undefined, test: Span): Expectation {
  const { report } = reading;
  const fields = node ? readFields(node, EXPECT, { name: "`expect`", span: node.span }, report) : {};
  const { result, failure, failed_step: failedStep, paused, path } = fields;
  const endings = [result, failure ?? failedStep, paused].filter((each) => each !== undefined);
  if (endings[1])
    report("test-invalid", endings[1].span, "A run has a result, fails or pauses, but only one of these.");
  const status = paused ? "paused" : (failure ?? failedStep) ? "failed" : "done";
  const ending = paused ? "The pause" : "The failure";

  const checks: (Check<Observation> | Expectation)[] = [
    expecting(reading, "The result", result, (seen) => seen.result),
    expecting(reading, ending, failure ?? paused, (seen) => seen.message, readPartMatcher),
    ...(failedStep ? [failingIn(reading, failedStep)] : []),
    fields.failed_items
      ? expecting(reading, "The list of failed items", fields.failed_items, (seen) => seen.failedItems)
      : noFailedItems(test),
    ...(fields.waited ? [waitingFor(fields.waited, readSeconds(fields.waited, report) ?? 0)] : []),
    expecting(reading, "The path", path, (seen) => seen.path),
    ...bySelector(reading, fields.steps).map(({ selector, node }) =>
      expecting<Observation>(
        reading,
        `The number of times that \`${selector.text}\` ran`,
        node,
        ({ visits }) => visits.filter((visit) => selector.picks(visit)).length,
      ),
    ),
    ...entriesIn(fields.files).map(({ key, node }) =>
      fileMatching(reading, workspacePath(key, report), node),
    ),
    ...readCallChecks(reading, fields),
  ];
  return async (seen) => {
    if (seen.status === status)
      return (await Promise.all(checks.map(async (check) => await check(seen)))).flat();
    const wanted = status === "done" ? "" : `, where it should have ${ENDED[status]}`;
    const message = `The run ${ENDED[seen.status]}${wanted}${seen.message ? `: ${seen.message}` : "."}`;
    const help = seen.status === "paused" ? "Give `answers` or `events`, or expect `paused`." : undefined;
    return [{ span: endings[0]?.span ?? test, message, help, cause: seen.failedAt }];
  };
}

/** A table's lines end in CRLF after a byte order mark, and a YAML block can hold neither. */
function fileMatching(reading: Reading, file: string, node: YamlNode): Expectation {
  const isByLines = /\.(csv|tsv|xlsx)$/i.test(file) && !/\\r|\uFEFF/.test(JSON.stringify(valueOf(node)));
  const check = expecting<string | undefined>(reading, `The file ${file}`, node, (text) =>
    isByLines ? text?.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n") : text,
  );
  return async (seen) => check(await seen.readFile(file));
}

function waitingFor({ span, text }: YamlScalar, seconds: number): Check<Observation> {
  return ({ waited }) => {
    if (waited === Math.ceil(seconds * 1000)) return [];
    const [unit, length] = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000 }).find(
      ([, each]) => waited > 0 && waited % each === 0,
    ) ?? ["s", 1000];
    return [
      { span, message: `The run waited for ${waited / length}${unit}, where it should have for ${text}.` },
    ];
  };
}

function noFailedItems(span: Span): Check<Observation> {
  return ({ failedItems }) => {
    const message = [`${countFailures(failedItems)}:`, ...listFailures(failedItems)].join("\n");
    return failedItems.length > 0
      ? [{ span, message, help: "If that is right, expect `failed_items`." }]
      : [];
  };
}

function failingIn(reading: Reading, node: YamlScalar): Check<Observation> {
  const selector = reading.selector(node);
  return ({ failedStep: step, failedAt: cause, message }) => {
    if (step && selector.picks(step)) return [];
    const place = step?.id ? nameOf(step) : "no step";
    return [{ span: node.span, message: `The run failed in ${place}: ${message}`, cause }];
  };
}
