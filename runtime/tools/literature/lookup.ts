import { escapeText } from "../latex/repair.js";
import type { Caller } from "../net/http.js";
import { arxivIdIn, arxivPaper } from "./arxiv.js";
import { crossrefAbstract, crossrefBibtex, doiOfTitle } from "./crossref.js";
import { doiIn } from "./doi.js";
import { openAlexPaper, searchOpenAlex } from "./openalex.js";
import { isSameTitle, lettersOf, type Paper } from "./paper.js";

export interface Reference {
  readonly url: string;
  readonly title: string;
}

/** By the arXiv id or the DOI in the URL, else by the exact title. */
export async function findBibtex({ url, title }: Reference, caller: Caller): Promise<string | undefined> {
  const preprint = await preprintAt(url, caller);
  if (preprint) return bibtexOf(preprint);
  const doi = doiIn(url);
  const byDoi = doi && ((await crossrefBibtex(doi, caller)) ?? bibtexOf(await openAlexPaper(doi, caller)));
  if (byDoi || title.trim() === "") return byDoi;
  const titled = await doiOfTitle(title, caller);
  return (
    (titled && (await crossrefBibtex(titled, caller))) ?? bibtexOf((await papersTitled(title, caller))[0])
  );
}

export async function findAbstract({ url, title }: Reference, caller: Caller): Promise<string | undefined> {
  const preprint = await preprintAt(url, caller);
  if (preprint) return preprint.abstract;
  const doi = doiIn(url);
  const byDoi =
    doi && ((await crossrefAbstract(doi, caller)) ?? (await openAlexPaper(doi, caller))?.abstract);
  if (byDoi || title.trim() === "") return byDoi || undefined;
  return (await papersTitled(title, caller)).find(({ abstract }) => abstract !== "")?.abstract;
}

async function preprintAt(url: string, caller: Caller): Promise<Paper | undefined> {
  const id = arxivIdIn(url);
  return id === undefined ? undefined : arxivPaper(id, caller);
}

async function papersTitled(title: string, caller: Caller): Promise<Paper[]> {
  return (await searchOpenAlex(title, 10, caller)).filter((paper) => isSameTitle(paper.title, title));
}

function bibtexOf(paper: Paper | undefined): string | undefined {
  if (!paper) return undefined;
  const { title, authors, year, venue, url } = paper;
  const eprint = arxivIdIn(url);
  const key = [authors[0]?.split(" ").at(-1), year, title.split(" ").find((word) => word.length > 3)];
  const fields = {
    title: `{${escapeText(title)}}`,
    author: authors.map(escapeText).join(" and "),
    year,
    journal: eprint && venue.startsWith("arXiv") ? `arXiv preprint arXiv:${eprint}` : escapeText(venue),
    eprint,
    archivePrefix: eprint && "arXiv",
    url,
  };
  const lines = Object.entries(fields).flatMap(([name, value]) => (value ? `  ${name} = {${value}}` : []));
  const name = lettersOf(key.join("")).replace(/\W/g, "") || "paper";
  return `@${venue ? "article" : "misc"}{${name},\n${lines.join(",\n")}\n}`;
}
