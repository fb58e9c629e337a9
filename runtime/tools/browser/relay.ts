import { STATUS_CODES } from "node:http";
import type { Browser } from "playwright-core";
import { messageOf } from "../../core/index.js";
import { guardedExchange } from "../net/guarded.js";
import type { Caller } from "../net/http.js";

/** These describe a body as it crossed the wire, and the browser is given it unpacked. */
const WIRE_HEADERS = new Set(["content-encoding", "content-length", "transfer-encoding"]);

export interface Traffic {
  /** How many requests there have been. */
  started: number;
  /** How many of them are under way. */
  pending: number;
  /** Why each request failed, since this was last emptied. */
  readonly failures: { reason: string; isPage: boolean }[];
}

/**
 * Makes the browser's requests for it, through the guard. The browser has no network of its own, so what is not
 * relayed goes nowhere. Playwright's routes will not do, since they let redirects pass unseen.
 */
export async function relayRequests(browser: Browser, caller: Caller): Promise<Traffic> {
  const traffic: Traffic = { started: 0, pending: 0, failures: [] };
  const devtools = await browser.newBrowserCDPSession();
  devtools.on("Fetch.requestPaused", ({ requestId, request, resourceType }) => {
    const relay = async (): Promise<void> => {
      const { url, method, headers, postDataEntries: parts } = request;
      const body =
        parts && Buffer.concat(parts.map(({ bytes }) => Buffer.from(bytes ?? unsendable(), "base64")));
      const response = await guardedExchange({ url: new URL(url), method, headers, body }, caller);
      const answer = {
        requestId,
        responseCode: response.status,
        responsePhrase: STATUS_CODES[response.status] ?? "Unknown",
        responseHeaders: Object.entries(response.headers)
          .filter(([name]) => !WIRE_HEADERS.has(name))
          .flatMap(([name, values = []]) => [values].flat().map((value) => ({ name, value }))),
        body: response.body.toString("base64"),
      };
      await devtools.send("Fetch.fulfillRequest", answer).catch(pageIsGone);
    };
    traffic.started++;
    traffic.pending++;
    void relay()
      .catch(async (error: unknown) => {
        traffic.failures.push({ reason: messageOf(error), isPage: resourceType === "Document" });
        await devtools.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }).catch(pageIsGone);
      })
      .finally(() => traffic.pending--);
  });
  await devtools.send("Fetch.enable");
  return traffic;
}

function unsendable(): never {
  throw new Error("the browser cannot upload files");
}

function pageIsGone(): void {}
