/** `spexc/runtime/tools/knowledge`: the passages of a chatbot's KB agents, and the tool that finds them. */

import { hash } from "node:crypto";
import {
  KNOWLEDGE_TOOL,
  obtain,
  show,
  toolErrorOf,
  type Passage,
  type ToolResult,
  type ValueMap,
} from "../../core/index.js";
import type { CustomTool } from "../custom/definitions.js";
import { extend, type ToolSource } from "../custom/extend.js";
import { warn, type OpenToolbox, type ToolboxOptions } from "../toolbox.js";
import type { Embedder, Embeddings, EmbeddingSettings } from "./embeddings.js";
import type { readPage } from "./pages.js";
import { PassageIndex, type IndexedPassage, type Source } from "./passage-index.js";
import { bestPassages } from "./ranking.js";

const PASSAGES = 4;
/** A KB of up to this many characters costs less to show whole than to search in a call of its own. */
const SMALL_LENGTH = 1000;
/** How soon a page that could not be fetched is tried again, and a fetched one is looked at for its age. */
const RELOAD_MS = { incomplete: 60_000, complete: 3_600_000 };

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

interface Loaded {
  readonly sources: readonly Source[];
  readonly expires: number;
  /** Those of the sources, once they are indexed. */
  passages?: readonly IndexedPassage[];
}

const SPEC = { name: KNOWLEDGE_TOOL, description: "", parameters: {}, readOnly: true, onlyWhenNamed: true };

export function withKnowledge(knowledge: Knowledge, extras: Extras, base?: OpenToolbox): OpenToolbox {
  return (options) => extend(base?.(options), [new KnowledgeSearch(knowledge, extras, options)]);
}

class KnowledgeSearch implements ToolSource<CustomTool> {
  readonly tools = [{ spec: SPEC }];
  readonly isUnchecked = true;
  private readonly loaded = new Map<string, Promise<Loaded>>();
  private readonly indexes = new Map<string, PassageIndex>();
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
    const embedder = this.embeddings?.embedder(signal);
    const result = await this.search(given, embedder).then((value) => ({ value }), toolErrorOf);
    if ("error" in result) signal?.throwIfAborted();
    const usage = embedder?.usage();
    return usage ? { ...result, usage } : result;
  }

  private async search(given: ValueMap, embedder?: Embedder): Promise<Passage[]> {
    const [agent, query] = [show(given["agent"] ?? ""), show(given["query"] ?? "")];
    const isGlance = given["mode"] === "glance";
    if (embedder && isGlance) return [];
    const loaded = await this.loadedFor(agent);
    const passages = (loaded.passages ??= await this.index(agent, loaded.sources, embedder));
    if (embedder && passages.length > PASSAGES)
      return bestPassages(passages, query, PASSAGES, (await embedder.embed([query]))[0]);
    const hits = bestPassages(passages, query, PASSAGES);
    const isSmall = passages.reduce((length, { text }) => length + text.length, 0) <= SMALL_LENGTH;
    if (isGlance && !isSmall) return hits;
    // A KB that was asked returns passages even if no word matches, since a model knows the synonyms.
    const count = isSmall ? passages.length : PASSAGES;
    const others = passages.slice(0, count).filter(({ text }) => !hits.some((hit) => hit.text === text));
    return [...hits, ...others]
      .slice(0, count)
      .map(({ source, text }) => ({ source, text, ...(isGlance && { isOfAll: true }) }));
  }

  private async index(
    agent: string,
    sources: readonly Source[],
    embedder?: Embedder,
  ): Promise<readonly IndexedPassage[]> {
    const key = JSON.stringify([agent, embedder?.id]);
    const index = obtain(this.indexes, agent, () => new PassageIndex(key, this.options.cacheFolder));
    // A search returns all of a small KB, so that needs no vectors.
    const update = {
      sources,
      embedder,
      embedsAbove: PASSAGES,
      warn: (text: string) => warn(this.options, text),
    };
    return (await index.update(update)).passages;
  }

  private loadedFor(agent: string): Promise<Loaded> {
    const load = (): Promise<Loaded> => this.load(agent);
    const loaded =
      this.loaded.get(agent)?.then((old) => (old.expires > Date.now() ? old : load()), load) ?? load();
    this.loaded.set(agent, loaded);
    return loaded;
  }

  private async load(agent: string): Promise<Loaded> {
    const bases = this.knowledge.bases.filter((each) => each.agent === agent);
    const urls = bases.flatMap((base) => base.urls);
    const pages = await Promise.all(urls.map(async (url) => await this.extras.readPage?.(url, this.options)));
    const documents = [...bases.flatMap((base) => base.documents), ...pages.flatMap((page) => page ?? [])];
    const sources = documents.map((document) => {
      const digest = hash("sha256", JSON.stringify(document));
      return { name: digest, version: digest, read: async () => [document] };
    });
    const lifetime =
      pages.length === 0 ? Infinity : RELOAD_MS[pages.includes(undefined) ? "incomplete" : "complete"];
    return { sources, expires: Date.now() + lifetime };
  }
}
