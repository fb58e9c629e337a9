import type { ToolSpec } from "../../../core/index.js";
import type { Toolbox } from "../../../tools/toolbox.js";
import type { Call, Handler, RunState } from "./handler.js";

/** Lists the run's tools. */
export class ToolboxHandler implements Handler<"toolbox"> {
  private specs: Promise<readonly ToolSpec[]> | undefined;

  constructor(
    private readonly run: RunState,
    readonly toolbox: Toolbox | undefined,
  ) {}

  /** A changed program may have other tools, so only an unchanged one takes the recorded list. */
  async perform({ effect, subject }: Call<"toolbox">): Promise<readonly ToolSpec[]> {
    const { recall, replay, log } = this.run;
    const [own, old] = [recall.history, replay.old].map((history) => {
      const entry = history?.effects.get(effect.key);
      return entry?.kind === "toolbox" ? entry.result : undefined;
    });
    if (own && (!recall.hasNewSetup || replay.isOffline)) return own;
    const result = replay.isOffline ? (old ?? []) : await this.list();
    log.append({ kind: "toolbox", ...subject, request: null, result });
    return result;
  }

  /** The tools as they are in this process. */
  list(): Promise<readonly ToolSpec[]> {
    return (this.specs ??= this.toolbox?.list() ?? Promise.resolve([]));
  }
}
