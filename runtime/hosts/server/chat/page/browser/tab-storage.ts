// A browser may deny storage to a frame. What would be stored then lasts as long as the page.

// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- The caller knows what it saved.
export function load<T>(key: string): T | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(`spexc ${key}`) ?? "");
  } catch {
    return undefined;
  }
}

export function save(key: string, value: unknown): void {
  try {
    sessionStorage.setItem(`spexc ${key}`, JSON.stringify(value));
  } catch {
    // See above.
  }
}
