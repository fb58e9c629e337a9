/** How services sign their webhooks. Each uses HMAC-SHA256 on the raw body. */

import { createHmac, hash } from "node:crypto";
import { isMap, type Value } from "../../../core/index.js";
import { isSameSecret, type ReadHeader } from "../guard.js";

const TOLERANCE_SECONDS = 300;

export interface Delivery {
  readonly header: ReadHeader;
  readonly body: Buffer;
}

/** What a request says about its own signing. */
interface Claim {
  /** Several, while the sender changes its secret. */
  readonly signatures: readonly string[];
  /** Signed before the body. */
  readonly prefix: string;
  /** When it was signed, in seconds since 1970. */
  readonly time?: string;
}

export interface Scheme {
  /** The headers that it needs. */
  readonly headers: readonly string[];
  readonly encoding: "hex" | "base64";
  /** Empty if the secret has the wrong form. */
  keyOf(secret: string): Buffer;
  claimOf(header: ReadHeader): Claim;
  /** The same for a repeated delivery. It rests only on what is signed, so a captured request cannot be made new. */
  idOf(delivery: Delivery, payload: Value): string;
  /** A later event may have the same id. */
  readonly idMayRecur?: boolean;
  /** The JSON text of a body. */
  unwrap?(text: string): string;
  /** Whether the service only tests the address. */
  isPing?(payload: Value): boolean;
}

export interface Webhook {
  readonly signature: "github" | "stripe" | "standard-webhooks";
  /** The name of an environment variable. */
  readonly secret: string;
  /** The input that gets the body. */
  readonly input?: string;
}

export const SCHEMES: Readonly<Record<Webhook["signature"], Scheme>> = {
  github: {
    headers: ["X-Hub-Signature-256"],
    encoding: "hex",
    keyOf: (secret) => Buffer.from(secret),
    claimOf: (header) => ({
      signatures: valuesIn(header("x-hub-signature-256"), ",", "sha256="),
      prefix: "",
    }),
    // X-GitHub-Delivery is not signed.
    idOf: ({ body }) => hash("sha256", body),
    idMayRecur: true,
    // A form is what GitHub sends by default.
    unwrap: (text) => (text.startsWith("payload=") ? (new URLSearchParams(text).get("payload") ?? "") : text),
    isPing: (payload) => isMap(payload) && "zen" in payload && "hook_id" in payload,
  },
  stripe: {
    headers: ["Stripe-Signature"],
    encoding: "hex",
    keyOf: (secret) => Buffer.from(secret),
    claimOf(header) {
      const written = header("stripe-signature");
      const [time = ""] = valuesIn(written, ",", "t=");
      return { signatures: valuesIn(written, ",", "v1="), prefix: `${time}.`, time };
    },
    // A retry has the event's id, but other fields may have changed.
    idOf: ({ body }, payload) =>
      isMap(payload) && typeof payload["id"] === "string" ? payload["id"] : hash("sha256", body),
  },
  "standard-webhooks": {
    headers: ["webhook-id", "webhook-timestamp", "webhook-signature"],
    encoding: "base64",
    keyOf: (secret) => Buffer.from(/^(?:whsec_)?([A-Za-z\d+/]*)=*$/.exec(secret)?.[1] ?? "", "base64"),
    claimOf(header) {
      const time = header("webhook-timestamp") ?? "";
      const signatures = valuesIn(header("webhook-signature"), " ", "v1,");
      return { signatures, prefix: `${header("webhook-id")}.${time}.`, time };
    },
    idOf: ({ header }) => header("webhook-id") ?? "",
  },
};

/** Why a delivery is not to be believed, if it is not. */
export function problemWithSignature(
  scheme: Scheme,
  key: Buffer,
  { header, body }: Delivery,
): string | undefined {
  const missing = scheme.headers.find((name) => !header(name));
  if (missing !== undefined) return `the request has no ${missing} header`;
  const { signatures, prefix, time } = scheme.claimOf(header);
  const expected = createHmac("sha256", key).update(prefix).update(body).digest(scheme.encoding);
  if (!signatures.some((given) => isSameSecret(given, expected)))
    return "the signature does not match the body and the secret";
  const isRecent =
    time === undefined ||
    (/^\d+$/.test(time) && Math.abs(Date.now() / 1000 - Number(time)) <= TOLERANCE_SECONDS);
  return isRecent ? undefined : `the signature's time is over ${TOLERANCE_SECONDS} seconds from the server's`;
}

/** The items of a header's list that have a prefix, without it. */
function valuesIn(list: string | undefined, separator: string, prefix: string): string[] {
  const items = list?.split(separator).map((item) => item.trim()) ?? [];
  return items.filter((item) => item.startsWith(prefix)).map((item) => item.slice(prefix.length));
}
