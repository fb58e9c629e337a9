import { CHAT } from "./chat/index.js";
import type { Protocol } from "./protocol.js";
import { RESPONSES } from "./responses/index.js";

/** The names by which a provider's quirks and `SPEXC_MODELS` choose a protocol. */
export const PROTOCOL_NAMES = ["chat", "responses"] as const;

export type ProtocolName = (typeof PROTOCOL_NAMES)[number];

export const PROTOCOLS: Readonly<Record<ProtocolName, Protocol>> = { chat: CHAT, responses: RESPONSES };
