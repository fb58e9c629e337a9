/** Refuses a number that a tool cannot use, rather than quietly use another. */
export function requireBetween(name: string, value: number, min: number, max: number): void {
  if (value < min || value > max)
    throw new Error(`${name} must be from ${min} to ${max}, but it is ${value}`);
}
