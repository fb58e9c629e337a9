import {
  DEFAULTS,
  FORMER_DEFAULT,
  retirementOf,
  toJson,
  type ModelRequest,
  type ToolRequest,
} from "../../core/index.js";
import type { History } from "../../journal/history.js";

/**
 * A reply that was paid for still holds after two changes that the author may not have chosen: another description of
 * a tool, as a new spexc or MCP server gives, and another model in place of one that is gone. This gives the request
 * with both changes undone, to be compared with the recorded one.
 */
export function inRecordedWording(
  request: ModelRequest,
  recorded: ModelRequest,
  keepsModel: boolean,
): ModelRequest {
  return {
    ...request,
    model: keepsModel ? recorded.model : request.model,
    tools: request.tools.map((tool) => recorded.tools.find(({ name }) => name === tool.name) ?? tool),
  };
}

/** Format 1 is from before values were escaped in commands and Python code, so there these count as one call. */
export function differsInQuotes(request: ToolRequest, recorded: ToolRequest): boolean {
  const unquoted = ({ name, arguments: given }: ToolRequest): string =>
    toJson([name, given]).replace(/["'\\]/g, "");
  return (
    /^(?:shell_run|term_send|execute_python_code)$/.test(request.name) &&
    unquoted(request) === unquoted(recorded)
  );
}

/** Whether the run has to change models. `--model` changes those of all steps, so it holds for the whole run. */
export function hasLostModel({ entries, windows }: History): boolean {
  return (
    [...windows.keys()].some(retirementOf) ||
    entries.some((entry) => entry.kind === "end" && entry.missingModel)
  );
}

/** The name that an earlier spexc recorded for this model. */
export function formerNameOf(model: string): string {
  return model === DEFAULTS.model ? FORMER_DEFAULT : model;
}
