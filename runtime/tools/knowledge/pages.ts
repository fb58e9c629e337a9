import { messageOf, type Passage } from "../../core/index.js";
import type { ToolboxOptions } from "../toolbox.js";
import { fetchPage } from "../web/download.js";
import { Cache } from "./cache.js";
import { documentsIn } from "./documents.js";
import { readPdf } from "./installed-pdf.js";

const FRESH_MS = 24 * 3600 * 1000;
const TIMEOUT_MS = 15_000;

/** A page's text, at most a day old. If it cannot be fetched, an older copy is used, if there is one. */
export async function readPage(url: string, options: ToolboxOptions): Promise<Passage[] | undefined> {
  const cache = new Cache<{ at: number; documents: Passage[] }>(options.cacheFolder);
  const cached = await cache.read(url);
  if (cached && Date.now() - cached.at < FRESH_MS) return cached.documents;
  try {
    // The author chose this host, so it may be a private one. A redirect to another is guarded as usual.
    const allowedHosts = [...(options.allowedHosts ?? []), new URL(url).host];
    const caller = { options: { env: options.env, allowedHosts }, signal: AbortSignal.timeout(TIMEOUT_MS) };
    const { bytes, extension } = await fetchPage(url, caller);
    const documents = await documentsIn(url, extension, bytes, readPdf);
    return (await cache.write(url, { at: Date.now(), documents })).documents;
  } catch (error) {
    options.notify(
      `warning: ${url} cannot be read${cached ? ", so an older copy is used" : ""}: ${messageOf(error)}`,
    );
    return cached?.documents;
  }
}
