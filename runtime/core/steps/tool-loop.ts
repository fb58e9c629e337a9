import type { Config } from "../config.js";
import { Paused } from "../errors.js";
import { toolboxOf, warn } from "../frame.js";
import type { ToolRequest, ToolResult } from "../host.js";
import { userMessage, varying, type AssistantMessage } from "../messages.js";
import type { FileValue } from "../values/file.js";
import { describe, show, toJson } from "../values/print.js";
import { isMap, type Value, type ValueMap } from "../values/value.js";
import type { Dialogue } from "./dialogue.js";
import { inlineResultText, readInlineCall, readsInlineCalls, usesForbiddenGit } from "./inline-calls.js";
import { limitReached, unfinishedAt } from "./limits.js";
import type { ModelOptions } from "./model-options.js";
import { allOf, inBatches, withSafeArguments, readCall, refusalOf, type NativeCall } from "./native-calls.js";
import { SUBMIT_TOKEN, TOOL_REMINDERS } from "./reminders.js";
import { showScreenshots } from "./screenshots.js";
import { intersection, Toolset } from "./toolset.js";

/** Calls past this many in one reply are refused, which bounds what submodule tools can spend. */
export const MAX_CALLS_PER_REPLY = 32;
const MAX_SUBMIT_REMINDERS = 3;

/** The step's output, or undefined when the model has more to do. */
type Ending = string | undefined;

/** Undefined if the step has no way to call a tool. */
export async function toolLoopFor(
  dialogue: Dialogue,
  options: ModelOptions,
  files: readonly FileValue[],
): Promise<ToolLoop | undefined> {
  const { frame } = dialogue.context;
  const named = intersection(frame.config.enabledTools, options.tools);
  const toolset = new Toolset(
    dialogue.context,
    options,
    named,
    named?.length === 0 ? [] : await toolboxOf(frame),
    files,
  );
  const usesTools = toolset.offered.length > 0 || readsInlineCalls(frame.config);
  // A step that is offered every tool by default often calls none.
  if (named || options.submodules || options.output) dialogue.marks?.expectCalls();
  return usesTools ? new ToolLoop(dialogue, toolset, options) : undefined;
}

/** Asks the model and runs its calls until it answers. The last request within the author's limit offers no tools. */
class ToolLoop {
  private readonly config: Config;
  private submitReminders = 0;

  constructor(
    private readonly dialogue: Dialogue,
    private readonly toolset: Toolset,
    private readonly options: ModelOptions,
  ) {
    this.config = dialogue.config;
  }

  /** Only a request with no tools can carry the `format`. */
  async run(format: ValueMap | undefined): Promise<string> {
    const { offered } = this.toolset;
    this.dialogue.makeRoomForCalls();
    for (;;) {
      this.dialogue.makeRoom(offered);
      const limit = limitReached(this.dialogue);
      if (limit?.isWritten) return await this.finish(limit.key, format);
      if (limit) this.dialogue.marks?.expectEnd();
      const reply = await this.dialogue.ask(offered);
      const ending = reply.calls.length > 0 ? await this.runNativeCalls(reply) : await this.readText(reply);
      if (ending !== undefined) return ending;
      if (limit) throw unfinishedAt(limit, "under `config`");
    }
  }

  private async finish(limit: string, format: ValueMap | undefined): Promise<string> {
    const { frame, step } = this.dialogue.context;
    if (this.dialogue.turn > 0 || limit === "context_threshold")
      warn(frame, step.id, `the step reached ${limit}, so the model must answer without further tools`);
    const hint = this.config.maxToolCallsPerStep === 0 ? undefined : TOOL_REMINDERS.finish;
    return await this.dialogue.askForAnswer(format, hint);
  }

  private async runNativeCalls(reply: AssistantMessage): Promise<Ending> {
    const { conversation } = this.dialogue;
    const calls = reply.calls.map(readCall);
    if (calls.some(({ request }) => !request))
      conversation.replaceLast({ ...reply, calls: calls.map(withSafeArguments) });
    const results: ToolResult[] = [];
    let ending: Ending;
    for (const batch of inBatches(calls, (name) => this.toolset.isReadOnly(name))) {
      const later = calls.slice(batch.at(-1)?.number);
      const outcomes = ending === undefined ? await this.runBatch(batch, later) : [];
      for (const [index, { call, request }] of batch.entries()) {
        const result = outcomes[index] ?? { error: "not run, because the step had ended" };
        if (request) ending ??= this.endingIn(request, result);
        const text =
          "error" in result ? `error: ${result.error}` : toJson(result.value, { namesFiles: true });
        conversation.add({ role: "tool", callId: call.id, text: this.quoted(request, result, text) });
        results.push(result);
      }
    }
    showScreenshots(conversation, results, this.options);
    return ending;
  }

  /** If a call pauses for approval, the next calls that need approval ask for it too, but do not run yet. */
  private async runBatch(batch: readonly NativeCall[], later: readonly NativeCall[]): Promise<ToolResult[]> {
    try {
      return await allOf(batch.map((call) => this.callNatively(call)));
    } catch (error) {
      const [next, ...rest] = later;
      if (error instanceof Paused && next && this.toolset.needsApproval(next.call.name)) {
        this.toolset.purpose = "approval";
        await this.runBatch([next], rest);
      }
      throw error;
    }
  }

  private async callNatively({ call, request, number }: NativeCall): Promise<ToolResult> {
    if (number > MAX_CALLS_PER_REPLY)
      return { error: `not run: one reply may make ${MAX_CALLS_PER_REPLY} calls` };
    if (this.config.inlineToolCallsOnly) return { error: TOOL_REMINDERS.inlineOnly };
    if (!request)
      return {
        error: refusalOf(call) ?? `the arguments are not a JSON object: ${describe(call.arguments)}`,
      };
    return await this.call(request, `${this.dialogue.turn}.${number}`);
  }

  private async readText(reply: AssistantMessage): Promise<Ending> {
    const { conversation, turn } = this.dialogue;
    const { text } = reply;
    const inline = readsInlineCalls(this.config)
      ? readInlineCall(text, (name) => this.toolset.has(name))
      : undefined;
    if (inline?.kind === "unclosed") return this.tell(TOOL_REMINDERS.unclosedFence);
    if (inline?.kind !== "call")
      return this.mustStillSubmit()
        ? this.tell(this.config.submitReminderMessage ?? TOOL_REMINDERS.submit)
        : text;

    if (inline.kept !== text) conversation.replaceLast({ ...reply, text: inline.kept });
    const needsThought = this.config.requireThoughtSection ?? this.config.swebenchMode;
    if (needsThought && !inline.kept.includes("THOUGHT"))
      return this.tell(this.config.thoughtMissingMessage ?? TOOL_REMINDERS.thoughtMissing);
    const filtersGit = this.config.enableGitFiltering ?? this.config.swebenchMode;
    if (filtersGit && usesForbiddenGit(shellCommandOf(inline.request)))
      return this.tell(`error: ${TOOL_REMINDERS.gitRestricted}`);

    const isExempt = inline.request.name === "shell_run" && this.config.allowInlineToolsWithoutEnable;
    const result = await this.call(inline.request, `${turn}.1`, isExempt);
    const footer = needsThought
      ? `\n\n${this.config.thoughtFooterMessage ?? TOOL_REMINDERS.thoughtFooter}`
      : "";
    this.tell(this.quoted(inline.request, result, inlineResultText(inline.request.name, result)) + footer);
    showScreenshots(conversation, [result], this.options);
    return this.endingIn(inline.request, result);
  }

  private async call(request: ToolRequest, position: string, isExempt?: boolean): Promise<ToolResult> {
    const submitsDirectly =
      this.config.requireSubmoduleSubmit && shellCommandOf(request).includes(SUBMIT_TOKEN);
    return submitsDirectly
      ? { error: TOOL_REMINDERS.submitThroughModule }
      : await this.toolset.call(request, position, isExempt);
  }

  /** The two conventions by which a tool ends a step: the submit token, and a first line that starts `RETURN:`. */
  private endingIn(request: ToolRequest, result: ToolResult): Ending {
    if ("error" in result) return undefined;
    const submitted = this.toolset.isModule(request.name) ? show(result.value) : shellCommandOf(request);
    if (submitted.includes(SUBMIT_TOKEN)) return SUBMIT_TOKEN;
    if (!this.config.stopOnReturn) return undefined;
    const returned = textsOf(result.value).find((text) => text.trimStart().startsWith("RETURN:"));
    return returned?.trimStart().slice("RETURN:".length).trim();
  }

  private mustStillSubmit(): boolean {
    if (!this.config.requireSubmoduleSubmit || !this.toolset.isModule("submit_changes")) return false;
    this.submitReminders += 1;
    return this.submitReminders <= MAX_SUBMIT_REMINDERS;
  }

  private quoted(request: ToolRequest | undefined, result: ToolResult, text: string): string {
    return (request && this.options.quote?.(request.name, result, text)) ?? text;
  }

  private tell(text: string): undefined {
    this.dialogue.conversation.add(userMessage(varying(text)));
  }
}

function shellCommandOf({ name, arguments: given }: ToolRequest): string {
  return name === "shell_run" ? show(given["text"] ?? "") : "";
}

function textsOf(value: Value): string[] {
  const candidates = isMap(value)
    ? [value["output"], value["content"], value["result"], value["stdout"]]
    : [value];
  return candidates.filter((candidate) => typeof candidate === "string");
}
