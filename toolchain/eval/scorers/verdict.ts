export interface Verdict {
  /** From 0 to 1. */
  readonly score: number;
  /** What was read as the result's answer. Null if it states none, and absent for a judge or a command. */
  readonly answer?: string | null;
  /** The judge's reasons, or the command's output. */
  readonly note?: string;
}

export const NO_ANSWER: Verdict = { score: 0, answer: null };

export function verdictOn(answer: string, isRight: boolean): Verdict {
  return { score: Number(isRight), answer };
}
