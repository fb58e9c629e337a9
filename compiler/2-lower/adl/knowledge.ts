import { dirname, extname, isAbsolute, relative, resolve, sep } from "node:path";
import { DOCUMENT_EXTENSIONS } from "../../../runtime/tools/knowledge/extensions.js";
import { readFields, type Fields } from "../../1-parse/fields.js";
import type { Named } from "../../1-parse/source.js";
import { itemsOf, namesIn } from "../../1-parse/yaml.js";
import type { KbAgent } from "../../3-ir/chatbot/index.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { quoteAll } from "../../diagnostics/suggest.js";
import { ancestorsOf } from "../../support/paths.js";
import { isHttpUrl } from "../../support/urls.js";
import { FAQ, type AGENTS } from "./schema.js";
import type { Directory, Scope } from "./scope.js";
import { lowerProse } from "./template.js";

const READABLE = DOCUMENT_EXTENSIONS.map((extension) => `.${extension}`);

export function lowerKnowledge(
  scope: Scope,
  fields: Fields<typeof AGENTS.kb>,
): Pick<KbAgent, "faq" | "sources"> {
  const { agent, report } = scope;
  const written = [fields.sources, fields.web, fields.file].flatMap(namesIn);
  if (written.length === 0 && itemsOf(fields.faq).length === 0) {
    report("source-skipped", agent.span, `\`${agent.name}\` has nothing to answer from.`, {
      help: "Give it `faq` or `sources`.",
    });
  }
  return {
    faq: itemsOf(fields.faq).flatMap((item) => {
      const { q, a } = readFields(item, FAQ, "an entry of `faq`", report);
      return q && a ? [{ question: q.text.trim(), answer: lowerProse(scope, a).trim() }] : [];
    }),
    sources: written.flatMap((each) =>
      /^[a-z][\w+.-]+:\/\//i.test(each.name) ? lowerUrl(each, report) : lowerPath(each, scope.directory),
    ),
  };
}

function lowerUrl({ name, span }: Named, report: Report): KbAgent["sources"] {
  if (isHttpUrl(name)) return [{ kind: "url", location: name, span }];
  report("source-skipped", span, "This is not an http or https URL, so it is left out.");
  return [];
}

/** The original starts from the current folder. The program's ancestors find the same files from anywhere. */
function lowerPath({ name, span }: Named, { sources, report }: Directory): KbAgent["sources"] {
  const home = dirname(span.file.path);
  const portable = name.replaceAll("\\", "/");
  const exists = (path: string): boolean =>
    sources.hasFolder(path) || sources.pathsIn(dirname(path)).includes(path);
  const candidates = ancestorsOf(home).map((folder) => resolve(folder, portable));
  const found = candidates.find(exists);
  if (found === undefined) {
    const missing = `There is no file or folder \`${name}\`.`;
    // As a warning, this would build a bot that knows the file on macOS and not on Linux.
    const correction = candidates.map((path) => sources.spellings.correction(name, path)).find(Boolean);
    if (correction) report("file-unreadable", span, missing, correction);
    else
      report("source-skipped", span, missing, {
        help: "It was looked for from this file's folder, and from those above it.",
      });
  } else if (!sources.hasFolder(found) && !READABLE.includes(extname(found).toLowerCase())) {
    report("source-skipped", span, `Nothing can be read from \`${name}\`, so it is left out.`, {
      help: `A source is a URL, a folder with files in it, or a file that ends in one of ${quoteAll(READABLE)}.`,
    });
    return [];
  }
  const location = isAbsolute(portable) ? portable : relative(home, found ?? resolve(home, portable)) || ".";
  return [{ kind: "path", location: location.replaceAll(sep, "/"), span }];
}
