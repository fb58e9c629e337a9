/** Lean with the library built, and a scratch folder whose modules can be imported. */
export interface Lean {
  /** Writes a file in the scratch folder, and returns its absolute path. */
  write(path: string, text: string): string;
  /** Checks the parts as one file, and returns Lean's messages about each. */
  check(parts: readonly string[]): Promise<Message[][]>;
  /** Checks a module, and makes it importable if it has no errors. `name` is its path with no extension. */
  compile(name: string, text: string): Promise<Message[]>;
}

/** The axioms of Lean's own library. `sorry` and `native_decide` each bring another. */
export const STANDARD_AXIOMS: readonly string[] = ["propext", "Classical.choice", "Quot.sound"];

export interface Message {
  readonly severity: "error" | "warning" | "information";
  /** The line counts from 1, and the column from 0. */
  readonly pos: { readonly line: number; readonly column: number };
  readonly data: string;
}

/** Lean is missing, or did not do its work. This says nothing about the program. */
export class LeanError extends Error {
  override name = "LeanError";
}

export function isError({ severity }: Message): boolean {
  return severity === "error";
}

/** What an `#eval` printed, as one JSON value on each line. */
export function printed<T>(messages: readonly Message[] = []): T[] {
  const error = messages.find(isError);
  if (error) throw new LeanError(`Lean could not evaluate the program: ${error.data}`);
  return messages.flatMap(({ data }) =>
    data.split("\n").flatMap((line): T[] => (line === "" ? [] : [JSON.parse(line)])),
  );
}

export interface Audit {
  readonly proved: readonly string[];
  /** Lean's first error in the subject's body. */
  readonly error?: string;
}

/** Checks the subjects as one file, and finds which theorems of each rest on the standard axioms alone. */
export async function auditTheorems(
  lean: Lean,
  prelude: string,
  subjects: readonly { namespace: string; body: string; theorems: readonly string[] }[],
): Promise<Audit[]> {
  const [opening, ...messages] = await lean.check([
    prelude,
    ...subjects.map(({ body }) => body),
    // Each of these waits for its theorem, so they go last, and Lean reads on while its kernel works.
    ...subjects.flatMap(({ namespace, theorems }) =>
      theorems.map((name) => `#print axioms ${namespace}.${name}`),
    ),
  ]);
  printed(opening);
  const axioms = messages.splice(subjects.length);
  return subjects.map(({ theorems }, index) => ({
    proved: theorems.filter(() => restsOnStandardAxioms(axioms.shift() ?? [])),
    error: messages[index]?.find(isError)?.data,
  }));
}

/** A theorem whose proof failed rests on `sorryAx`. */
export function restsOnStandardAxioms([message]: readonly Message[]): boolean {
  if (!message || isError(message)) return false;
  const [, listed] = /depends on axioms: \[([^]*)\]/.exec(message.data) ?? [];
  return listed === undefined
    ? message.data.includes("does not depend on any axioms")
    : listed.split(",").every((name) => STANDARD_AXIOMS.includes(name.trim()));
}
