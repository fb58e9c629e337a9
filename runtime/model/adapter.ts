import { messageOf, type ModelRequest } from "../core/index.js";
import { hashOf } from "./attempt.js";
import type { RequestFailure } from "./failures.js";
import { foreignFields } from "./kwargs.js";
import type { AskOptions, WarnOnce } from "./model.js";
import { prepare } from "./prepare.js";
import { loadMessages, protocolOf } from "./protocols/index.js";
import type { Fallback } from "./protocols/protocol.js";
import type { Route } from "./route.js";

type Change = Pick<Fallback, "quirks">;

const WITHOUT_MESSAGES = "it is asked over Chat Completions, with no cache and no thinking, since";

/** Learns what one server does not take, and asks it another way. */
export interface Adapter {
  /** Loads the Messages protocol, or else chooses Chat Completions. */
  load(options: AskOptions): Promise<void>;
  /** The route with the fallbacks chosen so far, and with a protocol that can send this request. */
  routeFor(request: ModelRequest): Route;
  /** Chooses a fallback for a field that the server has rejected, and returns the field. Each is tried once. */
  adapt(failure: RequestFailure, request: ModelRequest, used: Route): string | undefined;
}

export function adapterFor(first: Route): Adapter {
  const chosen = new Set<Change>();
  let loading: Promise<void> | undefined;

  function routeFor({ fields }: ModelRequest, changes: Iterable<Change> = chosen): Route {
    const quirks = { ...first.quirks };
    if (protocolOf(first).unsupportedFields.some((name) => (fields[name] ?? null) !== null))
      quirks.protocol = "chat";
    for (const change of changes) Object.assign(quirks, change.quirks);
    if (first.quirks.protocol === "messages" && quirks.protocol !== "messages") quirks.cache = "none";
    return { ...first, quirks };
  }

  return {
    routeFor,
    load: (options) =>
      (loading ??= loadMessages().catch((error: unknown) => {
        chosen.add({ quirks: { protocol: "chat" } });
        options.onWarning?.(`${WITHOUT_MESSAGES} ${messageOf(error)}`);
      })),
    adapt(failure, request, used) {
      const { serverText = "" } = failure.details;
      const hashFor = (route: Route): string =>
        hashOf(protocolOf(route).encode(prepare(request, route), route));
      const changesRequest = (fallback: Fallback): boolean =>
        hashFor(routeFor(request, new Set(chosen).add(fallback))) !== hashFor(used);
      const fallback = protocolOf(used)
        .fallbacks.filter(({ field, when }) =>
          typeof when === "function"
            ? when(failure, used)
            : failure.kind === "rejected" &&
              new RegExp(`\\b${field}\\b`).test(serverText) &&
              when.test(serverText),
        )
        .find(changesRequest);
      if (fallback) chosen.add(fallback);
      return fallback?.field;
    },
  };
}

export function withoutForeignFields(
  request: ModelRequest,
  options: AskOptions,
  warnOnce: WarnOnce,
): ModelRequest {
  const foreign = foreignFields(request);
  if (foreign.length === 0) return request;
  const message = `it is not sent the model_kwargs that were written for another provider: ${foreign.join(", ")}`;
  warnOnce(message, options);
  const fields = Object.entries(request.fields).filter(([name]) => !foreign.includes(name));
  return { ...request, fields: Object.fromEntries(fields) };
}
