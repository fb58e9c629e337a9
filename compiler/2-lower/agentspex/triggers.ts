// oxlint-disable-next-line import/no-nodejs-modules -- It loads a library, and reads none of the user's files.
import { createRequire } from "node:module";
import * as z from "zod/mini";
import type * as cron from "../../../runtime/hosts/server/triggers/cron.js";
import type { Webhook } from "../../../runtime/hosts/server/triggers/signatures.js";
import { readFields } from "../../1-parse/fields.js";
import { map, optional, required, text } from "../../1-parse/schema.js";
import { parseEnvText } from "../../1-parse/template.js";
import { entriesIn, itemsOf, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import type { Trigger } from "../../3-ir/triggers.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { findSecrets } from "../../diagnostics/secrets.js";
import { didYouMean, nearest } from "../../diagnostics/suggest.js";
import type { Modules } from "./modules.js";

export const SCHEDULE = z.strictObject({
  schedule: required(text, 'A cron expression: minute, hour, day, month and weekday, as in "0 9 * * 1-5".'),
  timezone: optional(text, "Such as Europe/Oslo. The server's, if left out."),
});

const SIGNATURES = ["github", "stripe", "standard-webhooks"] as const satisfies Webhook["signature"][];

export const WEBHOOK = z.strictObject({
  input: optional(
    text,
    "The input that gets the body. It is untrusted, unless it is listed under `trusted`.",
  ),
  signature: required(
    z.enum(SIGNATURES, { error: "`github`, `stripe` or `standard-webhooks`" }),
    "How the sender signs: github, stripe or standard-webhooks.",
  ),
  secret: required(text, 'The environment variable that holds the signing secret, as in "${HOOK_SECRET}".'),
});

export const WEBHOOK_TRIGGER = z.strictObject({
  webhook: required(map, "Starts a run for each signed POST to /v1/workflows/NAME/webhook."),
});

export function lowerTriggers(
  node: YamlNode | undefined,
  workflow: Workflow,
  modules: Modules,
  report: Report,
): Trigger[] {
  const items = itemsOf(node);
  if (workflow.isEntry)
    return items.flatMap((item) => (isWebhook(item) ? lowerWebhook : lowerSchedule)(item, report) ?? []);
  // A file that another calls is not served, so they would never fire.
  if (items[0] && !modules.isEntryFile(workflow.file.path))
    report("value-invalid", items[0].span, "A file that another workflow calls cannot have triggers.", {
      help: "Move them to a workflow of their own, which calls this one.",
    });
  return [];
}

/** A misspelt key counts too. */
function isWebhook(item: YamlNode): boolean {
  return entriesIn(item).some(({ key }) => key.text === "webhook" || nearest(key.text, ["webhook"]));
}

function lowerWebhook(item: YamlNode, report: Report): Trigger | undefined {
  const { webhook } = readFields(item, WEBHOOK_TRIGGER, "a trigger", report);
  const { input, signature: scheme, secret: written } = readFields(webhook, WEBHOOK, "a webhook", report);
  const signature = SIGNATURES.find((name) => name === scheme?.text);
  const secret = written && variableIn(written, report);
  if (!webhook || !signature || !secret) return undefined;
  return {
    kind: "webhook",
    span: (input ?? webhook).span,
    webhook: { signature, secret, input: input?.text },
  };
}

function variableIn({ text: written, span }: YamlScalar, report: Report): string | undefined {
  const [only, other] = parseEnvText(written);
  if (only?.kind === "env" && !only.fallback && !other) return only.name;
  // One that looks like a secret is reported as that.
  if (!findSecrets(span.file.text).some(([start]) => start >= span.start && start < span.end))
    report("value-invalid", span, "`secret` must be one environment variable, with no default.", {
      help: 'Write it as in "${HOOK_SECRET}", and set that for the server.',
    });
  return undefined;
}

function lowerSchedule(item: YamlNode, report: Report): Trigger | undefined {
  const { schedule, timezone } = readFields(item, SCHEDULE, "a trigger", report);
  if (timezone) checkZone(timezone, report);
  if (!schedule) return undefined;
  // It is built apart, since few programs need it.
  const { problemWithCron }: typeof cron = createRequire(import.meta.url)("#cron");
  const written = schedule.text.trim().replace(/\s+/g, " ");
  const problem = problemWithCron(written);
  if (problem !== undefined)
    report("value-invalid", schedule.span, `This schedule cannot be used: ${problem}.`, {
      help: 'Write the minute, hour, day, month and weekday, as in "0 9 * * 1-5" for 9:00 on weekdays.',
    });
  return { kind: "schedule", span: schedule.span, schedule: { cron: written, timezone: timezone?.text } };
}

function checkZone({ text: timeZone, span }: YamlScalar, report: Report): void {
  try {
    new Intl.DateTimeFormat("en-US", { timeZone }).resolvedOptions();
  } catch {
    const zones = Intl.supportedValuesOf("timeZone");
    const city = `/${timeZone.toLowerCase()}`;
    const meant = zones.find((zone) => zone.toLowerCase().endsWith(city)) ?? nearest(timeZone, zones);
    const help = "Name it by its region and city, as in Europe/Oslo, or write UTC.";
    report(
      "value-invalid",
      span,
      `There is no time zone \`${timeZone}\`.`,
      meant ? didYouMean(meant) : { help },
    );
  }
}
