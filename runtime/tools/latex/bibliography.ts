import { keysIn } from "./draft.js";

export interface Entry {
  readonly key: string;
  readonly bibtex: string;
}

/** Collects BibTeX entries, each once and under a key of its own, since a repeated key stops BibTeX. */
export class Bibliography {
  readonly renamed: string[] = [];
  readonly #entries = new Map<string, Entry>();

  get entries(): Entry[] {
    return [...this.#entries.values()];
  }

  /** Returns `undefined` for a duplicate. */
  add(bibtex: string): Entry | undefined {
    const [written] = keysIn(bibtex);
    if (written === undefined) throw new Error(`this is no BibTeX entry: ${bibtex.slice(0, 100)}`);
    const identity = bibtex.replace(/\s+/g, "");
    if (this.#entries.has(identity)) return undefined;
    const taken = new Set(this.entries.map(({ key }) => key.toLowerCase()));
    let key = written;
    for (let count = 2; taken.has(key.toLowerCase()); count++) key = `${written}-${count}`;
    if (key !== written) this.renamed.push(key);
    const entry = {
      key,
      bibtex: bibtex.trim().replace(/(@\w+\s*\{\s*)[^\s,]+/, (_, opening) => opening + key),
    };
    this.#entries.set(identity, entry);
    return entry;
  }
}
