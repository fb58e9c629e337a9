import { obtain, type Value } from "../core/index.js";
import type { Env } from "../files/env.js";
import { namesCredential, secretsIn } from "./credentials.js";
import { digestOf, FILLABLE, fillable, reference } from "./references.js";
import { mapTexts, Search, spellingsOf } from "./search.js";

/** The secrets in an environment, which are masked in text that comes back from a tool or a provider. */
export class Secrets {
  readonly keys: ReadonlySet<string>;
  private merged: Env | undefined;
  private search: Search | undefined;

  /** `keys` names the variables that the program sends as credentials. `SPEXC_SECRETS` names more. */
  constructor(
    private readonly own: Env,
    keys: readonly string[] = [],
    /** Further variables, which `own` overrides. */
    private readonly outer: Env = {},
  ) {
    const named = own["SPEXC_SECRETS"] ?? outer["SPEXC_SECRETS"];
    this.keys = new Set([...keys, ...(named?.split(/[\s,]+/) ?? [])]);
  }

  /** Copying `process.env` is slow, and most runs never need it. */
  get env(): Env {
    return (this.merged ??= { ...this.outer, ...this.own });
  }

  /** Whether the variable is meant for a credential, though it may hold a dummy. */
  isCredential(name: string): boolean {
    return this.keys.has(name) || namesCredential(name) || this.has(name);
  }

  has(name: string): boolean {
    return this.of(name).length > 0;
  }

  get names(): string[] {
    return Object.keys(this.env).filter((name) => this.has(name));
  }

  only(names: readonly string[]): Secrets {
    return new Secrets(Object.fromEntries(names.map((name) => [name, this.env[name]])), [...this.keys]);
  }

  /** Puts `${NAME}` in place of each secret. With a run's id, the masks carry digests, so that `fill` can undo them. */
  mask(text: string, runId?: string): string {
    return this.replace(text, (name, found) =>
      runId === undefined ? reference(name) : fillable(name, digestOf(runId, name, found)),
    );
  }

  /** For an edited copy of a text that was masked: puts back each secret of the original, if its mask has one meaning. */
  restore(edited: string, original: string): string {
    const hidden = new Map<string, Set<string>>();
    this.replace(
      original,
      (name, found) => (obtain(hidden, reference(name), () => new Set()).add(found), found),
    );
    let restored = edited;
    for (const [mask, [secret = "", other]] of hidden)
      if (other === undefined && !original.includes(mask)) restored = restored.split(mask).join(secret);
    return restored;
  }

  areIn(value: Value): boolean {
    let isFound = false;
    mapTexts(value, (text) => ((isFound ||= this.mask(text) !== text), text));
    return isFound;
  }

  /** Throws if the environment no longer has what a mask hid, or if that would need an escape in the code around it. */
  fill(text: string, runId: string, isCode: boolean = false): string {
    return text.replace(FILLABLE, (_, name: string, digest: string) => {
      const hidden = this.of(name)
        .flatMap(spellingsOf)
        .find((spelling) => digestOf(runId, name, spelling) === digest);
      if (isCode && hidden !== undefined && /['"`$\\{}\n]/.test(hidden))
        throw new Error(
          `an earlier tool's result holds the value of ${name}, which has characters that code would act on. Write ${reference(name)} in the command instead`,
        );
      if (hidden !== undefined) return hidden;
      throw new Error(
        `its arguments hold the value that ${name} had when an earlier tool returned it. Set ${name} to that value again, or start a new run`,
      );
    });
  }

  private replace(text: string, replacement: (name: string, found: string) => string): string {
    this.search ??= new Search(
      Object.keys(this.env).flatMap((name) => this.of(name).map((secret) => [name, secret] as const)),
      (secret) => /^(?:[A-Za-z]{1,11}|\d{1,11})$/.test(secret),
    );
    return this.search.replace(text, replacement);
  }

  private of(name: string): string[] {
    const value = this.env[name];
    return value && /^[\w.-]+$/.test(name) && name !== "SPEXC_SECRETS"
      ? secretsIn(name, value, this.keys.has(name))
      : [];
  }
}
