/** The tokens that give less than `SPEXC_TOKEN` does. */

import type { Env } from "../../files/env.js";
import { UsageError } from "../exit.js";
import { checkToken, TOKEN_VARIABLE } from "./guard.js";
import type { Scope } from "./served.js";

export const METRICS_VARIABLE = "SPEXC_METRICS_TOKEN";

export interface LimitedToken {
  readonly token: string;
  readonly scope: Scope;
  /** It reads the metrics of every program, and not only those of its scope. */
  readonly readsAllMetrics?: boolean;
}

/** A variable that holds a token, and the programs that it is for. */
export type Grant = readonly [variable: string, programs: readonly string[]];

/** Throws a `UsageError` for a token that is missing or weak, or that would give more or less than it seems to. */
export function readTokens(env: Env, grants: readonly Grant[], served: readonly string[]): LimitedToken[] {
  const variables = new Map([[env[TOKEN_VARIABLE], TOKEN_VARIABLE]]);
  const read = (variable: string): string => {
    const token = env[variable];
    if (token === undefined) throw new UsageError(`set ${variable} to a token, in the environment or .env`);
    if (env[TOKEN_VARIABLE] === undefined)
      throw new UsageError(
        `${variable} limits nobody while callers need no token, so set ${TOKEN_VARIABLE} too`,
      );
    checkToken(variable, token);
    const other = variables.get(token);
    if (other === variable)
      throw new UsageError(`${variable} cannot be limited twice, nor if it is ${TOKEN_VARIABLE}`);
    if (other) throw new UsageError(`${variable} and ${other} hold the same token`);
    variables.set(token, variable);
    return token;
  };
  const tokens = grants.map(([variable, programs]): LimitedToken => {
    const unknown = programs.find((name) => !served.includes(name));
    if (unknown !== undefined)
      throw new UsageError(
        `${variable} is for "${unknown}", which is not served. There are: ${served.join(", ")}`,
      );
    return { token: read(variable), scope: new Set(programs) };
  });
  if (env[METRICS_VARIABLE] !== undefined)
    tokens.push({ token: read(METRICS_VARIABLE), scope: new Set(), readsAllMetrics: true });
  return tokens;
}
