/** Translations are kept with numbered places for their values, so that one serves every amount and name. */

import { escapePattern } from "./mentions.js";

/** Places, addresses, and amounts or codes with their currency signs. */
const EXACT =
  /\{\d+\}|https?:\/\/\S*[\w/]|[\w.+-]+@[\w.-]*\w|\p{Sc}?[A-Z-]*\d(?:[\dA-Z.,:/-]*[\dA-Z])?\p{Sc}?/u;

export class Translations {
  readonly patterns: Map<string, string>;
  private readonly values: RegExp;

  /** `names` are further values that a translation must keep. */
  constructor(stored: Iterable<readonly [string, string]> = [], names: readonly string[] = []) {
    this.patterns = new Map(stored);
    // Scripts without spaces have no word boundaries, so only a Latin letter continues a name.
    const named = names
      .toSorted((a, b) => b.length - a.length)
      .map((name) => `(?<![A-Za-z])${escapePattern(name)}(?![A-Za-z])`);
    this.values = new RegExp([...named, EXACT.source].join("|"), "gu");
  }

  get(line: string): string | undefined {
    const values = this.valuesIn(line);
    return this.patterns
      .get(this.patternOf(line, values))
      ?.replace(/\{(\d+)\}/g, (place, number) => values[Number(number) - 1] ?? place);
  }

  /** Returns false, and keeps nothing, if the translation alters a value. */
  add(line: string, translation: string): boolean {
    const values = this.valuesIn(line);
    const isFaithful =
      translation.trim() !== "" &&
      values.toSorted().join("\n") === this.valuesIn(translation).toSorted().join("\n");
    if (isFaithful) this.patterns.set(this.patternOf(line, values), this.patternOf(translation, values));
    return isFaithful;
  }

  private valuesIn(text: string): string[] {
    return text.match(this.values) ?? [];
  }

  private patternOf(text: string, values: readonly string[]): string {
    return text.replace(this.values, (value) => `{${values.indexOf(value) + 1}}`);
  }
}
