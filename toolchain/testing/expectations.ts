import { readFields, type Fields } from "../../compiler/1-parse/fields.js";
import type { Span } from "../../compiler/1-parse/source.js";
import { entriesIn, type YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import { textOf, type ModelRequest, type Value, type ValueMap } from "../../runtime/core/index.js";
import { describeMismatch, isWorded, readMatcher, readPartMatcher, type Matcher } from "./matcher.js";
import { bySelector, isKnown, workspacePath, type Reading } from "./reading.js";
import { EXPECT } from "./schema.js";
import type { Visit } from "./selector.js";

/** The calls that were made, in the program's order. */
export interface Calls {
  readonly requests: readonly { visit: Visit; prompt: string; request: ModelRequest }[];
  readonly toolCalls: readonly { name: string; arguments: ValueMap }[];
}

/** What a run did. */
export interface Observation extends Calls {
  readonly status: "done" | "failed" | "paused";
  readonly result: Value;
  /** Why it is not done, or the questions that wait. */
  readonly message: string;
  readonly failedStep?: Visit;
  /** The step that failed, in the source. */
  readonly failedAt?: Span;
  readonly visits: readonly Visit[];
  /** The names of the steps that reach outside the program, in its order. */
  readonly path: readonly string[];
  readFile(path: string): string | undefined;
}

export interface Failure {
  readonly span: Span;
  readonly message: string;
  readonly help?: string;
  /** The place in the program that it is about. */
  readonly cause?: Span;
}

export type Check<Seen> = (seen: Seen) => Failure[];
export type Expectation = Check<Observation>;

const REQUEST_FIELDS = ["model", "system", "tools", "messages"] as const;
const ENDED = { done: "finished", failed: "failed", paused: "paused" } as const;

/** A run that ends in the wrong way has that one failure, since all else follows from it. */
export function readExpectations(reading: Reading, node: YamlNode | undefined, test: Span): Expectation {
  const { report } = reading;
  const fields = node ? readFields(node, EXPECT, { name: "`expect`", span: node.span }, report) : {};
  const { result, failure, failed_step: failedStep, paused, path } = fields;
  const endings = [result, failure ?? failedStep, paused].filter((each) => each !== undefined);
  if (endings[1])
    report("test-invalid", endings[1].span, "A run has a result, fails or pauses, but only one of these.");
  const status = paused ? "paused" : (failure ?? failedStep) ? "failed" : "done";
  const reason = failure ?? paused;

  const checks: (Expectation | undefined)[] = [
    result && comparing("The result", readMatcher(result, report), (seen) => seen.result),
    reason &&
      comparing(
        paused ? "The pause" : "The failure",
        readPartMatcher(reason, report),
        (seen) => seen.message,
      ),
    failedStep && failingIn(reading, failedStep),
    path && comparing("The path", readMatcher(path, report), (seen) => seen.path),
    ...bySelector(reading, fields.steps).map(({ selector, node }) =>
      comparing<Observation>(
        `The number of times that \`${selector.text}\` ran`,
        readMatcher(node, report),
        ({ visits }) => visits.filter((visit) => selector.picks(visit)).length,
      ),
    ),
    ...entriesIn(fields.files).map(({ key, node }) => {
      const file = workspacePath(key, report);
      return comparing<Observation>(`The file ${file}`, readMatcher(node, report), (seen) =>
        seen.readFile(file),
      );
    }),
    ...readCallChecks(reading, fields),
  ];
  return (seen) => {
    if (seen.status === status) return checks.flatMap((check) => check?.(seen) ?? []);
    const surprise = status === "done" ? "" : `, where it should have ${ENDED[status]}`;
    return [
      {
        span: endings[0]?.span ?? test,
        message: `The run ${ENDED[seen.status]}${surprise}${seen.message ? `: ${seen.message}` : "."}`,
        help: seen.status === "paused" ? "Give `answers`, or expect `paused`." : undefined,
        cause: seen.failedAt,
      },
    ];
  };
}

function failingIn(reading: Reading, node: NonNullable<Fields<typeof EXPECT>["failed_step"]>): Expectation {
  const selector = reading.selector(node);
  return ({ failedStep: step, failedAt: cause, message }) =>
    step && selector.picks(step)
      ? []
      : [
          {
            span: node.span,
            message: `The run failed in ${step?.id ? nameOf(step) : "no step"}: ${message}`,
            cause,
          },
        ];
}

/** The checks of what the model and the tools were asked. */
export function readCallChecks(
  reading: Reading,
  fields: Pick<Fields<typeof EXPECT>, "prompts" | "requests" | "tool_calls" | "model_calls">,
): Check<Calls>[] {
  const { report } = reading;
  const count = fields.model_calls && readMatcher(fields.model_calls, report);
  return [
    ...eachRun(reading, fields.prompts, "prompt", readPartMatcher, ({ prompt }) => prompt),
    ...eachRun(reading, fields.requests, "request", readRequestMatcher, ({ request }) => viewOf(request)),
    ...entriesIn(fields.tool_calls).map(({ key, node }) => {
      const [tool, isCount] = [reading.tool(key), countsCalls(node)];
      const subject = `The ${isCount ? "number" : "list"} of calls of \`${tool}\``;
      return comparing<Calls>(subject, readMatcher(node, report), ({ toolCalls }) => {
        const calls = toolCalls.filter(({ name }) => name === tool).map((call) => call.arguments);
        return isCount ? calls.length : calls;
      });
    }),
    ...(count ? [comparing<Calls>("The number of model calls", count, (seen) => seen.requests.length)] : []),
  ];
}

function countsCalls(node: YamlNode): boolean {
  return node.kind === "scalar" || entriesIn(node).some(({ key }) => /^at_(least|most)$/.test(key.text));
}

/** Checks the last request of each run of a step. A step that never asked fails, so that no check is empty. */
function eachRun(
  reading: Reading,
  node: YamlNode | undefined,
  noun: string,
  read: typeof readMatcher,
  part: (request: Calls["requests"][number]) => Value,
): Check<Calls>[] {
  return bySelector(reading, node).map(({ selector, node }) => {
    const matcher = read(node, reading.report);
    return ({ requests }) => {
      const picked = requests.filter(({ visit }) => selector.picks(visit));
      if (picked.length === 0)
        return [{ span: selector.span, message: `\`${selector.text}\` made no request of the model.` }];
      const lasts = new Map(picked.map((each) => [each.visit.id, each]));
      return [...lasts.values()]
        .flatMap((each) => comparing(`The ${noun} of ${nameOf(each.visit)}`, matcher, part)(each))
        .slice(0, 1);
    };
  });
}

/** A field with another name would be absent, which `null` matches. */
function readRequestMatcher(node: YamlNode, report: Report): Matcher {
  for (const { key } of isWorded(node) ? [] : entriesIn(node))
    isKnown(key, REQUEST_FIELDS, "A request has no field", report);
  return readMatcher(node, report);
}

function viewOf({ model, messages, tools }: ModelRequest): Record<(typeof REQUEST_FIELDS)[number], Value> {
  const texts = (isSystem: boolean): string[] =>
    messages.filter(({ role }) => (role === "system") === isSystem).map(textOf);
  return {
    model,
    system: texts(true).join("\n\n"),
    tools: tools.map(({ name }) => name),
    messages: texts(false),
  };
}

export function comparing<Seen>(
  subject: string,
  matcher: Matcher,
  part: (seen: Seen) => Value | undefined,
): Check<Seen> {
  return (seen) => {
    const mismatch = matcher(part(seen));
    return mismatch ? [{ span: mismatch.span, message: describeMismatch(subject, mismatch) }] : [];
  };
}

/** As a test could pick it. */
export function nameOf({ id, name, rounds }: Visit): string {
  if (name === undefined) return `\`${id}\``;
  return `\`${name}${rounds.length > 0 ? `@${rounds.join(".")}` : ""}\`${id === "" ? "" : ` (${id})`}`;
}
