/** What the language server would offer, for the text pane, a prompt file and the form. */

import { autocompletion } from "@codemirror/autocomplete";
import type { Extension } from "@codemirror/state";
import type { Offer } from "../../toolchain/studio/protocol.js";
import { send } from "../api.js";
import { texts } from "../state/files.js";
import { studio } from "../state/store.js";

const NOTHING: Offer = { typed: 0, items: [] };

/** `text` stands in for the file's own. Typing goes on without a word if the server does not answer. */
export function offerAt(file: string, text: string, offset: number): Promise<Offer> {
  const drafts = texts(studio().root ?? file);
  const body = { ...drafts, texts: { ...drafts.texts, [file]: text }, cursor: { file, offset } };
  return send<Offer>("POST", "completions", body).catch(() => NOTHING);
}

/** Whether typing this much is a reason to offer names unasked. */
export function invitesNames(before: string): boolean {
  return /([\p{L}\p{N}_./]|\{\{ *[#^>]? *|\$\{)$/u.test(before.slice(-20));
}

export function completion(file: string): Extension {
  return autocompletion({
    // Enter must stay a line break until the user picks from the list.
    selectOnOpen: false,
    icons: false,
    override: [
      async ({ state, pos, explicit }) => {
        if (!explicit && !invitesNames(state.sliceDoc(Math.max(0, pos - 20), pos))) return null;
        const { typed, items } = await offerAt(file, state.doc.toString(), pos);
        const options = items.map(({ label, text, detail, rank = 0 }) => ({
          label,
          detail,
          apply: text,
          boost: -rank,
        }));
        return items.length > 0 ? { from: pos - typed, options, validFor: /^[\p{L}\p{N}_]*$/u } : null;
      },
    ],
  });
}
