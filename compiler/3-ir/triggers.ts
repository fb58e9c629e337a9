import type { Schedule } from "../../runtime/hosts/server/triggers/cron.js";
import type { Webhook } from "../../runtime/hosts/server/triggers/signatures.js";
import type { Span } from "../1-parse/source.js";

/** What starts a workflow's runs under `spexc serve`. The emitted code has none of it. */
export type Trigger =
  | { readonly kind: "schedule"; readonly span: Span; readonly schedule: Schedule }
  /** Its span is that of its input's name, if it has one. */
  | { readonly kind: "webhook"; readonly span: Span; readonly webhook: Webhook };
