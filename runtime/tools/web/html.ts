import sniffEncoding from "html-encoding-sniffer";
import { convert } from "html-to-text";
import { decode } from "../../files/encoding.js";
import { likeliestEncodingOf } from "../../files/guessed-encoding.js";

const HEADINGS = [1, 2, 3, 4, 5, 6].map((level) => ({
  selector: `h${level}`,
  options: { uppercase: false },
}));
const UNREAD = ["head", "title", "script", "style", "noscript", "template", "svg", "img", "[hidden]"];

/** Decodes as a browser does: by the byte order mark, the server's charset, the page's `<meta>`, or a guess. */
export function decodeText(bytes: Uint8Array, charset?: string): string {
  const defaultEncoding = likeliestEncodingOf(bytes);
  return decode(bytes, sniffEncoding(bytes, { transportLayerEncodingLabel: charset, defaultEncoding }));
}

/** The text of an HTML page, with its links, lists and tables. */
export function textOfHtml(bytes: Uint8Array): string {
  return convert(decodeText(bytes), {
    wordwrap: false,
    limits: { maxInputLength: Infinity, maxDepth: 500 },
    selectors: [
      ...HEADINGS,
      ...UNREAD.map((selector) => ({ selector, format: "skip" })),
      { selector: "a", options: { hideLinkHrefIfSameAsText: true } },
      {
        selector: "table",
        format: "dataTable",
        options: { uppercaseHeaderCells: false, maxColumnWidth: 1000 },
      },
    ],
  }).trim();
}
