// The first try at a step has the step's own id, and later ones are such as `3.try2`.

/** The id of the step that this is a try at. */
export function withoutTry(id: string): string {
  return id.replace(/\.try\d+$/, "");
}

/** The id that a step has when neither it nor any call around it is tried again. */
export function withoutTries(id: string): string {
  return id.replace(/\.try\d+/g, "");
}

/** Whether a step lies in a later try of some step than `earlier` does. */
export function isLaterTry(id: string, earlier: string): boolean {
  const [parts, others] = [id.split("."), earlier.split(".")];
  const index = parts.findIndex((part, each) => part !== others[each]);
  const tryOf = (part: string | undefined): number => Number(/^try(\d+)$/.exec(part ?? "")?.[1] ?? 1);
  return tryOf(parts[index]) > tryOf(others[index]);
}
