import type { EffectKind } from "../../../core/index.js";
import type { FileChanges } from "../../../journal/entries.js";
import type { Toolbox } from "../../../tools/toolbox.js";
import type { Waits } from "../../waits/index.js";
import type { PaidCalls } from "../paid-calls.js";
import { FailureHandler } from "./failure.js";
import type { Call, Handler, RunState } from "./handler.js";
import { InputHandler } from "./input.js";
import { ModelHandler } from "./model.js";
import { ToolboxHandler } from "./toolbox.js";

/** A handler for every kind of effect. The host also asks two of them about the journal. */
export type Handlers = { readonly [K in EffectKind]: Handler<K> } & {
  readonly model: ModelHandler;
  readonly failure: FailureHandler;
  readonly tool: { /** What the workspace holds. */ files?(): Promise<FileChanges> };
};

export type MakeToolHandler = (run: RunState, paid: PaidCalls, tools: ToolboxHandler) => Handlers["tool"];

const LEFT_OUT = {
  perform: ({ effect }: Call): Promise<never> =>
    Promise.reject(new Error(`this bundle was built with no ${effect.kind}s`)),
};

export function handlersFor(
  run: RunState,
  paid: PaidCalls,
  waits: Waits | undefined,
  children: Handler<"child"> | undefined,
  toolbox: Toolbox | undefined,
  toolHandler: MakeToolHandler = withoutTools,
): Handlers {
  const tools = new ToolboxHandler(run, toolbox);
  return {
    model: new ModelHandler(run, paid),
    tool: toolHandler(run, paid, tools),
    toolbox: tools,
    input: globalThis.SPEXC_NO_QUESTIONS ? LEFT_OUT : new InputHandler(run, waits),
    wait: waits?.wait ?? LEFT_OUT,
    now: waits?.now ?? LEFT_OUT,
    child: children ?? LEFT_OUT,
    failure: new FailureHandler(run),
  };
}

/** A later replay of this run may have tools, and must know which side effects have happened. */
function withoutTools({ replay, log }: RunState): Handler<"tool"> {
  for (const entry of replay.inherited) log.append(entry);
  return LEFT_OUT;
}
