import type { Schedule } from "../../runtime/hosts/server/triggers/cron.js";
import type { Span } from "../1-parse/source.js";

/** What starts a workflow's runs under `spexc serve`. The emitted code has none of it. */
export type Trigger = { readonly span: Span } & { readonly kind: "schedule"; readonly schedule: Schedule };
