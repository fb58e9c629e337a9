import { lookup } from "node:dns/promises";
import { isPublicAddress } from "./addresses.js";
import { exchange, isSuccess, redirectOf, type Caller, type HttpRequest, type HttpResponse } from "./http.js";
import { limiterOf } from "./limiter.js";

export const MAX_REDIRECTS = 10;
const BROWSER_PACE = { intervalMs: 0, concurrency: 6 };

/** Requests a URL that a model or a page chose. The addresses that are checked are the ones connected to. */
export async function guardedExchange(request: HttpRequest, caller: Caller): Promise<HttpResponse> {
  const { url } = request;
  requireWeb(url);
  const addresses = await lookup(url.hostname.replace(/^\[|\]$/g, ""), {
    all: true,
    order: "ipv4first",
  }).catch((error: unknown) => {
    throw new Error(`the host ${url.hostname} was not found`, { cause: error });
  });
  if (
    !addresses.every(({ address }) => isPublicAddress(address)) &&
    !isAllowed(url, caller.options.allowedHosts)
  )
    throw new Error(
      `${url.host} is a loopback or private address, which is refused. The user can allow it with --allow-host ${url.host}`,
    );
  return limiterOf(url, BROWSER_PACE).run(() => exchange(request, caller, addresses), caller.signal);
}

/** Gets a page, guarding each redirect too. Any status but success is an error. */
export async function download(start: URL, caller: Caller): Promise<HttpResponse> {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await guardedExchange({ url }, caller);
    if (isSuccess(response)) return response;
    const next = redirectOf(response);
    if (!next) throw new Error(`${url.host} answered with status ${response.status}`);
    url = next;
  }
  throw new Error(`${start.host} redirected more than ${MAX_REDIRECTS} times`);
}

export function webUrl(text: string): URL {
  if (!URL.canParse(text)) throw new Error(`"${text}" is not a full URL, such as https://example.org/page`);
  const url = new URL(text);
  requireWeb(url);
  return url;
}

function requireWeb({ protocol }: URL): void {
  if (protocol !== "http:" && protocol !== "https:")
    throw new Error(`only http: and https: URLs can be opened, not ${protocol}`);
}

function isAllowed({ hostname, port, protocol }: URL, allowedHosts: readonly string[] = []): boolean {
  const withPort = `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
  return allowedHosts.some((host) => [hostname, withPort].includes(host.toLowerCase()));
}
