const BRANCH = /^[pg]\d+$/;

/** Whether two steps lie in different branches of one `parallel` or concurrent loop. `pattern` is as in `EffectContext`. */
export function areConcurrent(id: string, other: string, pattern: string): boolean {
  const [parts, others] = [id.split("."), other.split(".")];
  const index = parts.findIndex((part, each) => part !== others[each]);
  return pattern.split(".")[index] === "*" || BRANCH.test(parts[index] ?? "");
}

/** Whether two ids are in the same iterations, branches and tries, so that only the numbers of steps differ. `loops` has the ids of those around `id`. */
export function isSamePlace(id: string, recorded: string, loops: ReadonlySet<string>): boolean {
  const [parts, others] = [id.split("."), recorded.split(".")];
  const fits = (part: string, index: number): boolean =>
    part === others[index] ||
    (/^\d+$/.test(part + others[index]) && !loops.has(parts.slice(0, index).join(".")));
  return parts.length === others.length && parts.every(fits);
}

/** The step's id up to its innermost iteration of a concurrent loop, or branch of a `parallel` or `gather`. */
export function branchOf(id: string, pattern: string): string {
  return id
    .split(".", pattern.split(".").findLastIndex((part) => part === "*" || BRANCH.test(part)) + 1)
    .join(".");
}

/** Orders ids as the program does: `2.9` before `2.10`. */
export function byPosition(left: string, right: string): number {
  const [a, b] = [left.split(/[.#]/), right.split(/[.#]/)];
  const index = a.findIndex((part, each) => part !== b[each]);
  const [one = "", other = ""] = [a[index], b[index]];
  return index < 0 ? a.length - b.length : one.length - other.length || (one < other ? -1 : 1);
}

/** Names steps in a message, the first few of them. */
export function listSteps(steps: Iterable<{ step: string; name?: string }>): string {
  const labels = new Map([...steps].map(({ step, name }) => [step, name ? `${step} (${name})` : step]));
  const shown = [...labels.keys()]
    .toSorted(byPosition)
    .slice(0, 12)
    // See `applyMove`.
    .map((step) => labels.get(step)?.replace(/\.was\d+/, ""));
  return shown.join(", ") + (labels.size > shown.length ? ` and ${labels.size - shown.length} more` : "");
}
