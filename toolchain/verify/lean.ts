/** Lean with the library built, and a scratch folder whose modules can be imported. */
export interface Lean {
  /** How many checks can run at once. */
  readonly cores: number;
  /** Writes a file in the scratch folder, and gives its whole path. */
  write(path: string, text: string): string;
  /** Checks the parts as one file, and gives what Lean said about each. */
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
