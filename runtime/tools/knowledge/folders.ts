import { join, posix } from "node:path";
import { obtain, WORKSPACE } from "../../core/index.js";
import { CLUTTER } from "../../files/clutter.js";
import type { Place } from "../../sandbox/paths.js";
import type { Call } from "../define.js";
import { entriesBelow, pause } from "../search.js";
import { warn } from "../toolbox.js";
import { documentsIn } from "./documents.js";
import type { Embedder } from "./embeddings.js";
import { readPdf } from "./installed-pdf.js";
import { PassageIndex, type Contents } from "./passage-index.js";

const INDEXES = join(".spexc", "index");
/** Hidden files, and the pictures and styles that lie beside documents. */
const IGNORED = /(^|\/)\.|\.(png|jpe?g|gif|webp|svg|ico|woff2?|ttf|css)$/i;
/** How long a run goes on searching a read-only mount without looking for changes. */
const FRESH_MS = 10_000;

/** The indexes of mounts, which all runs share. */
const mountIndexes = new Map<string, PassageIndex>();

/** The passages of the folders that one run searches. */
export class Folders {
  private readonly own = new PassageIndex("");
  /** The last scan of each read-only folder. Searches that start together share it. */
  private readonly recent = new Map<
    string,
    { contents: Promise<Contents>; signal: AbortSignal; expires: number }
  >();

  async contentsOf(directory: string, call: Call, embedder?: Embedder): Promise<Contents> {
    const folder = call.workspace.place(directory);
    if (folder.isWritable) return await this.scan(folder, directory, call, embedder);
    const earlier = this.recent.get(folder.path);
    if (earlier && Date.now() < earlier.expires)
      return await earlier.contents.catch((error: unknown) => {
        // Only the search that began the scan was stopped.
        if (earlier.signal.aborted && !call.signal.aborted) return this.contentsOf(directory, call, embedder);
        throw error;
      });
    const contents = this.scan(folder, directory, call, embedder);
    const scan = { contents, signal: call.signal, expires: Infinity };
    this.recent.set(folder.path, scan);
    contents.then(
      () => (scan.expires = Date.now() + FRESH_MS),
      () => this.recent.delete(folder.path),
    );
    return await contents;
  }

  private async scan(folder: Place, directory: string, call: Call, embedder?: Embedder): Promise<Contents> {
    if (!folder.isMounted && call.workspace.kindOf(directory) === undefined)
      throw new Error(`the workspace has no folder ${directory}. Give it yours with --mount`);
    const prefix = `${folder.path}/`.slice(WORKSPACE.length + 1);
    const notes: string[] = [];
    const sources = (await entriesBelow(call, folder.path, notes))
      .filter(
        ({ path, kind }) => kind !== "other" && !IGNORED.test(path) && !CLUTTER.test(posix.basename(path)),
      )
      .map(({ path, stamp }) => ({
        name: prefix + path,
        version: stamp,
        read: () => read(prefix + path, call),
      }));
    const { passages, problems } = await this.indexOf(folder, call, embedder).update({
      sources,
      prefix,
      embedder,
      signal: call.signal,
      warn: (message) => warn(call.options, message),
    });
    return { passages, problems: [...notes, ...problems.map((each) => `Not searched: ${each}`)] };
  }

  /** The folders of a mount share an index, so a passage is paid for once whichever of them is searched. */
  private indexOf({ path, base, isMounted }: Place, { options }: Call, embedder?: Embedder): PassageIndex {
    if (!isMounted) return this.own;
    const key = JSON.stringify([base, path.split("/")[2], embedder?.id]);
    return obtain(mountIndexes, key, () => new PassageIndex(key, options.cacheFolder ?? INDEXES));
  }
}

async function read(name: string, call: Call): ReturnType<typeof documentsIn> {
  await pause(call);
  const extension = posix.extname(name).slice(1).toLowerCase();
  return await documentsIn(name, extension, call.workspace.read(name), readPdf);
}
