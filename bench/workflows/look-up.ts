/** Looks up a key. */
export function look_up({ key }: { key: string }): string {
  return `value of ${key} `.padEnd(1000, "x");
}
