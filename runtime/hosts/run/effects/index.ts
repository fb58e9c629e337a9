import type { EffectKind } from "../../../core/index.js";
import type { Toolbox } from "../../../tools/toolbox.js";
import type { PaidCalls } from "../paid-calls.js";
import type { WorkspaceRecord } from "../tools/workspace-record.js";
import { FailureHandler } from "./failure.js";
import type { Handler, RunState } from "./handler.js";
import { InputHandler } from "./input.js";
import { ModelHandler } from "./model.js";
import { ToolHandler } from "./tool.js";
import { ToolboxHandler } from "./toolbox.js";

/** A handler for every kind of effect. The host also asks two of them about the journal. */
export type Handlers = { readonly [K in EffectKind]: Handler<K> } & {
  readonly model: ModelHandler;
  readonly failure: FailureHandler;
};

export function handlersFor(
  run: RunState,
  paid: PaidCalls,
  toolbox: Toolbox | undefined,
  workspace: WorkspaceRecord,
): Handlers {
  const tools = new ToolboxHandler(run, toolbox);
  return {
    model: new ModelHandler(run, paid),
    tool: new ToolHandler(run, paid, tools, workspace),
    toolbox: tools,
    input: new InputHandler(run),
    failure: new FailureHandler(run),
  };
}
