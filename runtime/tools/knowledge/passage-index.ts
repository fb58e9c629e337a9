import { crc32 } from "node:zlib";
import { messageOf, obtain, type Passage } from "../../core/index.js";
import { termsOf } from "../bm25.js";
import { Cache } from "./cache.js";
import { chunksOf } from "./chunks.js";
import type { Embedder } from "./embeddings.js";

/** Raise it when a source would give other passages or terms, since an index is kept until its sources change. */
const FORMAT = 2;
const MOST_PASSAGES = 250_000;
const EMBEDDED_AT_ONCE = 64;
/** How much paid work a killed process can lose. */
const SAVE_EVERY_MS = 30_000;

/** Something that has text, such as a file. */
export interface Source {
  readonly name: string;
  /** It changes whenever the text does. A source with none is read every time. */
  readonly version?: string;
  read(): Promise<readonly Passage[]>;
}

export interface IndexedPassage extends Passage {
  /** As `termIdsOf` gives them. */
  readonly terms: Int32Array;
  vector?: Float32Array;
}

interface Indexed {
  readonly version?: string;
  readonly passages: readonly IndexedPassage[];
  /** Why it could not be read. */
  readonly problem?: string;
}

interface Update {
  /** All the sources whose names start with `prefix`. Any other such source is dropped. */
  readonly sources: readonly Source[];
  readonly prefix?: string;
  readonly embedder?: Embedder;
  /** Nothing is embedded unless there are more passages than this. */
  readonly embedsAbove?: number;
  readonly signal?: AbortSignal;
  readonly warn: (message: string) => void;
}

export interface Contents {
  readonly passages: readonly IndexedPassage[];
  readonly problems: readonly string[];
}

/** Checksums need no vocabulary, which an update would have to maintain. */
export function termIdsOf(text: string): Int32Array {
  // People type questions without accents.
  const plain = text.normalize("NFD").replace(/[\u0300-\u036f]/g, "");
  return Int32Array.from(termsOf(plain), (term) => crc32(term));
}

/** The passages of some sources. Only a source that has changed is read, and only a new passage is embedded. */
export class PassageIndex {
  private readonly cache: Cache<Map<string, Indexed>>;
  private loading: Promise<Map<string, Indexed>> | undefined;
  private lastUpdate: Promise<unknown> = Promise.resolve();
  private isSaved = true;

  /** `key` must name the embedding model too. With no folder, it is kept in memory alone. */
  constructor(
    private readonly key: string,
    folder?: string,
  ) {
    this.cache = new Cache(folder);
  }

  /** Updates take turns, so that searches which start together pay for a passage once. */
  update(update: Update): Promise<Contents> {
    const updated = this.lastUpdate.then(async () => {
      const all = await (this.loading ??= this.load());
      const save = async (): Promise<void> => await this.save(all, update.warn);
      try {
        const contents = await this.readChanges(all, update);
        await this.embedNew(contents.passages, update, save);
        return contents;
      } finally {
        await save();
      }
    });
    this.lastUpdate = updated.catch(() => {});
    return updated;
  }

  /** A source that could not be read is tried again by each process, which may have what was missing. */
  private async load(): Promise<Map<string, Indexed>> {
    const stored = (await this.cache.read(`${FORMAT} ${this.key}`)) ?? [];
    return new Map([...stored].filter(([, { problem }]) => problem === undefined));
  }

  private async readChanges(all: Map<string, Indexed>, update: Update): Promise<Contents> {
    const { sources, prefix = "", signal } = update;
    const versions = new Map(sources.map(({ name, version }) => [name, version]));
    const isCurrent = (name: string, { version }: Indexed): boolean =>
      version !== undefined && version === versions.get(name);
    const outdated = [...all].filter(([name, each]) => name.startsWith(prefix) && !isCurrent(name, each));
    // Text that was moved, or that is beside an edit, keeps its terms and its vector.
    const known = new Map(outdated.flatMap(([, { passages }]) => passages.map((each) => [each.text, each])));
    const current = new Map<string, Indexed>();
    let count = 0;
    for (const source of sources) {
      const old = all.get(source.name);
      const indexed = old && isCurrent(source.name, old) ? old : await readSource(source, known);
      signal?.throwIfAborted();
      if ((count += indexed.passages.length) > MOST_PASSAGES)
        throw new Error(`there is too much text to search: an index holds ${MOST_PASSAGES} passages`);
      if (indexed !== old && !indexed.problem && (!old || source.version)) this.isSaved = false;
      current.set(source.name, indexed);
    }
    for (const [name] of outdated) if (!current.has(name) && all.delete(name)) this.isSaved = false;
    for (const [name, indexed] of current) all.set(name, indexed);
    const values = [...current.values()];
    return {
      passages: values.flatMap(({ passages }) => passages),
      problems: values.flatMap(({ problem }) => problem ?? []),
    };
  }

  private async embedNew(
    passages: readonly IndexedPassage[],
    { embedder, embedsAbove = 0 }: Update,
    save: () => Promise<void>,
  ): Promise<void> {
    if (!embedder || passages.length <= embedsAbove) return;
    const byText = new Map<string, IndexedPassage[]>();
    for (const each of passages) if (!each.vector) obtain(byText, each.text, () => []).push(each);
    const texts = [...byText.keys()];
    let savedAt = Date.now();
    for (let start = 0; start < texts.length; start += EMBEDDED_AT_ONCE) {
      const some = texts.slice(start, start + EMBEDDED_AT_ONCE);
      const vectors = await embedder.embed(some);
      for (const [index, text] of some.entries())
        for (const passage of byText.get(text) ?? []) passage.vector = vectors[index];
      this.isSaved = false;
      if (Date.now() - savedAt < SAVE_EVERY_MS) continue;
      await save();
      savedAt = Date.now();
    }
  }

  private async save(all: Map<string, Indexed>, warn: Update["warn"]): Promise<void> {
    if (this.isSaved) return;
    this.isSaved = true;
    await this.cache
      .write(`${FORMAT} ${this.key}`, all)
      .catch((error: unknown) => warn(`the index cannot be kept for the next process: ${messageOf(error)}`));
  }
}

async function readSource(source: Source, known: ReadonlyMap<string, IndexedPassage>): Promise<Indexed> {
  const { version } = source;
  try {
    const passages = (await source.read()).flatMap(chunksOf).map((passage) => {
      const { terms = termIdsOf(passage.text), vector } = known.get(passage.text) ?? {};
      return { ...passage, terms, vector };
    });
    return { version, passages };
  } catch (error) {
    return { version, passages: [], problem: messageOf(error) };
  }
}
