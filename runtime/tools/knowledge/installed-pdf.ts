import { installed } from "../installed.js";
import type { pagesOfPdf } from "../web/pdf.js";

/** The reader is too large for a bundle, so it comes from the installed package. */
export async function readPdf(source: string, bytes: Uint8Array): Promise<string[]> {
  const family = await installed<{ pagesOfPdf: typeof pagesOfPdf }>("documents")();
  return await family.pagesOfPdf(source, bytes);
}
