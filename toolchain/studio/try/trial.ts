/** A step with its values, ready to be shown or run. It runs in a temporary folder, and no tool acts. */

import { rmSync } from "node:fs";
import { join } from "node:path";
import { showType } from "../../../compiler/3-ir/types.js";
import type { CheckedProgram } from "../../../compiler/project.js";
import {
  Interruption,
  textOf,
  toJson,
  type AssistantMessage,
  type Message,
  type ModelRequest,
  type Probes,
  type Value,
  type ValueMap,
} from "../../../runtime/core/index.js";
import { describeWarning, readable } from "../../../runtime/hosts/display.js";
import type { FileInputs } from "../../../runtime/hosts/files/index.js";
import type { RunOptions } from "../../../runtime/hosts/run/index.js";
import { shortHash } from "../../../runtime/journal/hash.js";
import { servedModel } from "../../../runtime/model/served.js";
import type { LoneStep } from "../../preview/alone.js";
import { captureRequest, runIntercepted, type Interceptor, type Setting } from "../../preview/capture.js";
import { showRequest } from "../../preview/request.js";
import type { ShownRequest } from "../../preview/shown.js";
import type { Slice } from "../../preview/slice.js";
import type { LoadedProgram } from "../../system/load.js";
import { scratchFolder } from "../../system/scratch.js";
import { valueOf } from "../runs/retrace.js";
import type { Watch } from "../runs/watches.js";
import type { Result } from "./protocol.js";

export interface Trial {
  readonly checked: CheckedProgram;
  readonly step: LoneStep;
  readonly slice: Slice;
  /** The slice, with a probe for each of `watches`. */
  readonly program: LoadedProgram;
  readonly watches: readonly Watch[];
  readonly given: FileInputs;
  /** Of the recorded conversation. */
  readonly turns: readonly Message[];
}

export interface Prepared {
  readonly request: ShownRequest;
  readonly version: string;
  /** The values of the variables that the step names, whether given or computed. */
  readonly reads: ValueMap;
  readonly instruction: string;
}

export interface Ran extends Prepared {
  readonly result: Result;
  /** Absent unless the step finished. */
  readonly value?: Value;
}

let scratch: string | undefined;
let count = 0;

/** The step's first request, which is not sent. Throws if it cannot be built. */
export function prepare(trial: Trial, model: string | undefined): Promise<Prepared> {
  const { program, slice, watches, turns, given, step } = trial;
  let reads: ValueMap = {};
  const probes: Probes = {
    reached(_, probe, watched = []) {
      const watch = watches[probe];
      if (watch?.step.span !== step.located.step.span || watch.step.kind !== "model") return;
      const values = watch.reads.map((name, index) => [name, watched[index] && valueOf(watched[index])]);
      reads = Object.fromEntries(values.filter(([, value]) => value !== undefined));
    },
  };
  return inScratch(trial, model, {}, async (setting) => {
    const captured = await captureRequest(
      program,
      { isWanted: () => true, unchecked: slice.unchecked, probes },
      setting,
    );
    if ("ending" in captured) throw new Error(`The request cannot be built: ${captured.ending}`);
    const request = withTurns(captured.request, turns);
    const texts = request.messages.map(textOf);
    return {
      request: await showRequest({ ...captured, request }, setting.runDir),
      version: shortHash(toJson([program.hash, given.inputs, texts])),
      reads,
      instruction: texts.at(-1) ?? "",
    };
  });
}

/** Asks the model until the step has its value, fails, or would call something. */
export async function run(trial: Trial, model: string | undefined, signal: AbortSignal): Promise<Ran> {
  const { program, slice, step, turns } = trial;
  if (slice.placeholders.length > 0) throw new Error(`Give a value for ${slice.placeholders.join(", ")}.`);
  const prepared = await prepare(trial, model);
  const replies: AssistantMessage[] = [];
  const calls: Result["calls"][number][] = [];
  let asking: string | undefined;
  const stop = (): never => {
    throw new Interruption("A try calls no tool and no module, so the step ends here.");
  };
  const intercept: Interceptor = {
    // Before its first request, a step only lists its tools and reads its attachments.
    inspect: ({ kind }) => void (asking === undefined || kind === "model" || kind === "failure" || stop()),
    async ask(effect, perform) {
      if ((asking ??= effect.step.id) !== effect.step.id) stop();
      const reply = await perform({ ...effect, request: withTurns(effect.request, turns) });
      replies.push(reply.message);
      calls.push(...reply.message.calls.map(({ name, arguments: given }) => ({ name, arguments: given })));
      return calls.length > 0 ? stop() : reply;
    },
  };
  const outcome = await inScratch(trial, model, { signal, openModel: (env) => servedModel(env) }, (setting) =>
    runIntercepted(program, { intercept, unchecked: slice.unchecked }, setting),
  );
  const { output } = step.located.step;
  const value = outcome.status === "done" ? outcome.result : undefined;
  const result: Result = {
    version: prepared.version,
    request: prepared.request,
    replies: replies.map(textOf),
    calls,
    value: value === undefined ? undefined : { text: readable(value), type: output && showType(output.type) },
    error:
      signal.aborted && value === undefined ? "Stopped." : calls.length > 0 ? undefined : outcome.message,
    warnings: outcome.warnings.map((warning) => describeWarning({ ...warning, step: "" })),
    spend: outcome.spend,
    milliseconds: outcome.elapsed,
  };
  return { ...prepared, result, value };
}

async function inScratch<T>(
  { checked, given }: Trial,
  model: string | undefined,
  options: Partial<RunOptions>,
  use: (setting: Setting) => Promise<T>,
): Promise<T> {
  const runDir = join((scratch ??= scratchFolder("try")), String((count += 1)));
  const overrides = model ? { model } : {};
  try {
    return await use({
      flags: { source: checked.path },
      runDir,
      notify() {},
      options: { ...given, overrides, ...options },
    });
  } finally {
    rmSync(runDir, { recursive: true, force: true });
  }
}

/** `cache` and `continues` count messages, so they go. */
function withTurns(request: ModelRequest, turns: readonly Message[]): ModelRequest {
  if (turns.length === 0) return request;
  const messages = request.messages.toSpliced(request.messages[0]?.role === "system" ? 1 : 0, 0, ...turns);
  return { ...request, messages, cache: undefined, continues: undefined };
}
