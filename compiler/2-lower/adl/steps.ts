import { lookUp } from "../../../runtime/core/index.js";
import { readFields, type Fields } from "../../1-parse/fields.js";
import { locate, partOf } from "../../1-parse/scalar-text.js";
import type { Span } from "../../1-parse/source.js";
import { entriesIn, entryOf, itemsOf, scalarAt, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import type { Outcome, Step, Steps } from "../../3-ir/chatbot/index.js";
import { invalid } from "../../3-ir/expression.js";
import { typeOfTool } from "../../3-ir/schema-type.js";
import { nearest, suggest } from "../../diagnostics/suggest.js";
import { withWrittenText } from "../written-text.js";
import { lowerCondition } from "./condition/index.js";
import { headOf, reportUnknown, spelledOut, type Keyword, type StepHead } from "./keywords.js";
import { lowerSource } from "./operand.js";
import { STEPS } from "./schema.js";
import type { Scope } from "./scope.js";
import { lowerReply, lowerTemplate } from "./template.js";

const OUTCOMES: Readonly<Record<string, Outcome>> = {
  success: "success",
  succeed: "success",
  error: "error",
};

/** A step with a mistake in it is left out. */
export function lowerSteps(scope: Scope, items: readonly YamlNode[]): Steps {
  const steps: Step[] = [];
  let previous: YamlNode | undefined;
  for (const item of items) {
    const head = headOf(item);
    const step = head ? lowerStep(scope, head) : reportUnknown(scope, item);
    const chain = steps.at(-1);
    if (head?.keyword === "else if" && step?.kind === "if" && chain?.kind === "if") {
      const early = entryOf(previous, "else");
      if (early && previous && headOf(previous))
        scope.report(
          "else-misplaced",
          early.key.span,
          "This `else` comes before an `else if` of its chain.",
          {
            help: "Make it a key of the chain's last item.",
          },
        );
      steps[steps.length - 1] = {
        ...step,
        span: chain.span,
        branches: [...chain.branches, ...step.branches],
      };
    } else if (step) steps.push(step);
    previous = item;
  }
  return steps;
}

/** The labels of a list of steps, at any depth. They are read first, because a jump may go forward. */
export function labelsIn(items: readonly YamlNode[]): YamlScalar[] {
  return items.flatMap((item) => {
    const head = headOf(item);
    const name = head?.keyword === "label" && scalarAt(head.node, head.key.text);
    if (name) return [name];
    return entriesIn(item).flatMap(({ node }) => (node.kind === "list" ? labelsIn(node.items) : []));
  });
}

function lowerStep(scope: Scope, head: StepHead): Step | undefined {
  const { span } = head.key;
  const node = spelledOut(scope, head);
  const read = <Schema extends (typeof STEPS)[Keyword]>(schema: Schema): Fields<Schema> =>
    readFields(node, schema, { name: `\`${head.keyword}\``, span }, scope.report);
  switch (head.keyword) {
    case "bot": {
      const { bot } = read(STEPS.bot);
      return bot && { kind: "bot", span, text: lowerReply(scope, locate(bot)) };
    }
    case "user":
      read(STEPS.user);
      return { kind: "user", span };
    case "set":
      return lowerSet(scope, read(STEPS.set), span);
    case "if":
    case "else if":
      return lowerBranch(scope, read(STEPS[head.keyword]), span);
    case "label": {
      const { label } = read(STEPS.label);
      return label && { kind: "label", span, name: label.text };
    }
    case "next": {
      const fields = read(STEPS.next);
      const step = lowerNext(scope, fields, span);
      // Without its `tries` it would seem to be always taken.
      return node.entries.length > 1 && !fields.tries && entryOf(node, "tries")?.node.value !== null
        ? undefined
        : step;
    }
    case "call": {
      // A `call` that was meant as a `next` is one mistake, so its `tries` is not reported too.
      const written = scalarAt(node, "call");
      if (written && scope.labels.has(written.text) && !scope.callee(written.text, span))
        return void scope.reportCallee(written.text, written.span);
      return lowerCall(scope, read(STEPS.call), span);
    }
    case "return":
      return lowerReturn(scope, read(STEPS.return), span);
  }
}

function lowerSet(scope: Scope, { set }: Fields<typeof STEPS.set>, span: Span): Step {
  const assignments = entriesIn(set).flatMap(({ key, node }) => {
    const target = scope.reference(key.text, key.span);
    if (target.kind !== "arg") scope.report("value-invalid", key.span, `\`${key.text}\` cannot be set.`);
    else if (target.path)
      scope.report("value-invalid", key.span, "A field cannot be set alone.", {
        help: `Set all of \`${target.name}\`.`,
      });
    const source = lowerSource(
      scope,
      withWrittenText(node, target.kind === "arg" ? target.declared : undefined),
      key.text,
    );
    return target.kind === "arg" ? [{ target, source }] : [];
  });
  return { kind: "set", span, assignments };
}

function lowerBranch(
  scope: Scope,
  fields: Fields<(typeof STEPS)["if"]> & Fields<(typeof STEPS)["else if"]>,
  span: Span,
): Step {
  const test = fields.if ?? fields["else if"];
  const condition = test ? lowerCondition(scope, locate(test)) : invalid(span);
  const steps = lowerSteps(scope, itemsOf(fields.then));
  return {
    kind: "if",
    span,
    branches: [{ span, condition, tries: countIn(fields.tries), steps }],
    otherwise: lowerSteps(scope, itemsOf(fields.else)),
  };
}

function lowerNext(scope: Scope, { next, tries }: Fields<typeof STEPS.next>, span: Span): Step | undefined {
  if (!next) return undefined;
  const places = [...scope.labels.keys(), ...scope.subflows.keys()];
  if (places.includes(next.text))
    return { kind: "next", span, target: { name: next.text, span: next.span }, tries: countIn(tries) };
  return void scope.report(
    "label-unknown",
    next.span,
    `\`${scope.agent.name}\` has no label or subflow \`${next.text}\`.`,
    scope.directory.agents.has(next.text)
      ? { help: `To run that agent, write \`call: ${next.text}\`.` }
      : suggest(next.text, places),
  );
}

function lowerCall(scope: Scope, { call, args }: Fields<typeof STEPS.call>, span: Span): Step | undefined {
  const target = call && scope.callee(call.text, call.span);
  const called = target?.kind === "function" ? scope.directory.library.find(target.name) : undefined;
  // A Python parameter with no annotation counts as a string, but takes any value.
  const parameters = called && called.kind !== "python" ? typeOfTool(called).parameters : undefined;
  const given = itemsOf(args)
    .flatMap(entriesIn)
    .map(({ key, node }) => {
      const arg = scope.directory.agents.get(target?.name ?? "")?.args.find(({ name }) => name === key.text);
      const written = withWrittenText(node, (arg ?? parameters?.get(key.text))?.type);
      return { name: key.text, span: key.span, source: lowerSource(scope, written) };
    });
  if (call && !target) scope.reportCallee(call.text, call.span);
  return target && { kind: "call", span, target, args: given };
}

function lowerReturn(scope: Scope, fields: Fields<typeof STEPS.return>, span: Span): Step | undefined {
  if (!fields.return) return undefined;
  const whole = locate(fields.return);
  const [start = "", word = ""] = /^([^,]*),?\s*/.exec(whole.text) ?? [];
  const outcome = lookUp(OUTCOMES, word.trim());
  if (!outcome) {
    scope.report("value-invalid", whole.spanOf(0, word.length), "`return` takes `success` or `error`.", {
      help: "A message may follow a comma, as in `return: error, The card is blocked`.",
      ...(nearest(word, Object.keys(OUTCOMES)) !== undefined && suggest(word, Object.keys(OUTCOMES))),
    });
  }
  const message = lowerTemplate(scope, partOf(whole, start.length, whole.text.trimEnd().length));
  return {
    kind: "return",
    span,
    outcome: outcome ?? "error",
    message: message.length > 0 ? message : undefined,
  };
}

export function countIn(node: YamlScalar | undefined): number | undefined {
  return node && Number(node.value);
}
