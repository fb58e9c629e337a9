import { readFields, type Fields } from "../../../compiler/1-parse/fields.js";
import type { Span } from "../../../compiler/1-parse/source.js";
import type { Sources } from "../../../compiler/1-parse/sources.js";
import { entriesIn } from "../../../compiler/1-parse/yaml.js";
import type { Program } from "../../../compiler/3-ir/workflow.js";
import type { Analysis } from "../../../compiler/4-analyze/index.js";
import type { Report } from "../../../compiler/diagnostics/diagnostic.js";
import type { ValueMap } from "../../../runtime/core/index.js";
import { readEvents, readStart, type TestEvent } from "./events.js";
import { readLoneStep } from "./lone-step.js";
import { readExpectations, type Expectation } from "./expectations.js";
import {
  bySelector,
  isKnown,
  pathBeside,
  readFiles,
  readReplies,
  textIn,
  type SetupFile,
  type Reading,
  type ReplyRule,
} from "../reading.js";
import { WORKFLOW_SETUP, WORKFLOW_TEST } from "../schema.js";
import type { Selector } from "../selector.js";
import { readingOf, readSetup, withDefaults, type Setup, type Test } from "../setup.js";
import { defaultsOf, type Suite } from "../suite.js";
import { valueOf } from "../values.js";

interface WorkflowSetup extends Setup {
  readonly inputs: ValueMap;
  readonly files: readonly SetupFile[];
  readonly replies: readonly ReplyRule[];
  readonly answers: readonly Answers[];
  readonly now?: string;
  readonly events: readonly TestEvent[];
  readonly recorded?: { readonly path: string; readonly span: Span };
}

interface Answers {
  readonly span: Span;
  readonly selector: Selector;
  /** For the step's questions, in order. */
  readonly texts: readonly string[];
}

export interface WorkflowTest extends Test, WorkflowSetup {
  readonly expectation: Expectation;
  /** What runs in place of the program, in a test of one step. */
  readonly alone?: Analysis;
}

export function readWorkflowTests(
  suite: Suite,
  program: Program,
  sources: Sources,
  report: Report,
): WorkflowTest[] {
  const reading = readingOf(program, sources, report);
  const defaults = readWorkflowSetup(reading, defaultsOf(suite, WORKFLOW_SETUP, report));
  return suite.tests.map(({ name, span, node }) => {
    const fields = readFields(node, WORKFLOW_TEST, { name: "a test", span }, report);
    const alone = fields.step && readLoneStep(reading, fields.step, fields.inputs);
    const own = readWorkflowSetup(reading, { ...fields, inputs: fields.step ? undefined : fields.inputs });
    return {
      name,
      span,
      ...withDefaults(own, defaults),
      alone: alone?.analysis,
      inputs: alone?.inputs ?? { ...defaults.inputs, ...own.inputs },
      files: [...defaults.files, ...own.files],
      replies: [...own.replies, ...defaults.replies],
      answers: [...own.answers, ...defaults.answers],
      now: own.now ?? defaults.now,
      events: [...defaults.events, ...own.events],
      recorded: own.recorded ?? (alone ? undefined : defaults.recorded),
      ownRules: [own.replies, own.tools, own.answers, own.events, own.injection ?? []]
        .flat()
        .filter((rule) => rule.span.file === span.file),
      expectation: readExpectations(reading, fields.expect, span),
    };
  });
}

function readWorkflowSetup(reading: Reading<Program>, fields: Fields<typeof WORKFLOW_SETUP>): WorkflowSetup {
  const { program, report } = reading;
  const parameters = program.entry.parameters.map(({ variable }) => variable.name);
  const inputs = entriesIn(fields.inputs).filter(({ key }) =>
    isKnown(key, parameters, "The program has no input", report),
  );
  return {
    ...readSetup(reading, fields),
    inputs: Object.fromEntries(inputs.map(({ key, node }) => [key.text, valueOf(node)])),
    files: readFiles(fields.files, report),
    replies: readReplies(reading, fields.replies),
    answers: bySelector(reading, fields.answers).map(({ selector, node }) => ({
      span: selector.span,
      selector,
      texts: (node.kind === "list" ? node.items : [node]).map((each) => textIn(each, report)),
    })),
    now: readStart(fields.now, report),
    events: readEvents(reading, fields.events),
    recorded: fields.recorded && { path: pathBeside(fields.recorded), span: fields.recorded.span },
  };
}
