import { posix } from "node:path";
import { MIMEType } from "node:util";
import { messageOf } from "../../core/index.js";
import type { Call } from "../define.js";
import { download, webUrl } from "../net/guarded.js";
import type { Caller } from "../net/http.js";
import { saveAs } from "./files.js";

const MAX_URLS = 50;
const EXTENSIONS: Readonly<Record<string, string>> = {
  "text/html": "html",
  "application/xhtml+xml": "html",
  "application/pdf": "pdf",
  "application/json": "json",
  "text/plain": "txt",
  "image/png": "png",
  "image/jpeg": "jpg",
};

export type Saved = { url: string; handle?: string; error?: string };

/** A file has no headers, so text in a charset that only they name is turned into UTF-8. */
export async function fetchPage(url: string, caller: Caller): Promise<{ bytes: Buffer; extension: string }> {
  const { headers, body, url: final } = await download(webUrl(url), caller);
  const type = new MIMEType(
    /^[\w.+-]+\/[\w.+-]+\s*(;.*)?$/.exec(headers["content-type"] ?? "")?.[0] ?? "application/octet-stream",
  );
  const extension =
    EXTENSIONS[type.essence] ?? /^\.(\w{1,8})$/.exec(posix.extname(final.pathname))?.[1] ?? "bin";
  const charset = type.type === "text" ? type.params.get("charset") : null;
  if (!charset || /^utf-?8$/i.test(charset)) return { bytes: body, extension };
  const { decodeText } = await import("./html.js");
  // The byte order mark overrules a `<meta charset>` that is no longer true.
  return { bytes: Buffer.from(`\uFEFF${decodeText(body, charset)}`), extension };
}

export async function downloadAll(urls: readonly string[], folder: string, call: Call): Promise<Saved[]> {
  if (urls.length > MAX_URLS)
    throw new Error(`one call fetches at most ${MAX_URLS} URLs, not ${urls.length}`);
  const save = async (url: string): Promise<Saved> => {
    const { bytes, extension } = await fetchPage(url, call);
    return { url, handle: saveAs(call.workspace, { folder, name: url, extension }, bytes) };
  };
  return unlessAllFailed(
    await Promise.all(
      urls.map((url) => save(url).catch((error: unknown) => ({ url, error: messageOf(error) }))),
    ),
  );
}

/** A failed item is reported in the list, but if every item failed, so does the call. */
export function unlessAllFailed<Item extends { error?: string }>(items: Item[]): Item[] {
  if (items.length > 0 && items.every(({ error }) => error !== undefined))
    throw new Error([...new Set(items.map(({ error }) => error))].join("; "));
  return items;
}
