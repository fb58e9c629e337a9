/** Reads the manual that is installed with spexc. */

import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE } from "./package.js";

/** A heading and all up to the next one. A code fence is passed over whole, since a comment in it starts as a heading does. */
const SECTION = /^#+ (.*)\n(?:```[^]*?^```\n|(?!#+ ).*\n)*/gm;
const PAGE_ROW = /^\| (\[.*?\]\(.*?\)) \| (.*) \|$/;

/** Without the padding of tables, which only costs tokens. */
function readPage(path: string): string {
  return readFileSync(join(PACKAGE, path), "utf8")
    .replaceAll("\r\n", "\n")
    .replace(/^\|.*/gm, (row) => row.replace(/ {2,}/g, " ").replace(/-{4,}/g, "---"));
}

/** Sections of a page by their headings, with each link's text in place of the link. */
export function excerpt(page: string, ...headings: string[]): string {
  const sections = [...readPage(`docs/${page}.md`).matchAll(SECTION)];
  return headings
    .map((heading) => {
      const found = sections.find(([, title]) => title === heading);
      if (!found) throw new Error(`docs/${page}.md has no section "${heading}"`);
      return found[0].trim();
    })
    .join("\n\n")
    .replace(/\[([^\]\n]+)\]\([\w./-]*(?:\.md|#)[\w#-]*\)/g, "$1");
}

/** The README's tables of pages, as lists under headings. */
export function pageIndex(): string {
  const rows = readPage("README.md").split("## Documentation")[1]?.split("\n") ?? [];
  return rows
    .flatMap((row) => {
      const [, link, topic] = PAGE_ROW.exec(row) ?? [];
      const [, group] = /^\| (\w+) \| Topic \|$/.exec(row) ?? [];
      return group ? `\n## ${group}\n` : link?.includes("(docs/") ? `- ${link}: ${topic}` : [];
    })
    .join("\n")
    .trim();
}

/** In the format of llmstxt.org. */
export function llmsText(): string {
  const [title, summary = ""] = readPage("README.md").split("\n\n");
  return `${title}\n\n> ${summary.replaceAll("\n", " ")}\n\n${pageIndex()}\n`;
}

/** Replaces `docs` in a folder with the manual's pages. */
export function copyManual(folder: string): void {
  const docs = join(folder, "docs");
  rmSync(docs, { recursive: true, force: true });
  cpSync(join(PACKAGE, "docs"), docs, { recursive: true, filter: (path) => !path.endsWith("images") });
}
