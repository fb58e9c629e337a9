import { readdirSync, readFileSync, statSync } from "node:fs";
import { extname, posix, resolve } from "node:path";
import type { Passage } from "../../../runtime/core/index.js";
import { documentsIn } from "../../../runtime/tools/knowledge/documents.js";
import { DOCUMENT_EXTENSIONS } from "../../../runtime/tools/knowledge/extensions.js";
import { pagesOfPdf } from "../../../runtime/tools/web/pdf.js";

const MOST_MEGABYTES = 100;

/** The text of a file, or of the files under a folder. Hidden files are left out, and so are links to folders. */
export async function documentsAt(folder: string, location: string): Promise<Passage[]> {
  const documents: Passage[][] = [];
  for (const source of filesAt(folder, posix.normalize(location))) {
    const extension = extname(source).slice(1).toLowerCase();
    if (!DOCUMENT_EXTENSIONS.includes(extension)) continue;
    if (statSync(resolve(folder, source)).size > MOST_MEGABYTES * 2 ** 20)
      throw new Error(`${source} is larger than ${MOST_MEGABYTES} MB`);
    documents.push(await documentsIn(source, extension, readFileSync(resolve(folder, source)), pagesOfPdf));
  }
  return documents.flat();
}

function filesAt(folder: string, location: string): string[] {
  const found = statSync(resolve(folder, location), { throwIfNoEntry: false });
  if (!found?.isDirectory()) return found ? [location] : [];
  return readdirSync(resolve(folder, location), { withFileTypes: true })
    .filter(({ name }) => !name.startsWith("."))
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) =>
      entry.isDirectory()
        ? filesAt(folder, posix.join(location, entry.name))
        : posix.join(location, entry.name),
    );
}
