import { toolErrorOf, WORKSPACE, type ToolRequest, type ToolResult, type Usage } from "../core/index.js";
import type { OpenContext } from "./context.js";
import type { Tool } from "./define.js";
import { readArguments } from "./parameters.js";
import type { Caller } from "./toolbox.js";

/** Runs a built-in tool. What the tool throws becomes the call's error. */
export async function callTool(
  tool: Tool,
  { name, arguments: given, bound = [] }: ToolRequest,
  { modelOverride, files, idempotencyKey, branch = "", fullOutput = false }: Caller,
  context: OpenContext,
  signal: AbortSignal,
): Promise<ToolResult> {
  const extras: { images?: string[]; usage?: Usage } = {};
  const showImage = (bytes: Uint8Array, mimeType: string): void =>
    void (extras.images ??= []).push(`data:${mimeType};base64,${Buffer.from(bytes).toString("base64")}`);
  const charge = (usage: Usage | undefined): void => void (usage && (extras.usage = usage));
  try {
    const caller = { modelOverride, files, idempotencyKey, branch, fullOutput, bound };
    const call = { ...context, ...caller, signal, showImage, charge };
    const returned = await tool.run(readArguments(name, given), call);
    // The journal stores JSON, so the live result has to be what a resumed run will read.
    return { value: JSON.parse(JSON.stringify(returned)), ...extras };
  } catch (error) {
    const failure = toolErrorOf(error);
    const message = failure.error.replaceAll(context.folder, WORKSPACE);
    return { ...failure, error: message, ...(extras.usage && { usage: extras.usage }) };
  }
}
