import type { ReplyWatcher } from "../run/options.js";

/** Each look reads the whole text, so one is taken only when that has grown by this share. */
const GROWTH = 1 / 64;

/** Shows `look` the text of a reply's current attempt, as it grows, and no text when that is void. */
export function watchText(look: (text: string) => void): ReplyWatcher {
  let [text, due] = ["", 0];
  return {
    add(piece) {
      text += piece;
      if (text.length < due) return;
      due = text.length * (1 + GROWTH);
      look(text);
    },
    restart() {
      [text, due] = ["", 0];
      look(text);
    },
    // A whole reply may be one that is rejected. If it is not, its reader gets it next anyway.
    end() {},
  };
}
