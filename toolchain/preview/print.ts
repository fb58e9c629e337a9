import { toJson, type Value } from "../../runtime/core/index.js";
import { cost, counted, readable } from "../../runtime/hosts/display.js";
import type { Preview } from "./index.js";
import type { ShownMessage } from "./shown.js";

/** The request for a person. Each text stands under a heading, exactly as it is sent. */
export function printPreview(preview: Preview): string {
  const { step, name, model, host, settings, messages, tools, outputSchema } = preview;
  const title = `Step ${step}${name === null ? "" : ` (${name})`} asks ${model} at ${host}`;
  const sections = [
    [title, ...Object.entries(settings).map(([key, value]) => `${key}: ${inOneLine(value)}`)].join("\n"),
    ...messages.map(printMessage),
    ...tools.map((tool) => `--- tool ${tool.name} ---\n${tool.description}\n${inOneLine(tool.parameters)}`),
    ...(outputSchema ? [`--- output schema ---\n${readable(outputSchema)}`] : []),
    `--- cost ---\n${printCost(preview)}`,
  ];
  return sections.join("\n\n");
}

function printMessage({ role, text, attachments, calls }: ShownMessage): string {
  return [
    `--- ${role} ---`,
    ...attachments.map(
      ({ name, media_type: type, size }) => `[attached: ${name}, ${type}, ${counted(size, "byte")}]`,
    ),
    ...(text === "" ? [] : [text]),
    ...calls.map((call) => `[calls ${call.name} with ${call.arguments}]`),
  ].join("\n");
}

function printCost({ inputTokens, usd, model }: Preview): string {
  const dollars = (amount: number): string => cost({ inputTokens, outputTokens: 0, usd: amount });
  const tokens = `About ${counted(inputTokens, "input token")}`;
  return usd
    ? `${tokens}: ${dollars(usd.input)}, and ${dollars(usd.perThousandOutputTokens)} for each 1,000 tokens of the reply.`
    : `${tokens}. No price is listed for ${model}.`;
}

function inOneLine(value: Value): string {
  return toJson(value, { ensureAscii: false });
}
