import { eastAsianWidth } from "get-east-asian-width";

/** How many columns of a terminal the text takes. */
export function columnsOf(text: string): number {
  return Array.from(text.replace(/[\p{Mn}\p{Cf}]/gu, "")).reduce(
    (total, char) => total + eastAsianWidth(char.codePointAt(0) ?? 0),
    0,
  );
}
