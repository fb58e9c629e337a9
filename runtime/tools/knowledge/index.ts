/** `spexc/runtime/tools/knowledge`: the passages of a chatbot's KB agents, and the tool that finds them. */

import { hash } from "node:crypto";
import {
  KNOWLEDGE_TOOL,
  show,
  toolErrorOf,
  type Passage,
  type ToolResult,
  type ValueMap,
} from "../../core/index.js";
import { Bm25, termsOf } from "../bm25.js";
import type { CustomTool } from "../custom/definitions.js";
import { extend, type ToolSource } from "../custom/extend.js";
import type { OpenToolbox, ToolboxOptions } from "../toolbox.js";
import { Cache } from "./cache.js";
import { chunksOf } from "./chunks.js";
import type { Embeddings, EmbeddingSettings, Meter } from "./embeddings.js";
import type { readPage } from "./pages.js";

const PASSAGES = 4;
/** How soon a page that could not be fetched is tried again, and a fetched one is looked at for its age. */
const RELOAD_MS = { incomplete: 60_000, complete: 3_600_000 };
/** Words that make a question, and say nothing about its subject. */
const QUESTION_WORDS = new Set(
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

const SPEC = { name: KNOWLEDGE_TOOL, description: "", parameters: {}, readOnly: true, onlyWhenNamed: true };

export function withKnowledge(knowledge: Knowledge, extras: Extras, base?: OpenToolbox): OpenToolbox {
  return (options) => extend(base?.(options), [new KnowledgeSearch(knowledge, extras, options)]);
}

class KnowledgeSearch implements ToolSource<CustomTool> {
  readonly tools = [{ spec: SPEC }];
  readonly isUnchecked = true;
  private readonly indexes = new Map<string, Promise<Index>>();
  private readonly embeddings?: Embeddings;

  constructor(
    private readonly knowledge: Knowledge,
    private readonly extras: Extras,
    private readonly options: ToolboxOptions,
  ) {
    if (knowledge.embedding && extras.Embeddings)
      this.embeddings = new extras.Embeddings(knowledge.embedding, options);
  }

  async call(_: CustomTool, given: ValueMap, signal?: AbortSignal): Promise<ToolResult> {
    const meter = { tokens: 0 };
    const result = await this.search(given, meter, signal).then((value) => ({ value }), toolErrorOf);
    if ("error" in result) signal?.throwIfAborted();
    return meter.tokens > 0 ? { ...result, usage: this.embeddings?.usageOf(meter) } : result;
  }

  private async search(given: ValueMap, meter: Meter, signal?: AbortSignal): Promise<Passage[]> {
    const { embeddings } = this;
    const [agent, query] = [show(given["agent"] ?? ""), show(given["query"] ?? "")];
    const isGlance = given["mode"] === "glance";
    if (embeddings && isGlance) return [];
    const index = await this.indexOf(agent);
    const { passages, keywords } = index;
    const pick = (ids: readonly number[]): Passage[] =>
      [...new Set(ids)].slice(0, PASSAGES).flatMap((id) => passages[id] ?? []);
    if (embeddings && passages.length > PASSAGES) {
      const vectors = (index.vectors ??= embeddings.index(agent, passages, meter));
      vectors.catch(() => delete index.vectors);
      return pick(await embeddings.rank(query, await vectors, meter, signal));
    }
    const hits = keywords
      .rank(termsOf(query).filter((term) => !QUESTION_WORDS.has(term)))
      .map(({ id }) => id);
    // A KB that was asked returns passages even if no word matches, since a model knows the synonyms.
    return pick(isGlance ? hits : [...hits, ...passages.slice(0, PASSAGES).keys()]);
  }

  private indexOf(agent: string): Promise<Index> {
    const build = (): Promise<Index> => this.buildIndex(agent);
    const index =
      this.indexes.get(agent)?.then((old) => (old.expires > Date.now() ? old : build()), build) ?? build();
    this.indexes.set(agent, index);
    return index;
  }

  private async buildIndex(agent: string): Promise<Index> {
    const bases = this.knowledge.bases.filter((each) => each.agent === agent);
    const urls = bases.flatMap((base) => base.urls);
    const pages = await Promise.all(urls.map(async (url) => await this.extras.readPage?.(url, this.options)));
    const documents = [...bases.flatMap((base) => base.documents), ...pages.flatMap((page) => page ?? [])];
    const { passages, terms } = await analyse(agent, documents, new Cache(this.options.cacheFolder));
    const lifetime =
      pages.length === 0 ? Infinity : RELOAD_MS[pages.includes(undefined) ? "incomplete" : "complete"];
    return { passages, keywords: new Bm25(terms), expires: Date.now() + lifetime };
  }
}

/** Only a KB's latest analysis is cached, since a page may change every day. */
async function analyse(
  agent: string,
  documents: readonly Passage[],
  cache: Cache<Analysis>,
): Promise<Analysis> {
  const [key, digest] = [JSON.stringify([agent]), hash("sha256", JSON.stringify(documents))];
  const cached = await cache.read(key);
  if (cached?.digest === digest) return cached;
  const passages = documents.flatMap(chunksOf);
  return await cache.write(key, { digest, passages, terms: passages.map(({ text }) => termsOf(text)) });
}
