import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { expand } from "dotenv-expand";
import { runVariables } from "../../core/index.js";

export type Env = Readonly<Record<string, string | undefined>>;

/** The real environment, and under it `<program>.env` from beside the program, then `.env` from the current folder. */
export function loadEnv(programPath: string, runId: string): Env {
  const env: Record<string, string> = { ...definedIn(process.env), ...runVariables(runId) };
  for (const path of [programPath.replace(/(\.\w+)?$/, ".env"), ".env"].filter((each) => existsSync(each))) {
    const parsed = definedIn(parseEnv(readFileSync(path, "utf8").replace(/^\uFEFF/, "")));
    const { parsed: expanded } = expand({ parsed, processEnv: { ...env } });
    for (const [name, value] of Object.entries(expanded ?? {})) env[name] ??= value;
  }
  return env;
}

function definedIn(variables: object): Record<string, string> {
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => typeof value === "string"));
}
