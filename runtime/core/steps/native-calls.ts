import type { ToolRequest } from "../host.js";
import type { ToolCall } from "../messages.js";
import { parseLiteral } from "../values/literal.js";
import { isMap, type ValueMap } from "../values/value.js";
import { NOT_RUN } from "./reminders.js";

/** A call that the model made through the provider's function calling. */
export interface NativeCall {
  call: ToolCall;
  /** Its place in the reply, from 1. */
  number: number;
  /** Absent if the arguments cannot be read. */
  request?: ToolRequest;
}

export function readCall(call: ToolCall, index: number): NativeCall {
  const { name, arguments: written } = call;
  const given = written.trim() === "" ? {} : argumentsIn(written);
  return { call, number: index + 1, request: given && { name, arguments: given } };
}

/** The whole text must be the map, or a part of broken arguments could be run as if it were all of them. */
export function argumentsIn(written: string): ValueMap | undefined {
  const literal = parseLiteral(written, "lenient");
  return isMap(literal) ? literal : undefined;
}

/** Why the model layer has refused a call, if it has. */
export function refusalOf({ arguments: written }: ToolCall): string | undefined {
  return written.startsWith(NOT_RUN) ? written : undefined;
}

/** The call as the history keeps it. Servers that parse a history reject one with broken arguments. */
export function withSafeArguments({ call, request }: NativeCall): ToolCall {
  return request ? call : { ...call, arguments: "{}" };
}

/** Adjacent read-only calls may run together. Any other call runs alone, after those before it. */
export function inBatches(
  calls: readonly NativeCall[],
  isReadOnly: (name: string) => boolean,
): NativeCall[][] {
  const batches: NativeCall[][] = [];
  const reads = (each: NativeCall | undefined): boolean => each !== undefined && isReadOnly(each.call.name);
  for (const call of calls) {
    const open = batches.at(-1);
    if (open && reads(call) && reads(open[0])) open.push(call);
    else batches.push([call]);
  }
  return batches;
}

/** Waits for all before it throws for any, so that each result is in the journal. */
export async function allOf<T>(promises: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return await Promise.all(promises);
}
