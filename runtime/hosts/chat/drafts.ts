import type { WatchDraft } from "../../core/index.js";
import type { Secrets } from "../../journal/secrets.js";
import type { RunOptions } from "../run/options.js";
import { beforeSecrets } from "../streaming/secrets.js";
import { watchText } from "../streaming/watcher.js";

/** Connects what a turn says about its steps to the text that their models write. */
export function draftsFor(
  show: (replies: readonly string[]) => void,
  secrets: Secrets,
): { watchDraft: WatchDraft } & Pick<RunOptions, "watchReply"> {
  const readers = new Map<string, Parameters<WatchDraft>[1]>();
  const cut = beforeSecrets(secrets);
  return {
    watchDraft: (stepId, read) => void readers.set(stepId, read),
    watchReply({ step }) {
      const read = readers.get(step.id);
      return (
        read &&
        watchText((text) => {
          const earlier = [...(read(text) ?? [])];
          const last = cut(earlier.pop() ?? "").trimEnd();
          if (last && !secrets.areIn(earlier)) show([...earlier, last]);
        })
      );
    },
  };
}
