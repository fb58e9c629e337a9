// An MCP server with no SDK, which sends whatever JSON text a test gives it, valid by the protocol or not.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/** `tools` is the text of the list. A tool gives its text under `results`, or else the text of its arguments. */
export function answerTo(message, { tools, results = {} }) {
  const { id, method, params } = JSON.parse(message);
  if (id === undefined) return undefined;
  const text = /"arguments":(.*),"_meta"/.exec(message)?.[1];
  const result = {
    initialize: JSON.stringify({
      protocolVersion: params?.protocolVersion,
      capabilities: {},
      serverInfo: { name: "raw", version: "1" },
    }),
    "tools/list": `{"tools":${tools}}`,
    "tools/call":
      results[params?.name] ?? JSON.stringify({ content: [{ type: "text", text: `got ${text}` }] }),
  }[method];
  return `{"jsonrpc":"2.0","id":${id},"result":${result}}`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const script = JSON.parse(readFileSync("raw.json", "utf8"));
  for await (const line of createInterface(process.stdin)) console.log(answerTo(line, script) ?? "");
}
