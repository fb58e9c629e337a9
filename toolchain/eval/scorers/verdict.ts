export interface Verdict {
  /** From 0 to 1. */
  readonly score: number;
  /** The score of each field, by its path, as in `lines[].total`. */
  readonly fields?: Readonly<Record<string, number>>;
  /** What was read as the result's answer. Null if it states none, and absent where the scorer reads no single answer. */
  readonly answer?: string | null;
  /** Feedback in words: the judge's reasons, the command's output, the wrong fields, or what a function said. */
  readonly note?: string;
}

export const NO_ANSWER: Verdict = { score: 0, answer: null };

export function verdictOn(answer: string, isRight: boolean): Verdict {
  return { score: Number(isRight), answer };
}
