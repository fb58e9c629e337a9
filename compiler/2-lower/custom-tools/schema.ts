import * as z from "zod/mini";
import { list, map, names, optional, text } from "../../1-parse/schema.js";

export const MCP_SERVER = z.strictObject({
  command: optional(text, "The program that serves over standard input and output."),
  args: optional(list("arguments"), "The program's arguments."),
  env: optional(map, "The program's environment. It inherits little more than PATH and HOME."),
  cwd: optional(text, "Where the program starts, from this file's folder."),
  url: optional(text, "The address of a server that speaks HTTP."),
  headers: optional(map, "Sent with each request to the URL."),
  type: optional(
    z.enum(["stdio", "http", "streamable-http", "sse"], { error: "`stdio`, `http` or `sse`" }),
    "As other MCP clients write it. It may be left out.",
  ),
  tools: optional(names, "The server's tools to take. All of them, if left out."),
  prefix: optional(text, "Goes before the name of each of the server's tools."),
  timeout: optional(text, "How long a call may go without progress. 60 seconds if left out."),
  max_time: optional(text, "How long a call may take in all. An hour if left out."),
  max_result_length: optional(
    z.int({ error: "a whole number" }).check(z.positive({ error: "a number from 1 up" })),
    "The most characters in a result. 200,000 if left out.",
  ),
});
