import type { Agent, AgentOptions } from "node:http";
import type { HttpsProxyAgent } from "https-proxy-agent";
import type { Env } from "../files/env.js";

/** A proxy setting that cannot be used. Its message holds no password. */
export class ProxyError extends Error {}

export interface Proxy {
  /** The variable that names it. */
  readonly variable: string;
  readonly url: URL;
}

export function isLocal({ hostname }: URL): boolean {
  return ["localhost", "127.0.0.1", "[::1]"].includes(hostname);
}

/** The proxy for this address, by the variables as curl reads them. `env` comes before the process's own. */
export function proxyFor(url: URL, env: Env): Proxy | undefined {
  if (isLocal(url)) return undefined;
  const setting = (...names: string[]): { variable: string; value: string } | undefined =>
    names
      .flatMap((name) =>
        [process.env, env].flatMap((source) => [name, name.toUpperCase()].filter((each) => source[each])),
      )
      .map((variable) => ({ variable, value: unquoted(env[variable] ?? process.env[variable] ?? "") }))
      .find(({ value }) => value !== "");
  const named = setting(isSecure(url) ? "https_proxy" : "http_proxy", "all_proxy");
  if (!named) return undefined;
  const exempt = (setting("no_proxy")?.value ?? "").toLowerCase().split(/[\s,;|]+/);
  if (exempt.some((entry) => entry !== "" && covers(entry, url))) return undefined;
  return { variable: named.variable, url: proxyUrl(named.variable, named.value) };
}

/** Sends requests through the proxy. A tunnel is opened with `CONNECT`; without one the proxy is given the request. */
export async function proxyAgent(
  { variable, url }: Proxy,
  isTunnel: boolean,
  options: AgentOptions = {},
): Promise<Agent> {
  // Under `DEBUG=*`, the agents would print each request, with its key.
  (await import("debug")).default.log = (): void => {};
  const agent: Agent & Pick<HttpsProxyAgent<string>, "connect"> = isTunnel
    ? new (await import("https-proxy-agent")).HttpsProxyAgent(url, options)
    : new (await import("http-proxy-agent")).HttpProxyAgent(url, options);
  const subject = `the proxy ${url.host} (${variable})`;
  const connect = agent.connect.bind(agent);
  // The libraries report a proxy's failure as if it were the server's.
  agent.connect = async (request, target) => {
    let status = 200;
    request.once("proxyConnect", ({ statusCode = 200 }: { statusCode?: number }) => (status = statusCode));
    const socket = await connect(request, target).catch((error: Error) => {
      throw Object.assign(error, { message: `${subject} cannot be reached: ${error.message}` });
    });
    if (status === 200) return socket;
    const refusal = `${subject} answered ${status}${status === 407 ? ": it wants another user name or password" : ""}`;
    throw status < 500 ? new ProxyError(refusal) : new Error(refusal);
  };
  return agent;
}

export function isSecure({ protocol }: URL): boolean {
  return protocol === "https:" || protocol === "wss:";
}

/** Windows' `set` and Docker's `--env-file` keep the quotes around a value. */
function unquoted(value: string): string {
  return value.trim().replace(/^(["'])(.*)\1$/, "$2");
}

/** The credentials end at the last `@`, since people seldom percent-encode a password. */
function proxyUrl(variable: string, value: string): URL {
  const [, scheme = "http", user = "", password = "", host = ""] =
    /^(?:([a-z][a-z\d+]*):\/\/)?(?:([^:]*)(?::(.*))?@)?([^@]*)$/is.exec(value) ?? [];
  if (!/^https?$/i.test(scheme))
    throw new ProxyError(
      `${variable} names a ${scheme} proxy, but only http and https proxies are supported. Set HTTPS_PROXY and HTTP_PROXY to one of those, or list the host in NO_PROXY`,
    );
  const address = `${scheme}://${host}`;
  if (!URL.canParse(address) || !/^[^/]+\/*$/.test(host))
    throw new ProxyError(
      `${variable} is not a proxy's address. Write it as http://HOST:PORT or http://USER:PASSWORD@HOST:PORT`,
    );
  const { unescape } = process.getBuiltinModule("node:querystring");
  return Object.assign(new URL(address), {
    username: encodeURIComponent(unescape(user)),
    password: encodeURIComponent(unescape(password)),
  });
}

/** Whether an entry of `NO_PROXY` matches: a domain with its subdomains, an address or a range, with or without a port. */
function covers(entry: string, url: URL): boolean {
  const { BlockList, isIP } = process.getBuiltinModule("node:net");
  const host = url.hostname.replace(/^\[|\]$|\.$/g, "");
  if (entry === "<local>") return !/[.:]/.test(host);
  const [, written = "", bits, port] =
    /^(?:\w+:\/\/)?\[?([^[\]]*?)\]?(?:\/(\d+))?(?:(?<=\]|^(?:\w+:\/\/)?[^:]*):(\d+))?\/?$/.exec(entry) ?? [];
  if (port && port !== (url.port || (isSecure(url) ? "443" : "80"))) return false;
  if (isIP(written)) {
    const [family, size] = isIP(written) === 6 ? (["ipv6", 128] as const) : (["ipv4", 32] as const);
    const range = new BlockList();
    range.addSubnet(written, Math.min(Number(bits ?? size), size), family);
    return range.check(host, isIP(host) === 6 ? "ipv6" : "ipv4");
  }
  const domain = written
    .replace(/^\*?\.|\.$/g, "")
    .replace(/[^\w*-]/g, "\\$&")
    .replaceAll("*", ".*");
  return new RegExp(`${isIP(host) ? "^" : "(^|\\.)"}${domain}$`).test(host);
}
