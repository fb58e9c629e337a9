import { CODE_TOOLS } from "../abilities.js";
import { Paused } from "../errors.js";
import type { Approval, Effect, EffectContext, Host, ToolResult } from "../host.js";
import { DECLINED } from "../tool-failures.js";
import { DEFAULT_START, FILE_READER, labelsOf, type Start, type ToolLabels } from "../tool-labels.js";
import { lookUp, type Value } from "../values/value.js";
import type { Cells } from "./cells.js";
import { FileLabels, pathKey, pathsOf } from "./files.js";
import { joinLabels, NO_LABEL, type Label } from "./label.js";
import { CONTEXT_CELL, FILES_CELL, TOOL_CELL, type CallPlan, type FlowPlan } from "./plan.js";
import { reasonToAsk, withFlow } from "./sinks.js";

/** Follows labels through the tool calls of one run, and has a call approved if it has a flow. */
export class ToolCalls {
  private readonly files = new FileLabels();
  private known = NO_LABEL;

  constructor(readonly plan: FlowPlan) {
    this.noteText(plan.written ?? [], true);
  }

  /** For a text that the run is given. */
  noteText(value: Value, isTrusted: boolean): void {
    this.known = joinLabels(this.known, { source: { value, isTrusted } });
  }

  /** `outer` has the call's own context. */
  async perform(
    host: Host,
    effect: Effect<"tool">,
    context: EffectContext,
    { sinks = [], after }: Omit<CallPlan, "tools">,
    outer: Cells,
  ): Promise<ToolResult> {
    const { files, plan } = this;
    const { request, step } = effect;
    const { name, arguments: given } = request;
    const places = labelsOf(name, DEFAULT_START, plan.tools);
    const [reads, writes] = [pathsOf(places.reads, given), pathsOf(places.writes, given)];
    const hasMount = host.mounts?.some(({ name }) => files.overlaps(reads, pathKey(name))) ?? false;
    const tool = labelsOf(name, { ...DEFAULT_START, hasMount }, plan.tools);
    const source = `\`${name}\` in step ${step.id}`;
    const own = ownLabel(tool, source);
    const opensPrivateFile =
      lookUp(plan.tools ?? {}, name)?.reads?.length &&
      labelsOf(FILE_READER, { ...DEFAULT_START, hasMount }, plan.tools).private;
    const opened = opensPrivateFile ? { private: `the file that was given to ${source}` } : NO_LABEL;
    const cellsNow = (): Cells => {
      const cells = outer.withOwn((cell) => cell === TOOL_CELL || cell === FILES_CELL);
      cells.set(TOOL_CELL, own);
      cells.set(FILES_CELL, joinLabels(files.read(reads), opened));
      return cells;
    };
    const approvalAt = (start: Start): Approval | undefined => {
      const cells = cellsNow();
      const labelled = sinks.map(({ choice, data, guards = [], ...rest }) => ({
        ...rest,
        choice: cells.labelOf(choice),
        data: data && cells.labelOf(data),
        guards: guards.map((terms) => cells.labelOf(terms)),
      }));
      const flow = reasonToAsk(request, labelsOf(name, start, plan.tools), labelled, this.known);
      return withFlow(context.approval, flow);
    };
    const finish = (result?: ToolResult): void => {
      files.mayHaveLinks ||= CODE_TOOLS.includes(name);
      const cells = cellsNow();
      cells.set(CONTEXT_CELL, cells.labelOf([CONTEXT_CELL, TOOL_CELL, FILES_CELL]));
      cells.apply(after);
      const label = cells.get(CONTEXT_CELL);
      files.write(writes, label);
      if (result && "value" in result && mayVouch(label, tool.untrusted))
        cells.set(
          CONTEXT_CELL,
          joinLabels(label, { source: { value: result.value, isTrusted: !label.untrusted, given } }),
        );
    };

    const followed = { ...context, approvalAt, isInOrder: reads.length + writes.length > 0 };
    try {
      const result = await files.during(
        writes,
        cellsNow().labelOf([CONTEXT_CELL, TOOL_CELL, FILES_CELL]),
        () => host.perform<"tool">(effect, followed),
      );
      if (!("error" in result) || result.error !== DECLINED) finish(result);
      return result;
    } catch (error) {
      if (!(error instanceof Paused)) finish();
      throw error;
    }
  }
}

/** What a tool's result has from the tool itself. `source` names the call. */
export function ownLabel(tool: ToolLabels, source: string): Label {
  return { untrusted: tool.untrusted ? source : undefined, private: tool.private ? source : undefined };
}

/** A model that obeys can have a file or a function put private data into an address, and then read that. */
export function mayVouch(result: Label, isOfThirdParty: boolean): boolean {
  return isOfThirdParty || !result.untrusted || !result.private;
}
