import { readFields, type Fields } from "../../compiler/1-parse/fields.js";
import type { Span } from "../../compiler/1-parse/source.js";
import type { Sources } from "../../compiler/1-parse/sources.js";
import { entriesIn } from "../../compiler/1-parse/yaml.js";
import { toolsIn } from "../../compiler/3-ir/custom-tools.js";
import type { Program } from "../../compiler/3-ir/workflow.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import type { ValueMap } from "../../runtime/core/index.js";
import { readExpectations, type Expectation } from "./expectations.js";
import {
  bySelector,
  isKnown,
  pathBeside,
  readEnv,
  readFiles,
  readRealTools,
  readReplies,
  readToolRules,
  textIn,
  toolAmong,
  type GivenFile,
  type Reading,
  type ReplyRule,
  type ToolRule,
} from "./reading.js";
import { WORKFLOW_GIVENS, WORKFLOW_TEST } from "./schema.js";
import { Selectors, type Selector } from "./selector.js";
import type { Suite } from "./suite.js";
import { mayBeReal } from "./tool-policy.js";
import { resultTypeOf } from "./tool-results.js";
import { valueOf } from "./values.js";

export interface Givens {
  readonly inputs: ValueMap;
  readonly env: Readonly<Record<string, string>>;
  readonly files: readonly GivenFile[];
  readonly replies: readonly ReplyRule[];
  readonly tools: readonly ToolRule[];
  readonly answers: readonly Answers[];
  readonly realTools: readonly string[];
  readonly recorded?: { readonly path: string; readonly span: Span };
}

export interface Answers {
  readonly span: Span;
  readonly selector: Selector;
  /** For the step's questions, in order. */
  readonly texts: readonly string[];
}

export interface WorkflowTest extends Givens {
  readonly name: string;
  readonly span: Span;
  /** The rules that the test itself gives, which it is thus meant to use. */
  readonly ownRules: readonly { readonly span: Span }[];
  readonly expectation: Expectation;
}

export function readWorkflowTests(
  suite: Suite,
  program: Program,
  sources: Sources,
  report: Report,
): WorkflowTest[] {
  const selectors = new Selectors([program]);
  const reading: Reading = {
    sources,
    report,
    selector: (node) => selectors.read(node, report),
    tool: toolAmong(toolsIn(program), report),
    resultType: (tool) => resultTypeOf(tool, [program.customTools]),
  };
  const { defaults: node } = suite;
  const owner = node && { name: "`defaults`", span: node.span };
  const defaults = readGivens(
    reading,
    program,
    owner ? readFields(node, WORKFLOW_GIVENS, owner, report) : {},
  );
  return suite.tests.map(({ name, span, node }) => {
    const fields = readFields(node, WORKFLOW_TEST, { name: "a test", span }, report);
    const own = readGivens(reading, program, fields);
    return {
      name,
      span,
      inputs: { ...defaults.inputs, ...own.inputs },
      env: { ...defaults.env, ...own.env },
      files: [...defaults.files, ...own.files],
      replies: [...own.replies, ...defaults.replies],
      tools: [...own.tools, ...defaults.tools],
      answers: [...own.answers, ...defaults.answers],
      realTools: [...own.realTools, ...defaults.realTools],
      recorded: own.recorded ?? defaults.recorded,
      ownRules: [...own.replies, ...own.tools, ...own.answers].filter((rule) => rule.span.file === span.file),
      expectation: readExpectations(reading, fields.expect, span),
    };
  });
}

function readGivens(reading: Reading, program: Program, fields: Fields<typeof WORKFLOW_GIVENS>): Givens {
  const { report } = reading;
  const parameters = program.entry.parameters.map(({ variable }) => variable.name);
  const inputs = entriesIn(fields.inputs).filter(({ key }) =>
    isKnown(key, parameters, "The program has no input", report),
  );
  return {
    inputs: Object.fromEntries(inputs.map(({ key, node }) => [key.text, valueOf(node)])),
    env: readEnv(fields.env, report),
    files: readFiles(fields.files, report),
    replies: readReplies(reading, fields.replies),
    tools: readToolRules(reading, fields.tools),
    answers: bySelector(reading, fields.answers).map(({ selector, node }) => ({
      span: selector.span,
      selector,
      texts: (node.kind === "list" ? node.items : [node]).map((each) => textIn(each, report)),
    })),
    realTools: readRealTools(reading, fields.real_tools, (name) => mayBeReal(program, name)),
    recorded: fields.recorded && { path: pathBeside(fields.recorded), span: fields.recorded.span },
  };
}
