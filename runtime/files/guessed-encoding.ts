import { analyse } from "chardet";
import { decode, unicodeEncodingOf } from "./encoding.js";

export const WESTERN = "windows-1252";
export const SAMPLE_BYTES: number = 2 ** 16;
/** A guess from a few letters is often wrong, and most such files are Western. */
const MIN_CONFIDENCE = 30;
/** By chance, up to half of a text in another encoding is valid UTF-8. */
const MIN_VALID_SHARE = 0.6;

/** For text that people or models read. A few stray bytes in UTF-8 leave it UTF-8. */
export function likeliestEncodingOf(bytes: Uint8Array): string {
  const certain = unicodeEncodingOf(bytes);
  if (certain) return certain;
  const beyondAscii = decode(bytes, "utf-8").replace(/\p{ASCII}+/gu, "");
  if (beyondAscii.replaceAll("\uFFFD", "").length > beyondAscii.length * MIN_VALID_SHARE) return "utf-8";
  const guesses = analyse(bytes.subarray(0, SAMPLE_BYTES));
  const guess = guesses.find(({ name }) => !/^(UTF|ISO-2022|ASCII)/.test(name));
  return guess && guess.confidence >= MIN_CONFIDENCE ? guess.name : WESTERN;
}
