import {
  toolErrorOf,
  WORKSPACE,
  type ToolRequest,
  type ToolResult,
  type Usage,
  type Value,
} from "../core/index.js";
import type { OpenContext } from "./context.js";
import type { Tool } from "./define.js";
import { readArguments } from "./parameters.js";
import type { Caller } from "./toolbox.js";

/** Runs a built-in tool. What the tool throws is the call's error. An abort ends the call even if the tool goes on. */
export async function callTool(
  tool: Tool,
  request: ToolRequest,
  caller: Caller,
  context: OpenContext,
  outer: AbortSignal | undefined,
): Promise<ToolResult> {
  // The call gets a signal of its own, so that its listeners are not left on the run's.
  const signal = AbortSignal.any(outer ? [outer] : []);
  signal.throwIfAborted();
  return await new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort);
    void resultOf(tool, request, caller, context, signal)
      .then(resolve)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

async function resultOf(
  tool: Tool,
  { name, arguments: given }: ToolRequest,
  { modelOverride, branch = "", fullOutput = false }: Caller,
  context: OpenContext,
  signal: AbortSignal,
): Promise<ToolResult> {
  const extras: { images?: string[]; usage?: Usage } = {};
  const showImage = (bytes: Uint8Array, mimeType: string): void =>
    void (extras.images ??= []).push(`data:${mimeType};base64,${Buffer.from(bytes).toString("base64")}`);
  const charge = (usage: Usage | undefined): void => void (usage && (extras.usage = usage));
  try {
    const call = { ...context, signal, showImage, charge, modelOverride, branch, fullOutput };
    const returned = await tool.run(readArguments(name, given), call);
    // The journal stores JSON, so the live result has to be what a resumed run will read.
    const value: Value = JSON.parse(JSON.stringify(returned));
    return { value, ...extras };
  } catch (error) {
    const { usage } = extras;
    const failure = toolErrorOf(error);
    return {
      ...failure,
      error: failure.error.replaceAll(context.folder, WORKSPACE),
      ...(usage && { usage }),
    };
  }
}
