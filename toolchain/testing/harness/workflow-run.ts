import { join } from "node:path";
import type { Span } from "../../../compiler/1-parse/source.js";
import type { Program } from "../../../compiler/3-ir/workflow.js";
import {
  messageOf,
  type Effect,
  type EffectKind,
  type EffectResult,
  type ToolRequest,
  type ToolResult,
  type ToolSpec,
} from "../../../runtime/core/index.js";
import { locate } from "../../../runtime/hosts/cli/locate.js";
import { runWorkflow, type Outcome } from "../../../runtime/hosts/run/index.js";
import { byAsking } from "../../../runtime/hosts/suspension.js";
import type { Question } from "../../../runtime/journal/entries.js";
import { readRun } from "../../../runtime/journal/reader.js";
import { scriptedModel } from "../../../runtime/model/scripted.js";
import { localStore } from "../../../runtime/storage/folder.js";
import type { Caller, Toolbox } from "../../../runtime/tools/toolbox.js";
import { disk } from "../../system/files.js";
import type { LoadedProgram } from "../../system/load.js";
import { nameOf, type Failure } from "../checks.js";
import type { StepSite } from "../sites.js";
import type { Observation } from "../workflow/expectations.js";
import type { WorkflowTest } from "../workflow/workflow-test.js";
import { envFor, Script, toolEnv } from "./script.js";
import { Trace } from "./trace.js";

/** A workflow that was built with probes. */
export interface Subject extends LoadedProgram {
  readonly program: Program;
  readonly tools: readonly ToolSpec[];
  /** Records that a probe was reached, and returns its site. */
  reach(probe: number): StepSite | undefined;
}

/** One test of a workflow, on the same host as any run. Only the model, the tools and the person are mocked. */
export class WorkflowRun {
  readonly script: Script;
  private readonly trace = new Trace();
  private readonly workspace: string;
  private readonly questionsAsked = new Map<string, number>();

  constructor(
    private readonly subject: Subject,
    private readonly test: WorkflowTest,
    private readonly runDir: string,
  ) {
    this.script = new Script(subject.program, test);
    this.workspace = join(runDir, "workspace");
  }

  async failures(): Promise<Failure[]> {
    const { script, test } = this;
    const ending = await this.run().catch((error: unknown) => messageOf(error));
    if (script.missing.length > 0) return script.missing.slice(0, 1);
    return test.expectation(this.observe(ending));
  }

  private async run(): Promise<Outcome> {
    const { subject, test, script, runDir } = this;
    script.write(test.files, this.workspace);
    const tools = (await this.recordedTools()) ?? subject.tools;
    const workflow = this.trace.watch(subject.workflow, {
      reached: (scope, probe) => {
        const site = subject.reach(probe);
        if (site) this.trace.noteSite(scope, site);
      },
      before: async (effect) => test.recorded && (await this.override(effect)),
    });
    return await runWorkflow(workflow, {
      runDir,
      runId: "test",
      program: subject.hash,
      inputs: test.inputs,
      replay: test.recorded && { runDir: test.recorded.path },
      replies: test.span.file.path,
      env: () => envFor(workflow.definition, test.env),
      openModel: () => ({ ...scriptedModel({}), ask: (effect) => this.reply(effect) }),
      openTools: () => this.openTools(tools),
      // A call that differs from the recording goes to the test's rules, and to no real tool unless the test lists it.
      wait: byAsking((question) =>
        test.recorded && question.about === "repeat" ? "repeat" : this.answer(question),
      ),
    });
  }

  /** A recorded request is only the same again if the same tools are offered. */
  private async recordedTools(): Promise<readonly ToolSpec[] | undefined> {
    const { recorded } = this.test;
    try {
      const entry = recorded && (await readRun(localStore, recorded.path)).effects.get("#toolbox");
      return entry?.kind === "toolbox" ? entry.result : undefined;
    } catch (error) {
      const message = `The recorded run cannot be read: ${messageOf(error)}.`;
      throw this.script.abort({ span: recorded?.span ?? this.test.span, message });
    }
  }

  /** A test's rules take precedence over recorded results, which the host would use first. */
  private async override(effect: Effect): Promise<EffectResult<EffectKind> | undefined> {
    const { script, trace } = this;
    const visit = trace.visitAt(effect.step.id);
    if (effect.kind === "input") return this.answer({ step: effect.step.id });
    if (effect.kind === "model")
      return script.replyRuleFor(visit, trace.promptOf(effect)) && (await this.reply(effect));
    const rule = effect.kind === "tool" ? script.toolRuleFor(visit, effect.request) : undefined;
    return rule && script.result(rule, this.workspace);
  }

  private reply(effect: Effect<"model">): ReturnType<Script["reply"]> {
    const { trace } = this;
    const { id } = effect.step;
    return this.script.reply(effect, trace.visitAt(id), trace.promptOf(effect), trace.spanAt(id));
  }

  private answer({ step }: Pick<Question, "step">): string | undefined {
    const visit = this.trace.visitAt(step);
    const answers = this.script.use(this.test.answers.find(({ selector }) => selector.picks(visit)));
    if (!answers) return undefined;
    // One step asks its questions one after another.
    const asked = this.questionsAsked.get(visit.id) ?? 0;
    this.questionsAsked.set(visit.id, asked + 1);
    return answers.texts[asked];
  }

  /** Never calls `checkReady` on the real toolbox, which would start MCP servers. */
  private openTools(tools: readonly ToolSpec[]): Toolbox {
    const real = this.subject.bundle.openToolbox?.({
      workspace: this.workspace,
      env: toolEnv(this.test.env),
      allowNetwork: false,
      notify: () => {},
    });
    return {
      checkReady: async () => {},
      list: async () => tools,
      call: (request, signal, caller) => this.call(request, caller, real, signal),
      close: async () => await real?.close(),
    };
  }

  private async call(
    request: ToolRequest,
    caller: Caller,
    real?: Toolbox,
    signal?: AbortSignal,
  ): Promise<ToolResult> {
    const { script, trace } = this;
    const visit = trace.visitAt(caller.step.id);
    const rule = script.toolRuleFor(visit, request);
    if (rule) return script.result(rule, this.workspace);
    return await script.callReal(
      request,
      () => real?.call(request, signal, caller),
      nameOf(visit),
      trace.spanAt(caller.step.id),
    );
  }

  /** A run that could not start has failed too, with the text of its error. */
  private observe(ending: Outcome | string): Observation {
    const { trace } = this;
    const { status, result, message, questions, failure }: Partial<Outcome> =
      typeof ending === "string" ? { message: ending } : ending;
    return {
      status: status === "done" || status === "paused" ? status : "failed",
      result: result ?? null,
      message: (status === "paused" && questions?.map(({ prompt }) => prompt).join("\n")) || (message ?? ""),
      failedStep: failure && trace.visitAt(failure.step.id),
      failedAt: failure && this.spanOf(failure),
      visits: trace.visits,
      path: trace.path,
      ...trace.calls,
      readFile: (path) => disk.read(join(this.workspace, path)),
    };
  }

  private spanOf({ site }: NonNullable<Outcome["failure"]>): Span | undefined {
    const { program, bundle } = this.subject;
    const place = locate(site, bundle.bundleUrl);
    const tail = join("/", place?.file ?? "");
    const file = program.workflows.find((each) => each.file.path.endsWith(tail))?.file;
    if (!place || !file) return undefined;
    const start = file.offsetAt({ line: place.line, column: 1 });
    const line = file.lineText(place.line);
    return file.span(start + line.search(/[^\s-]|$/), start + line.length);
  }
}
