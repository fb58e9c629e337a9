import { savedBy } from "../../compiler/3-ir/walk.js";
import type { Analysis } from "../../compiler/4-analyze/index.js";
import {
  identityOf,
  Interruption,
  isReadingMethod,
  POSTING_TOOLS,
  SESSION_TOOLS,
  type ToolRequest,
  type ToolResult,
  type ToolSpec,
} from "../../runtime/core/index.js";
import type { History } from "../../runtime/journal/history.js";
import type { Toolbox } from "../../runtime/tools/toolbox.js";
import type { Access } from "../eval/access.js";
import type { Setting } from "../eval/setting.js";
import { withVariables } from "./replies.js";

/** How the message of a run that was stopped here ends. */
export const NOT_RECORDED = "may have a side effect, and no evaluation has recorded this call of it";

/**
 * Keeps every run of a search, the original's too, from acting outside its workspace. Such a call is left out if nothing
 * reads its result, and otherwise gets the result that an evaluation recorded for it. Without one the run ends, since a
 * made-up result could give a candidate a score that it would not have.
 */
export class SideEffects {
  private readonly recorded = new Map<string, ToolResult>();
  private readonly read: ReadonlySet<string>;

  constructor(private readonly setting: Setting) {
    this.read = toolsWithResultRead(setting.analysis);
  }

  adopt(history: History): void {
    const hasFiles = history.files.flat().some(([, state]) => state !== "folder");
    for (const entry of history.effects.values()) {
      if (entry.kind !== "tool" || entry.readOnly || "error" in entry.result) continue;
      const { name, arguments: given } = entry.request;
      // Any other tool may have read or written those files, which differ between candidates.
      const fits = !hasFiles || POSTING_TOOLS.includes(name) || name === "http_request";
      if (fits && !entry.files && !SESSION_TOOLS.includes(name))
        this.recorded.set(
          keyOf({ name, arguments: withVariables(given, history, this.setting) }),
          entry.result,
        );
    }
  }

  guard(access: Access): Access {
    return {
      ...access,
      toolsIn:
        (image) =>
        async (...opening) => {
          const toolbox = await access.toolsIn(image)?.(...opening);
          return toolbox && this.around(toolbox);
        },
    };
  }

  private around(toolbox: Toolbox): Toolbox {
    return {
      needsNoWorkspace: toolbox.needsNoWorkspace,
      checkReady: (names) => toolbox.checkReady(names),
      list: () => toolbox.list(),
      close: () => toolbox.close(),
      call: async (request, signal, caller) => {
        const spec = (await toolbox.list()).find(({ name }) => name === request.name);
        if (!spec || !actsOutside(spec, request)) return await toolbox.call(request, signal, caller);
        if (caller.step.kind === "tool" && !this.read.has(request.name)) return { value: null };
        const result = this.recorded.get(keyOf(request));
        if (!result) throw new Interruption(`${request.name} ${NOT_RECORDED}`);
        return result;
      },
    };
  }
}

/** An idempotent call counts too, since candidates give it other arguments. An evaluation's mounts are read-only. */
function actsOutside({ isHttp, readOnly, isConfined }: ToolSpec, request: ToolRequest): boolean {
  return isHttp ? !isReadingMethod(request.arguments["method"]) : !readOnly && !isConfined;
}

function toolsWithResultRead({ configuredSteps, liveness }: Analysis): Set<string> {
  return new Set(
    configuredSteps.flatMap(({ step }) => {
      if (step.kind !== "tool") return [];
      const isSaved = savedBy(step)?.variables.some((variable) => liveness.isLiveAfter(step, variable));
      return isSaved || liveness.isOutputUsed(step) ? step.tool.name : [];
    }),
  );
}

function keyOf({ name, arguments: given }: ToolRequest): string {
  return identityOf([name, given]);
}
