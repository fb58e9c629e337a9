import type { Variable } from "../../3-ir/expression.js";
import { isIdentifier } from "./code.js";

const RESERVED = new Set(
  `arguments async await break case catch class const continue debugger default delete do else enum eval export extends
  false finally for function if implements import in instanceof interface let new null package private protected public
  return static super switch this throw true try typeof var void while with yield undefined NaN Infinity Math Promise
  Record String`.split(/\s+/),
);

/** Assigns each symbol a unique name. The first to claim a name keeps it, so the author's names are claimed first. */
export class Identifiers {
  private readonly given = new Map<unknown, string>();
  private readonly taken = new Set<string>();
  private readonly nextNumber = new Map<string, number>();

  /** The same `key` always gets the same name. */
  claim(wanted: string, key: unknown): string {
    const known = this.given.get(key);
    if (known !== undefined) return known;
    const base = identifierFor(wanted);
    let name = base;
    let number = this.nextNumber.get(base) ?? 2;
    for (; this.taken.has(name); number += 1) name = `${base}_${number}`;
    this.nextNumber.set(base, number);
    this.taken.add(name);
    this.given.set(key, name);
    return name;
  }

  fresh(wanted: string): string {
    return this.claim(wanted, Symbol(wanted));
  }

  /** Prevents later claims of a name. Earlier claims may shadow it. */
  reserve(name: string): void {
    this.taken.add(name);
  }

  of(variable: Variable): string {
    // A comprehension's variable shadows one of its name in the source too, so the two can share it.
    const isAuthors = variable.role === "named" || variable.role === "bound";
    const wanted = variable.role === "copy" ? `${variable.name}AsData` : variable.name;
    return this.claim(wanted, isAuthors ? `variable ${variable.name}` : variable);
  }
}

export function identifierFor(name: string): string {
  const letters = Array.from(name, (char) => (isIdentifier(`_${char}`) ? char : "_")).join("");
  if (RESERVED.has(letters)) return `${letters}_`;
  return isIdentifier(letters) ? letters : `_${letters}`;
}

export function camelCase(name: string): string {
  return name
    .normalize()
    .replace(/(?<=[\p{L}\p{M}\p{N}])[-_. ]+(.)/gu, (_, next: string) => next.toUpperCase());
}
