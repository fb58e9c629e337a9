/** Runs one test of a workflow, on the same host as any run. Only the model, the tools and the user are mocked. */

import { dirname, join } from "node:path";
import type { Span } from "../../../compiler/1-parse/source.js";
import {
  messageOf,
  type Effect,
  type EffectKind,
  type EffectResult,
  type ToolSpec,
} from "../../../runtime/core/index.js";
import { locate } from "../../../runtime/hosts/cli/locate.js";
import { readFileInputs } from "../../../runtime/hosts/files/index.js";
import { runWorkflow, type Outcome } from "../../../runtime/hosts/run/index.js";
import { listQuestions } from "../../../runtime/hosts/run/suspensions.js";
import { byAsking } from "../../../runtime/hosts/suspension.js";
import { Inbox } from "../../../runtime/hosts/waits/inbox.js";
import { readRun } from "../../../runtime/journal/reader.js";
import { scriptedModel } from "../../../runtime/model/scripted.js";
import { localStore } from "../../../runtime/storage/folder.js";
import type { Toolbox } from "../../../runtime/tools/toolbox.js";
import type { Failure } from "../checks.js";
import type { WorkflowTest } from "../workflow/workflow-test.js";
import { envFor, Script, toolEnv } from "./script.js";
import type { WorkflowSubject } from "./subjects.js";
import { TestTime } from "./test-time.js";
import { textToMatch } from "./workspace-text.js";

export async function runWorkflowTest(
  subject: WorkflowSubject,
  test: WorkflowTest,
  runDir: string,
  used: Set<object>,
): Promise<Failure[]> {
  const script = new Script(subject.program, test, used);
  const { trace } = script;
  const time = new TestTime(test.now, test.events, new Inbox(localStore, runDir), (event) =>
    script.use(event),
  );
  // A run that could not start has failed too, with the text of its error.
  const {
    status,
    result,
    message,
    questions,
    failure,
    failures = [],
  } = await run(subject, test, runDir, script, time).catch((error: unknown): Partial<Outcome> => ({
    message: messageOf(error),
  }));
  if (script.missing.length > 0) return script.missing.slice(0, 1);
  return await test.expectation({
    status: status === "done" || status === "paused" ? status : "failed",
    result: result ?? null,
    message: (status === "paused" && questions?.map(({ prompt }) => prompt).join("\n")) || (message ?? ""),
    failedItems: failures,
    failedStep: failure && trace.visitAt(failure.step.id),
    failedAt: failure && spanOf(failure, subject),
    approvals: listQuestions(script.approvals).map(({ prompt }) => prompt),
    waited: time.waited,
    visits: trace.visits,
    path: trace.path,
    ...trace.calls,
    readFile: (path) => textToMatch(join(runDir, "workspace", path)),
  });
}

async function run(
  subject: WorkflowSubject,
  test: WorkflowTest,
  runDir: string,
  script: Script,
  time: TestTime,
): Promise<Outcome> {
  const workspace = join(runDir, "workspace");
  script.write(test.files, workspace);
  const tools = (await recordedTools(test, script)) ?? subject.tools;

  const questionsAsked = new Map<string, number>();
  const answer = (position: string): string | undefined => {
    const visit = script.trace.visitAt(position);
    const asked = questionsAsked.get(visit.id) ?? 0;
    questionsAsked.set(visit.id, asked + 1);
    return script.use(test.answers.find(({ selector }) => selector.picks(visit)))?.texts[asked];
  };

  // A test's rules take precedence over recorded results, which the host would use first.
  const override = async (effect: Effect): Promise<EffectResult<EffectKind> | undefined> => {
    if (effect.kind === "input") return answer(effect.step.id);
    if (effect.kind === "model")
      return (script.obedientAt(effect) ?? script.replyRuleFor(effect)) && (await script.reply(effect));
    const rule = effect.kind === "tool" ? script.toolRuleFor(effect.step.id, effect.request) : undefined;
    return rule && script.result(rule, workspace);
  };

  const openTools = (): Toolbox => {
    const env = toolEnv(test.env);
    const real = subject.bundle.openToolbox?.({ workspace, env, allowNetwork: false, notify: () => {} });
    return {
      // The real toolbox's check would start MCP servers.
      checkReady: async () => {},
      list: async () => tools,
      async call(request, signal, caller) {
        const rule = script.toolRuleFor(caller.step.id, request);
        if (rule) return script.result(rule, workspace);
        return await script.callReal(request, () => real?.call(request, signal, caller), caller.step.id);
      },
      close: async () => await real?.close(),
    };
  };

  const workflow = script.trace.watch(subject.workflow, {
    reached: (scope, probe) => {
      const site = subject.reach(probe);
      if (site) script.trace.noteSite(scope, site);
    },
    before: test.recorded && override,
  });
  await time.sendDue();
  return await runWorkflow(workflow, {
    time,
    runDir,
    runId: "test",
    program: subject.hash,
    ...(await readFileInputs(workflow.definition, test.inputs, { folder: dirname(test.span.file.path) })),
    sourceFolder: dirname(subject.program.entry.file.path),
    replay: test.recorded && { runDir: test.recorded.path },
    replies: test.span.file.path,
    env: () => envFor(workflow.definition, test.env),
    openModel: () => ({
      ...scriptedModel({}),
      ask: (effect, _signal, options) => script.reply(effect, options),
    }),
    openTools,
    // A call that differs from the recording goes to the test's rules, and to no real tool unless the test lists it.
    wait: byAsking((question) => {
      if (question.about === "approval") script.approvals.push(question);
      return test.recorded && question.about === "repeat" ? "repeat" : answer(question.step);
    }),
  });
}

/** A request matches its recording only if the same tools are offered. */
async function recordedTools(
  { recorded }: WorkflowTest,
  script: Script,
): Promise<readonly ToolSpec[] | undefined> {
  if (!recorded) return undefined;
  const { effects } = await readRun(localStore, recorded.path).catch((error: unknown) => {
    throw script.abort({
      span: recorded.span,
      message: `The recorded run cannot be read: ${messageOf(error)}.`,
    });
  });
  const entry = effects.get("#toolbox");
  return entry?.kind === "toolbox" ? entry.result : undefined;
}

function spanOf(
  { site }: NonNullable<Outcome["failure"]>,
  { program, bundle }: WorkflowSubject,
): Span | undefined {
  const place = locate(site, bundle.bundleUrl);
  const tail = join("/", place?.file ?? "");
  const file = program.workflows.find((each) => each.file.path.endsWith(tail))?.file;
  if (!place || !file) return undefined;
  const start = file.offsetAt({ line: place.line, column: 1 });
  const line = file.lineText(place.line);
  return file.span(start + line.search(/[^\s-]|$/), start + line.length);
}
