import { dirname } from "node:path";
import {
  asMap,
  assistantMessage,
  convert,
  Interruption,
  readInputs,
  Run,
  type Effect,
  type EffectContext,
  type EffectKind,
  type EffectResult,
  type ModelReply,
  type ModelRequest,
  type Probes,
  type StepInfo,
  type Value,
  type ValueMap,
  type Workflow,
} from "../../runtime/core/index.js";
import type { Env } from "../../runtime/files/env.js";
import type { Flags } from "../../runtime/hosts/cli/flags.js";
import { runInputsIn } from "../../runtime/hosts/cli/inputs.js";
import { optionsIn } from "../../runtime/hosts/cli/run-flags.js";
import { mountsIn, privatePathsIn, toolOptions } from "../../runtime/hosts/cli/tool-setup.js";
import { runWorkflow, type Outcome, type RunOptions } from "../../runtime/hosts/run/index.js";
import { loadEnv } from "../../runtime/hosts/setup/environment.js";
import type { Model } from "../../runtime/model/model.js";
import { servedModel } from "../../runtime/model/served.js";
import type { Toolbox } from "../../runtime/tools/toolbox.js";
import type { LoadedProgram } from "../system/load.js";

export interface Captured {
  readonly request: ModelRequest;
  readonly step: StepInfo;
  readonly env: Env;
}

interface Interception {
  readonly intercept: Interceptor;
  /** Inputs that are passed as they are. */
  readonly unchecked?: ValueMap;
  readonly probes?: Probes;
}

interface Wanted extends Omit<Interception, "intercept"> {
  readonly isWanted: (step: StepInfo) => boolean;
}

/** What stands for the run's own id, which is new each time. */
const RUN_ID = "RUN_ID";

export interface Setting {
  readonly flags: Flags;
  readonly runDir: string;
  readonly notify: (message: string) => void;
  /** Replaces what the flags decide. */
  readonly options?: Partial<RunOptions>;
}

/** Stands between a workflow and its host. */
export interface Interceptor {
  /** Sees every effect first, and may throw. */
  inspect?(effect: Pick<Effect, "kind">): void;
  ask(
    effect: Effect<"model">,
    perform: (effect: Effect<"model">) => Promise<ModelReply>,
  ): Promise<ModelReply>;
}

/**
 * Runs a program as any run is made, and stops it at the first request of a step. No model is asked and no tool acts.
 * Returns why the run ended, if that came first.
 */
export async function captureRequest(
  program: LoadedProgram,
  { isWanted, unchecked, probes }: Wanted,
  setting: Setting,
): Promise<Captured | { ending: string }> {
  let caught: Effect<"model"> | undefined;
  const intercept: Interceptor = {
    async ask(effect, perform) {
      if (!isWanted(effect.step)) return await perform(effect);
      caught ??= effect;
      throw new Interruption("the request is not sent");
    },
  };
  const { message = "the run ended" } = await runIntercepted(
    program,
    { intercept, unchecked, probes },
    setting,
  );
  return caught
    ? { request: caught.request, step: caught.step, env: envOf(setting, RUN_ID) }
    : { ending: message };
}

/** No tool acts, and no model is asked unless the options open one. */
export async function runIntercepted(
  { workflow, bundle, hash }: LoadedProgram,
  interception: Interception,
  setting: Setting,
): Promise<Outcome> {
  const { flags, runDir, notify, options } = setting;
  const openTools: RunOptions["openTools"] = (variables, workspace, mounts, { keyFiles, warn }) => {
    const real = bundle.openToolbox?.({
      ...toolOptions(bundle, flags, variables, keyFiles),
      workspace,
      mounts,
      warn,
      notify,
    });
    return real && listing(real);
  };
  return await runWorkflow(intercepted(workflow, interception), {
    ...(await optionsIn(flags)),
    ...(options?.inputs ? {} : await runInputsIn(flags, workflow.definition, notify)),
    runDir,
    runId: RUN_ID,
    program: hash,
    sourceFolder: dirname(flags.source ?? ""),
    mounts: mountsIn(flags),
    privatePaths: privatePathsIn(flags),
    env: (runId) => envOf(setting, runId),
    openModel: placeholderModel,
    openTools,
    ...options,
  });
}

function envOf({ flags }: Setting, runId: string): Env {
  return { ...loadEnv(flags.source ?? "", runId), OTEL_SDK_DISABLED: "true" };
}

/** The same workflow, with `intercept` between it and its host. A recorded request passes there too. */
function intercepted(workflow: Workflow, { intercept, unchecked, probes }: Interception): Workflow {
  const on = ({ frame: { shared, signal } }: Run): Run => {
    function perform<K extends EffectKind>(
      effect: Effect<K>,
      context: EffectContext,
    ): Promise<EffectResult<K>>;
    async function perform(effect: Effect, context: EffectContext): Promise<EffectResult<EffectKind>> {
      intercept.inspect?.(effect);
      return effect.kind === "model"
        ? await intercept.ask(effect, (passed) => shared.host.perform(passed, context))
        : await shared.host.perform(effect, context);
    }
    return Run.on({ ...shared.host, perform }, signal, probes);
  };
  const checked = (run: Run, input: Value): Promise<Value> =>
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- The emitted code only prints what is not checked.
    workflow(on(run), { ...readInputs(workflow.definition, asMap(input), convert), ...unchecked } as never);
  return Object.assign(checked, workflow, { checked });
}

/** Answers the earlier steps of a conversation. */
function placeholderModel(env: Env): Model {
  const real = servedModel(env);
  return {
    checkReady: () => {},
    hasPrice: () => true,
    contextWindow: (model) => real.contextWindow(model),
    ask: async ({ step }) => ({
      message: assistantMessage(`<the reply to ${step.name ?? `step ${step.id}`}>`),
    }),
  };
}

/** The real tools' definitions. The one call that is let through reads a file for `attach`. */
function listing(real: Toolbox): Toolbox {
  return {
    // The real check would start MCP servers.
    checkReady: async () => {},
    list: () => real.list(),
    call: async (request, ...rest) =>
      request.name === "fs_file"
        ? await real.call(request, ...rest)
        : { error: "`spexc prompt` calls no tool" },
    close: () => real.close(),
  };
}
