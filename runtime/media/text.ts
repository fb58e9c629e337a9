import { withLineFeeds } from "../files/lines.js";
import { decode, unicodeEncodingOf } from "../files/encoding.js";
import { likeliestEncodingOf, SAMPLE_BYTES, WESTERN } from "../files/guessed-encoding.js";
import type { TextDocument } from "./media.js";

/** Several times what the largest window holds. */
const MAX_MEGABYTES = 16;
// oxlint-disable-next-line no-control-regex -- No text has these.
const BINARY = /[\0-\x06\x0e-\x19]/;

/** Undefined if the bytes are not text. */
export function openText(bytes: Buffer): TextDocument | undefined {
  const start = bytes.subarray(0, SAMPLE_BYTES);
  if (BINARY.test(decode(start, unicodeEncodingOf(start) ?? WESTERN))) return undefined;
  if (bytes.length > MAX_MEGABYTES * 1e6) throw new Error(`it has more than ${MAX_MEGABYTES} MB of text`);
  const text = decode(bytes, likeliestEncodingOf(bytes));
  return { kind: "text", text: withLineFeeds(text) };
}
