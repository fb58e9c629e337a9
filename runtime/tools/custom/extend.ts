import { randomUUID } from "node:crypto";
import {
  Interruption,
  messageOf,
  toolErrorOf,
  type ToolResult,
  type Value,
  type ValueMap,
} from "../../core/index.js";
import type { Caller, Toolbox } from "../toolbox.js";
import type { CustomTool } from "./definitions.js";
import { fitArguments } from "./validate.js";

/** Where some of a program's own tools come from. */
export interface ToolSource<Tool extends CustomTool> {
  readonly tools: readonly Tool[];
  /** Its functions take arguments as they are given, whatever their schemas say. */
  readonly isUnchecked?: boolean;
  /** What it is sent for an integer that a number would round. Without this, such a call is refused. */
  readonly longInteger?: (digits: string) => Value;
  /** Throws if the source cannot be reached, or if one of the tools that the program names cannot work. */
  start?(named: readonly Tool[]): Promise<void>;
  /** The arguments fit the tool's schema. What it throws becomes the tool's error, unless it is an `Interruption`. */
  call(tool: Tool, given: ValueMap, signal?: AbortSignal, caller?: Caller): Promise<ToolResult>;
  close?(): Promise<void>;
}

/** A toolbox with the sources' tools after those of `base`. One with the name of a tool of `base` replaces it. */
export function extend<Tool extends CustomTool>(
  base: Toolbox | undefined,
  sources: readonly ToolSource<Tool>[],
): Toolbox {
  const owners = new Map(
    sources.flatMap((source) => source.tools.map((tool) => [tool.spec.name, { source, tool }] as const)),
  );
  const close = async (): Promise<void> =>
    void (await Promise.all([base, ...sources].map(async (each) => await each?.close?.())));

  return {
    needsNoWorkspace: base ? base.needsNoWorkspace : true,
    async checkReady(names) {
      const outcomes = await Promise.allSettled([
        base?.checkReady(names.filter((name) => !owners.has(name))),
        ...sources.map((source) =>
          source.start?.(source.tools.filter(({ spec }) => names.includes(spec.name))),
        ),
      ]);
      const failures = outcomes.flatMap((each) =>
        each.status === "rejected" ? [messageOf(each.reason)] : [],
      );
      if (failures.length === 0) return;
      await close();
      throw new Error(failures.join("\n"));
    },
    list: async () => [
      ...((await base?.list()) ?? []).filter(({ name }) => !owners.has(name)),
      ...[...owners.values()].map(({ tool }) => tool.spec),
    ],
    async call(request, signal, caller) {
      const owner = owners.get(request.name);
      if (!owner)
        return (await base?.call(request, signal, caller)) ?? { error: `there is no tool ${request.name}` };
      const { source, tool } = owner;
      try {
        const given = source.isUnchecked
          ? request.arguments
          : fitArguments(tool.spec.parameters, request.arguments, source.longInteger);
        const { keyParameter } = tool.spec;
        const key = keyParameter && { [keyParameter]: caller?.idempotencyKey ?? randomUUID() };
        return await source.call(tool, key ? { ...given, ...key } : given, signal, caller);
      } catch (error) {
        signal?.throwIfAborted();
        if (error instanceof Interruption) throw error;
        return toolErrorOf(error);
      }
    },
    sandboxOf: async (name) => await base?.sandboxOf?.(name),
    close,
  };
}
