/** What a chatbot does when it needs a person: `hand_over` and `approvals`. */

import { HAND_OVER_SPEC } from "../../../runtime/core/index.js";
import { seconds } from "../../1-parse/durations.js";
import { readFields } from "../../1-parse/fields.js";
import { parseEnvText } from "../../1-parse/template.js";
import type { YamlNode, YamlScalar } from "../../1-parse/yaml.js";
import type { Approvals, HandOver } from "../../3-ir/chatbot/index.js";
import { typeOfTool } from "../../3-ir/schema-type.js";
import { quoteAll } from "../../diagnostics/suggest.js";
import { settingOf } from "../custom-tools/servers.js";
import { APPROVALS, HAND_OVER } from "./schema.js";
import type { Directory } from "./scope.js";

const NOTICE = ["transcript", "reason", "conversation", "user", "message"];

export function lowerHandOver(node: YamlNode | undefined, directory: Directory): HandOver | undefined {
  if (!node || node.value === false) return undefined;
  const { report } = directory;
  const fields = readFields(node.value === true ? undefined : node, HAND_OVER, "`hand_over`", report);
  const { webhook, secret } = fields;
  if (webhook && !/^(https?:\/\/[^\s/]|\$\{)/i.test(webhook.text))
    report("value-invalid", webhook.span, "`webhook` must be an http or https URL, or ${NAME}.");
  if (secret && !/^\$\{\w+\}$/.test(secret.text))
    report("value-invalid", secret.span, "`secret` must be written ${NAME}, so that it enters no bundle.");
  if (secret && !webhook) report("key-ineffective", secret.span, "`secret` has no effect without `webhook`.");
  return {
    function: fields.function && receiverOf(fields.function, directory),
    webhook: webhook && {
      url: settingOf(parseEnvText(webhook.text)),
      secret: secret && settingOf(parseEnvText(secret.text)),
    },
    timeout: seconds(fields.timeout, report),
    say: wordsIn(fields.say, directory),
    unavailable: wordsIn(fields.unavailable, directory),
  };
}

export function lowerApprovals(node: YamlNode | undefined, directory: Directory): Approvals {
  const { say, timeout } = readFields(node, APPROVALS, "`approvals`", directory.report);
  return { say: wordsIn(say, directory), timeout: seconds(timeout, directory.report) };
}

function receiverOf({ text: name, span }: YamlScalar, { library, report }: Directory): HandOver["function"] {
  const found = library.find(name);
  if (!found || found.spec === HAND_OVER_SPEC) {
    if (library.isComplete)
      report("tool-unknown", span, `There is no function \`${name}\`.`, library.helpFor(name));
    return undefined;
  }
  const missing = [...typeOfTool(found).parameters].flatMap(([parameter, { isOptional }]) =>
    isOptional || NOTICE.includes(parameter) ? [] : parameter,
  );
  if (missing.length > 0)
    report("argument-missing", span, `Nothing gives ${quoteAll(missing)}, which \`${name}\` needs.`, {
      help: `It is given those that it declares of ${quoteAll(NOTICE)}.`,
    });
  return { name, span };
}

/** These words belong to no agent, so they have no args to fill in. */
function wordsIn(node: YamlScalar | undefined, { report }: Directory): string | undefined {
  if (node?.text.includes("${"))
    report("placeholder-as-text", node.span, "`${...}` is not filled in here, so it is kept as written.", {
      help: "Say it in a `bot` step.",
    });
  return node?.text;
}
