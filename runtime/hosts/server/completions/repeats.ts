/**
 * A regeneration is the same request again, and so are the same words from another chat. The first answer may be
 * somebody else's, and a new one may repeat a side effect. So if the first had one, the user is asked.
 */

import { randomBytes } from "node:crypto";
import { basename, join } from "node:path";
import { NO_SPEND } from "../../../journal/history.js";
import type { Store } from "../../../storage/store.js";
import { polls } from "../../waits/time.js";
import { isRefusal, Unanswered, type Answer, type Attempt } from "./answer.js";
import { START, writeBookmark } from "./bookmarks.js";
import { Notes } from "./notes.js";

const PERIOD_MS = 30 * 24 * 3_600_000;
/** An attempt that has not ended after this long counts as one with a side effect. */
const PATIENCE_MS = 60_000;
const REPEATED =
  "I have not acted on that message, because the same one may have been acted on already. If you want it done now, send it once more.";

export class Repeats {
  private readonly notes: Notes;

  constructor(
    private readonly store: Store,
    folder: string,
  ) {
    this.notes = new Notes(store, join(folder, "attempts"), PERIOD_MS);
  }

  /** Makes the attempt, unless another for the request with this digest has had a side effect. */
  async guard(digest: string, { key, make, hasActed }: Attempt, signal: AbortSignal): Promise<Answer> {
    const { store, notes } = this;
    const earlier = await notes.list(digest);
    const isRetry = earlier.some((note) => basename(note) === key);
    for (const note of isRetry ? [] : earlier)
      if (await this.hasActed(note, hasActed, signal)) return repeated();
    if (signal.aborted) throw new Unanswered(503, "the client has gone");
    const own = notes.keyOf(digest, key);
    await store.put(own, "");
    try {
      return await make();
    } catch (error) {
      if (isRefusal(error) && !isRetry) await store.remove(own);
      throw error;
    } finally {
      if ((await hasActed(key)) === false) await store.remove(own);
    }
  }

  /** Waits until that is known. */
  private async hasActed(note: string, look: Attempt["hasActed"], signal: AbortSignal): Promise<boolean> {
    for await (const _ of polls(signal)) {
      const stat = await this.store.stat(note);
      const verdict = stat ? await look(basename(note)) : false;
      if (verdict === false) await this.store.remove(note);
      if (verdict !== undefined) return verdict;
      if (stat && Date.now() - stat.modifiedAt > PATIENCE_MS) break;
    }
    return true;
  }
}

/** The bookmark makes the next request of this chat differ from those of all others. */
function repeated(): Answer {
  const conversation = randomBytes(12).toString("hex");
  return { text: REPEATED + writeBookmark({ conversation, line: START }), spend: NO_SPEND };
}
