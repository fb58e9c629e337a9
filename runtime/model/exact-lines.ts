import { exactJson } from "../core/index.js";

/** Matches neither an event's id nor the address that a legacy MCP server sends for messages. */
const JSON_LINES = /^(?:data:)?[ \t]*[-\d"[\]{},:N][^\r\n]*/gm;

/** Applies `exactJson` to a stream of JSON, or of server-sent events that hold it, for a library that would round long integers. */
export async function* exactLines(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  // Latin-1 keeps each byte as it is, so a character that is split between chunks is not damaged.
  const exact = (lines: string): Buffer => Buffer.from(lines.replace(JSON_LINES, exactJson), "latin1");
  let rest = "";
  for await (const chunk of chunks) {
    const text = Buffer.from(chunk).toString("latin1");
    const end = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
    if (end > 0) yield exact(rest + text.slice(0, end));
    rest = end > 0 ? text.slice(end) : rest + text;
  }
  if (rest !== "") yield exact(rest);
}
