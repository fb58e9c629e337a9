import type { Call, Family } from "../define.js";
import { Embeddings } from "../knowledge/embeddings.js";
import { Folders } from "../knowledge/folders.js";
import { bestPassages } from "../knowledge/ranking.js";
import { PAID_TOOLS } from "../paid.js";
import { requireBetween } from "../ranges.js";
import { warn } from "../toolbox.js";

const MOST_NOTES = 3;

export const tools: Family = {
  search_documents: {
    description:
      "Find the passages that best answer a query, in the text, Markdown, HTML, PDF and CSV files below a folder. Each names its source.",
    parameters: { limit: "The most passages (default 5)" },
    async run({ directory, query, limit = 5 }, call) {
      requireBetween("limit", limit, 1, 100);
      if (query.trim() === "") throw new Error("the query is empty");
      const embedder = call.once(openEmbeddings)?.embedder(call.signal);
      try {
        const { passages, problems } = await call.once(openFolders).contentsOf(directory, call, embedder);
        const notes = problems.slice(0, MOST_NOTES);
        if (problems.length > MOST_NOTES) notes.push(`In all, ${problems.length} files were not searched`);
        if (passages.length === 0)
          throw new Error([`${directory} has no documents to search`, ...notes].join(". "));
        // A model reads the notes, but a program may not.
        if (call.fullOutput) notes.forEach(call.once(warningOnce));
        const [vector] = (await embedder?.embed([query])) ?? [];
        return { passages: bestPassages(passages, query, limit, vector), notes };
      } finally {
        call.charge(embedder?.usage());
      }
    },
  },
};

function warningOnce(options: Call["options"]): (message: string) => void {
  const given = new Set<string>();
  return (message) => {
    if (!given.has(message)) warn(options, message);
    given.add(message);
  };
}

function openFolders(): Folders {
  return new Folders();
}

function openEmbeddings(options: Call["options"]): Embeddings | undefined {
  const target = PAID_TOOLS.search_documents(options.env);
  return target && new Embeddings({ model: [target.model], headers: {} }, options);
}
