/**
 * Pairs the steps of two versions of a script, keeping their order: a weighted longest common subsequence. Returns the new
 * index of each old step that is still there, reworded or not.
 */
export function align(before: readonly string[], after: readonly string[]): Map<number, number> {
  const weightOf = (old: number, now: number): number => {
    const [one = "", other = ""] = [before[old], after[now]];
    if (one !== other) return kindOf(one) === kindOf(other) && kindOf(one) !== "call" ? 1 : 0;
    // All `user` steps look the same, so each is identified by the steps around it.
    if (one === "user")
      return 2 + (before[old - 1] === after[now - 1] ? 2 : 0) + (before[old + 1] === after[now + 1] ? 1 : 0);
    return kindOf(one) === "call" ? 6 : 3;
  };
  const width = after.length + 1;
  const totals = new Uint32Array((before.length + 1) * width);
  const best = (old: number, now: number): number => totals[old * width + now] ?? 0;
  for (let old = before.length - 1; old >= 0; old -= 1)
    for (let now = after.length - 1; now >= 0; now -= 1)
      totals[old * width + now] = Math.max(
        weightOf(old, now) + best(old + 1, now + 1),
        best(old + 1, now),
        best(old, now + 1),
      );

  const pairs = new Map<number, number>();
  for (let old = 0, now = 0; old < before.length && now < after.length;) {
    const weight = weightOf(old, now);
    if (weight > 0 && best(old, now) === weight + best(old + 1, now + 1)) pairs.set(old++, now++);
    else if (best(old, now) === best(old, now + 1)) now += 1;
    else old += 1;
  }
  return pairs;
}

function kindOf(step: string): string | undefined {
  return step.split(" ", 1)[0];
}
