import type { Env } from "../../files/env.js";
import { Secrets } from "../../journal/secrets.js";
import { printable } from "../display.js";
import { UsageError } from "../exit.js";
import type { Log } from "./served.js";

const FORMAT_VARIABLE = "SPEXC_LOG_FORMAT";

/** Text for a terminal, and otherwise JSON lines, which get collected and so leave out what may quote a customer. */
export function openLog(env: Env, output: { isTTY?: boolean; write(line: string): unknown }): Log {
  const secrets = new Secrets(env);
  const format = env[FORMAT_VARIABLE] || (output.isTTY ? "text" : "json");
  if (format === "text")
    return (message, { detail } = {}) =>
      void output.write(`${printable(secrets.mask(detail ? `${message}: ${detail}` : message))}\n`);
  if (format !== "json") throw new UsageError(`${FORMAT_VARIABLE} must be json or text`);
  return (line, fields) => {
    const [prefix = "", level = "info"] = /^(warning|error): /.exec(line) ?? [];
    const message = secrets.mask(line.slice(prefix.length));
    output.write(`${JSON.stringify({ time: new Date(), level, ...fields, detail: undefined, message })}\n`);
  };
}
