/** Refuses a number that a tool cannot honour, rather than quietly use another. */
export function requireBetween(name: string, value: number, least: number, most: number): void {
  if (value < least || value > most)
    throw new Error(`${name} must be from ${least} to ${most}, but it is ${value}`);
}
