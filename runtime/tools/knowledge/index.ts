/** `spexc/runtime/tools/knowledge`: the passages of a chatbot's KB agents, and the tool that finds them. */

import { hash } from "node:crypto";
import { KNOWLEDGE_TOOL, show, toolErrorOf, type Passage } from "../../core/index.js";
import { Bm25, termsOf } from "../bm25.js";
import { extend } from "../custom/extend.js";
import type { OpenToolbox, ToolboxOptions } from "../toolbox.js";
import { Cache } from "./cache.js";
import { chunksOf } from "./chunks.js";
import type { Embeddings, EmbeddingSettings, Meter } from "./embeddings.js";
import type { readPage } from "./pages.js";

const PASSAGES = 4;
/** How soon a page that could not be fetched is tried again, and a fetched one is looked at for its age. */
const RELOAD_MS = { incomplete: 60_000, complete: 3_600_000 };
/** Words that make a question, and say nothing of its subject. */
const ASKING = new Set(
  termsOf(
    "i you me my your we us do does did can could would have has what how when where which who why please",
  ),
);

export interface Knowledge {
  /** FAQs and files are in the bundle. Pages are fetched when they are first needed. */
  readonly bases: readonly {
    readonly agent: string;
    readonly documents: readonly Passage[];
    readonly urls: readonly string[];
  }[];
  readonly embedding?: EmbeddingSettings;
}

/** What only some programs need, so that the others' bundles leave it out. */
export interface Extras {
  readonly Embeddings?: typeof Embeddings;
  readonly readPage?: typeof readPage;
}

interface Analysis {
  /** Of the documents that it was made from. */
  readonly digest: string;
  readonly passages: readonly Passage[];
  readonly terms: readonly string[][];
}

interface Index {
  readonly passages: readonly Passage[];
  readonly keywords: Bm25;
  readonly expires: number;
  vectors?: Promise<Float32Array[]>;
}

export function withKnowledge(
  { bases, embedding }: Knowledge,
  extras: Extras,
  base?: OpenToolbox,
): OpenToolbox {
  return (options) => {
    const embeddings = embedding && extras.Embeddings && new extras.Embeddings(embedding, options);
    const indexes = new Map<string, Promise<Index>>();
    const indexOf = (agent: string): Promise<Index> => {
      const load = (): Promise<Index> => buildIndex(agent, bases, extras, options);
      const index =
        indexes.get(agent)?.then((old) => (old.expires > Date.now() ? old : load()), load) ?? load();
      indexes.set(agent, index);
      return index;
    };
    const search = async (
      agent: string,
      query: string,
      isGlance: boolean,
      meter: Meter,
      signal?: AbortSignal,
    ): Promise<Passage[]> => {
      if (embeddings && isGlance) return [];
      const index = await indexOf(agent);
      const { passages, keywords } = index;
      const pick = (ids: readonly number[]): Passage[] =>
        [...new Set(ids)].slice(0, PASSAGES).flatMap((id) => passages[id] ?? []);
      if (embeddings && passages.length > PASSAGES) {
        const vectors = (index.vectors ??= embeddings.index(
          agent,
          passages.map(({ text }) => text),
          meter,
        ));
        vectors.catch(() => delete index.vectors);
        return pick(await embeddings.rank(query, await vectors, meter, signal));
      }
      const hits = keywords.rank(termsOf(query).filter((term) => !ASKING.has(term))).map(({ id }) => id);
      // A KB that was asked shows what it has even if no word matches, since a model knows the synonyms.
      return pick(isGlance ? hits : [...hits, ...passages.slice(0, PASSAGES).keys()]);
    };
    const spec = {
      name: KNOWLEDGE_TOOL,
      description: "",
      parameters: {},
      readOnly: true,
      onlyWhenNamed: true,
    };
    return extend(base?.(options), [
      {
        tools: [{ spec }],
        isUnchecked: true,
        start: async () => {},
        async call(_, { agent = "", query = "", mode }, signal) {
          const meter = { tokens: 0 };
          const result = await search(show(agent), show(query), mode === "glance", meter, signal).then(
            (value) => ({ value }),
            (error: unknown) => {
              signal?.throwIfAborted();
              return toolErrorOf(error);
            },
          );
          return embeddings && meter.tokens > 0 ? { ...result, usage: embeddings.usageOf(meter) } : result;
        },
        close: async () => {},
      },
    ]);
  };
}

async function buildIndex(
  agent: string,
  all: Knowledge["bases"],
  { readPage }: Extras,
  options: ToolboxOptions,
): Promise<Index> {
  const bases = all.filter((each) => each.agent === agent);
  const pages = await Promise.all(
    bases.flatMap(({ urls }) => urls).map(async (url) => await readPage?.(url, options)),
  );
  const documents = [...bases.flatMap((base) => base.documents), ...pages.flatMap((page) => page ?? [])];
  const { passages, terms } = await analyse(agent, documents, new Cache(options.cacheFolder));
  const lifetime =
    pages.length === 0 ? Infinity : RELOAD_MS[pages.includes(undefined) ? "incomplete" : "complete"];
  return { passages, keywords: new Bm25(terms), expires: Date.now() + lifetime };
}

/** Each KB keeps its latest alone, since a page may change every day. */
async function analyse(
  agent: string,
  documents: readonly Passage[],
  cache: Cache<Analysis>,
): Promise<Analysis> {
  const [key, digest] = [JSON.stringify([agent]), hash("sha256", JSON.stringify(documents))];
  const kept = await cache.read(key);
  if (kept?.digest === digest) return kept;
  const passages = documents.flatMap(chunksOf);
  return await cache.write(key, { digest, passages, terms: passages.map(({ text }) => termsOf(text)) });
}
