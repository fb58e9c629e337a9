import type { DraftReplies, WatchDraft } from "../../core/index.js";
import type { Secrets } from "../../journal/secrets.js";
import type { RunOptions } from "../run/options.js";
import { beforeSecrets } from "../streaming/secrets.js";
import { watchText } from "../streaming/watcher.js";
import type { Draft } from "./options.js";

/** Connects what a turn says about its steps to the text that their models write. */
export class Drafts {
  private readonly readers = new Map<string, Parameters<WatchDraft>[1]>();
  private readonly cut: (text: string) => string;
  /** The id of the step whose draft is shown. */
  private shownBy: string | undefined;

  constructor(
    private readonly show: (draft: DraftReplies) => void,
    private readonly secrets: Secrets,
  ) {
    this.cut = beforeSecrets(secrets);
  }

  readonly watchDraft: WatchDraft = (stepId, read) => void this.readers.set(stepId, read);

  readonly watchReply: RunOptions["watchReply"] = ({ step: { id } }) => {
    const read = this.readers.get(id);
    return read && watchText((text) => this.update(id, read(text)));
  };

  withdraw(): void {
    if (this.shownBy !== undefined) this.show({ replies: [], isSure: false });
    this.shownBy = undefined;
  }

  private update(stepId: string, draft: DraftReplies | undefined): void {
    const earlier = draft?.replies.slice(0, -1) ?? [];
    const last = this.cut(draft?.replies.at(-1) ?? "").trimEnd();
    if (draft && last && !this.secrets.areIn(earlier)) {
      this.shownBy = stepId;
      this.show({ ...draft, replies: [...earlier, last] });
    } else if (this.shownBy === stepId) this.withdraw();
  }
}

/** All that a client which has no history should show for a draft. */
export function shownFor({ held, replies }: Draft): string[] {
  return replies.length > 0 ? [...held, ...replies] : [];
}
