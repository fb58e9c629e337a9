import { createRequire } from "node:module";
import { dirname } from "node:path";
import { messageOf } from "../../../runtime/core/index.js";
import type { Knowledge } from "../../../runtime/tools/knowledge/index.js";
import type { Chatbot } from "../../3-ir/chatbot/index.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import type * as reader from "../bundle/documents.js";

/** What each KB agent knows. Files are read now, so that the bundle needs neither them nor a PDF reader. */
export async function knowledgeOf({ agents, file }: Chatbot, report: Report): Promise<Knowledge["bases"]> {
  const bases = [];
  for (const agent of agents.values()) {
    if (agent.kind !== "kb") continue;
    const documents = agent.faq.map(({ question, answer }) => ({
      source: `FAQ “${question}”`,
      text: `${question}\n${answer}`,
    }));
    for (const { location, span } of agent.sources.filter(({ kind }) => kind === "path")) {
      // It is built apart, since it is large and few programs need it.
      const { documentsAt }: typeof reader = createRequire(import.meta.url)("#documents");
      const read = await documentsAt(dirname(file.path), location).catch((error: unknown) => {
        report("source-unreadable", span, `The knowledge cannot be read: ${messageOf(error)}.`);
      });
      for (const document of read ?? []) documents.push(document);
    }
    bases.push({
      agent: agent.name,
      documents,
      urls: agent.sources.flatMap(({ kind, location }) => (kind === "url" ? location : [])),
    });
  }
  return bases;
}
